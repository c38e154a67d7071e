"""Offline games with volleys, and on other seas."""

import json
import shutil
from pathlib import Path
from random import Random

import pytest

from salvo.sdk import Rules, ShipClass
from salvo.sdk._arena.contestants import contestant
from salvo.sdk._arena.game import play_series
from salvo.sdk._arena.series import ArenaSeries

EXAMPLES = Path(__file__).parents[3] / "examples"
FIRST_BOT = str(EXAMPLES / "first_bot.py")
OCEAN = (
    'name = "ocean"\nwidth = 26\nheight = 26\nshots = 30\n[[fleet]]\nname = "raft"\nlength = 2\ncount = 9\n'
)


def small_rules(rng):
    touch = rng.random() < 0.5
    fleet = tuple(ShipClass(f"ship {n}", rng.randint(1, 3)) for n in range(rng.randint(1, 3)))
    switches = touch, rng.random() < 0.5, rng.random() < 0.5, not touch and rng.random() < 0.5
    return Rules(
        "small", fleet, *switches, rng.randint(5, 9), rng.randint(5, 9), rng.choice((0, 1, 2, 7, 30))
    )


def test_the_five_line_bot_plays_any_rules_to_the_end_and_always_beats_the_target():
    bots = contestant(FIRST_BOT, {}), contestant("house:random", {})
    try:
        for seed in range(25):
            rules = small_rules(Random(seed))
            for seats in (1, 2):
                series = ArenaSeries((FIRST_BOT, "house:random")[:seats], rules, seed, numbers=range(2))
                for game in play_series(series, bots[:seats]):
                    assert game.played_out and not game.faults, rules
                    assert game.shots[0] == sorted(game.shots[0])
                    assert seats == 2 or game.winner == 0, rules
    finally:
        bots[0].close()


def test_the_largest_sea_is_tallied_recorded_and_reported(salvo, tmp_path):
    (rules := tmp_path / "ocean.toml").write_text(OCEAN)
    records, report = tmp_path / "games.jsonl", tmp_path / "report.html"
    files = "--rules", rules, "--records", records, "--report", report
    [score] = salvo("score", FIRST_BOT, "--games", 2, "--seed", 1, "--json", *files).objects
    games = map(json.loads, records.read_text().splitlines())
    fired = [sum(shot["seat"] == 0 for shot in game["shots"]) for game in games]
    assert (score["rules"], score["mean_shots"]) == ("ocean", sum(fired) / 2) and min(fired) > 256
    assert "Z26: " in report.read_text()
    salvo("verify", records)


def test_a_program_that_names_one_square_plays_volleys(salvo):
    program = f"exec:{shutil.which('node')} {EXAMPLES / 'hunter.js'}"
    [score] = salvo("score", program, "--rules", "volley", "--games", 3, "--seed", 1, "--json").objects
    assert (score["games"], score["errors"]) == (3, 0)


def test_a_replay_asks_for_whole_volleys_and_repeats_the_game(salvo, bot_file, tmp_path):
    bot = bot_file("""
        def fire(self, view): raise AssertionError
        async def fire_volley(self, view): return self.rng.sample(view.open_cells, view.shots_due)
    """)
    records = tmp_path / "games.jsonl"
    salvo("score", bot, "--rules", "volley", "--games", 1, "--seed", 1, "--records", records)
    second = " ".join(shot["at"] for shot in json.loads(records.read_text())["shots"][10:15])
    shown = salvo("replay", records, "--bot", bot, "--at", 10).stdout
    assert f"would fire at {second} (seat 0 chose {second})" in " ".join(shown.split())


@pytest.mark.parametrize(
    ("method", "words"),
    [
        (
            "def fire(self, view): return view.aimed[0] if view.aimed else 'C3'",
            "C3, which it has already named",
        ),
        ("fire = None\ndef fire_volley(self, view): return 1 / 0", "fire_volley() raised ZeroDivisionError"),
    ],
)
def test_a_fault_in_a_volley_is_reported_and_reproduced(
    salvo, bot_file, method, words, monkeypatch, tmp_path
):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    told = salvo("score", bot_file(method), "--rules", "volley", "--games", 1, status=1).stderr
    command = next(line for line in told.splitlines() if line.startswith("  salvo replay"))
    assert words in told and words in salvo(*command.split()[1:], status=1).stderr
