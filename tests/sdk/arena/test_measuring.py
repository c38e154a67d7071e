import json
import subprocess
import sys
from html.parser import HTMLParser
from random import Random
from statistics import mean, stdev

import pytest

from salvo.load.bench.playouts import engine_playout, openspiel_playout
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.records.reader import read_record

LEARNER = """
async def fire(self, view):
    await asyncio.sleep(0)
    known = [cell for cell in self.memory.get("ships", ()) if cell in view.open_cells]
    return known[0] if known else random.choice(view.open_cells)

def on_result(self, view):
    self.memory["ships"] = [cell for ship in view.enemy_fleet for cell in ship.cells]
"""
HABIT = """
def place(self, view):
    return [Ship.parse(at) for at in ("A1-A5", "C1-C4", "E1-E3", "G1-G3", "J9-J10")]

def fire(self, view):
    return view.open_cells[0]
"""


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def fired(record, seat):
    return sum(shot["seat"] == seat for shot in record["shots"])


@pytest.mark.parametrize("rules", ["classic", "russian"])
def test_score_is_the_mean_of_games_that_verify(salvo, tmp_path, rules):
    path = tmp_path / "games.jsonl"
    done = salvo("score", "house:random", "--rules", rules, "--games", 15, "--records", path, "--json")
    (result,), shots = done.objects, [fired(record, 0) for record in read(path)]
    assert (result["games"], result["errors"]) == (15, 0)
    assert result["mean_shots"] == pytest.approx(mean(shots), abs=1e-4)
    assert result["stderr"] == pytest.approx(stdev(shots) / 15**0.5, abs=1e-4)
    assert f"--seed {result['seed']}" in done.stderr
    salvo("verify", path)


def test_a_learner_gets_the_same_games_from_any_number_of_workers(salvo, bot_file, tmp_path):
    bots = bot_file(LEARNER), bot_file(HABIT, "habit.py")
    one, two = (
        salvo("arena", *bots, "--seed", 7, "--workers", n, "--records", tmp_path / str(n), "--json").objects
        for n in (1, 2)
    )
    records = read(tmp_path / "1")
    assert one == two and records == read(tmp_path / "2")
    assert one[0]["verdict"] == "first" and one[0]["games"] == len(records) < 200
    assert [record["first"] for record in records[:4]] == [0, 1, 0, 1]
    assert [number for number, record in enumerate(records) if fired(record, 0) > 40][:3] == [0, 20, 40]


def test_same_fleets_cancel_all_luck_between_a_bot_and_itself(salvo, tmp_path):
    path = tmp_path / "games.jsonl"
    salvo("arena", "house:hunter", "house:hunter", "--same-fleets", "--games", 10, "--records", path)
    records = read(path)
    for one, other in zip(records[::2], records[1::2], strict=True):
        assert one["fleets"] == other["fleets"][::-1] and one["winner"] != other["winner"]
    assert records[0]["fleets"] != records[2]["fleets"]
    salvo("verify", path)


def test_score_forgets_between_games_keeps_prints_out_and_loads_no_network_code(bot_file):
    bot = bot_file("""
        def __init__(self):
            assert not self.memory and not {"grpc", "redis"} & set(sys.modules)
            self.memory["seen"] = True
            print("from Python")
            os.write(1, b"from C")

        def fire(self, view):
            return view.open_cells[0]
    """)
    command = [sys.executable, "-X", "importtime", "-m", "salvo.cli", "score", bot, "--games", "2", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["errors"] == 0
    assert "from Python" in done.stderr and "from C" in done.stderr
    assert " grpc" not in done.stderr and " redis" not in done.stderr


def test_the_report_shows_habits_and_keeps_a_name_as_text(salvo, bot_file, tmp_path):
    bot, report = bot_file(HABIT, "<img src=x>&.py"), tmp_path / "report.html"
    salvo("arena", bot, "house:hunter", "--games", 4, "--seed", 1, "--report", report)
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda name, attributes: tags.extend([name, *dict(attributes)])
    parser.handle_data = texts.append
    parser.feed(report.read_text())
    assert not {"img", "script", "link", "src", "href"} & set(tags)
    assert tags.count("svg") == 1 + 2 * 3 + 2 * 4
    assert str(bot) in texts and "J10: 100.0%" in texts


def test_a_wrong_call_costs_no_file(salvo, tmp_path):
    kept, report = tmp_path / "games.jsonl", tmp_path / "report.html"
    kept.write_text("earlier games")
    done = salvo("score", "house:nobody", "--records", kept, "--report", report, "--workers", 1, status=2)
    assert "no house bot 'nobody'" in done.stderr
    assert kept.read_text() == "earlier games" and not report.exists()
    assert "No such file" in salvo("score", "house:random", "--report", report / "x", status=2).stderr


def test_both_benchmark_playouts_are_whole_random_games():
    for playout in (engine_playout, openspiel_playout()):
        assert 175 < mean(playout(Random(seed)) for seed in range(10)) < 195


def test_a_record_has_the_seed_from_which_each_bot_drew(salvo, tmp_path):
    salvo("arena", "house:random", "house:random", "--games", 1, "--records", tmp_path / "games")
    record = read_record(json.loads((tmp_path / "games").read_text()))
    assert [set(random_fleet(record.rules, Random(seed))) for seed in record.seeds] == list(
        map(set, record.fleets)
    )
