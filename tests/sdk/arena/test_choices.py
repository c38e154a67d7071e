"""`--param` and `--fleets`."""

import json
import shlex

import pytest

SHIPS = ["A1-A5", "C1-C4", "E1-E3", "G1-G3", "J9-J10"]


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_each_bot_of_an_arena_has_its_own_parameters(salvo, bot_file, tmp_path):
    bot = bot_file("pick = 0\ndef fire(self, view): return view.open_cells[self.pick]")
    salvo("arena", bot, bot, "--param", "2:pick=-1", "--games", 1, "--records", tmp_path / "games")
    (record,) = read(tmp_path / "games")
    assert [shot["at"] for shot in record["shots"][:2]] == ["A1", "J10"]
    assert record["players"] == [str(bot), f"{bot} (pick=-1)"]
    assert "N:NAME=VALUE" in salvo("arena", bot, bot, "--param", "pick=1", status=2).stderr
    assert "numbered 1 to 2" in salvo("arena", bot, bot, "--param", "3:pick=1", status=2).stderr


def test_the_command_that_reproduces_a_fault_has_the_parameters(salvo, bot_file):
    bot = bot_file("share = 1\ndef fire(self, view): return view.open_cells[0 // self.share]", "shares.py")
    done = salvo("bot", "check", bot, "--rules", "classic", "--param", "share=0", status=1)
    command = next(line for line in done.stderr.splitlines() if "salvo replay" in line)
    assert "ZeroDivisionError" in salvo(*shlex.split(command)[1:], status=1).output


def test_score_fires_at_the_fleets_of_a_file_in_turn(salvo, tmp_path):
    fleets, games, again = (tmp_path / name for name in ("fleets", "games", "again"))
    fleets.write_text(salvo("fleet", "random", "--count", 2, "--json").stdout + json.dumps(SHIPS))
    salvo("score", "house:hunter", "--fleets", fleets, "--games", 22, "--workers", 1, "--records", games)
    targets = [record["fleets"][1] for record in read(games)]
    assert targets[:2] == [line["fleet"] for line in read(fleets)[:2]] and targets == (targets[:3] * 8)[:22]
    assert [ship["at"] for ship in targets[2]] == SHIPS
    salvo("score", "house:hunter", "--fleets", games, "--games", 44, "--workers", 1, "--records", again)
    assert [record["fleets"][1] for record in read(again)] == [f for r in read(games) for f in r["fleets"]]


@pytest.mark.parametrize(
    ("second", "cause"),
    [(SHIPS[1:], "no classic fleet"), ({"fleet": [7]}, "write a ship"), (7, "write a match record")],
)
def test_a_faulty_fleet_is_named(salvo, tmp_path, second, cause):
    (path := tmp_path / "fleets").write_text(f"{json.dumps(SHIPS)}\n{json.dumps(second)}")
    error = salvo("score", "house:random", "--fleets", path, status=2).stderr
    assert "entry 2" in error and cause in error
