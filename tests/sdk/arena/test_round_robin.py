import json
from collections import Counter
from random import Random

import pytest

from salvo.sdk._arena.round_robin import RoundRobin
from salvo.sdk._arena.series import ArenaGame, ArenaSeries
from salvo.server.engine.rules import CLASSIC


def test_three_bots_are_rated_and_recorded(salvo, tmp_path):
    records, report = tmp_path / "games.jsonl", tmp_path / "report.html"
    bots = "house:random", "house:hunter", "house:random"
    done = salvo(
        "arena", *bots, "--games", 23, "--seed", 1, "--records", records, "--report", report, "--json"
    )
    best, *others = done.objects
    assert best["name"] == "house:hunter" and all(best["low"] > bot["high"] for bot in others)
    assert {bot["name"] for bot in others} == {"house:random", "house:random (3)"}
    games = [json.loads(line) for line in records.read_text().splitlines()]
    wins = Counter(game["players"][game["winner"]] for game in games)
    for bot in done.objects:
        assert bot["low"] < bot["rating"] < bot["high"]
        assert (bot["games"], bot["wins"]) == (46, wins[bot["name"]])
    assert [game["id"] for game in games] == [f"arena-classic-1-{number}" for number in range(1, 70)]
    assert "house:hunter is the strongest" in report.read_text() and "<td>23-0</td>" in report.read_text()


def test_a_fault_is_laid_on_its_bot_in_either_seat(salvo, bot_file):
    bot = bot_file("def fire(self, view): return 1 / 0")
    done = salvo(
        "arena", "house:random", bot, "house:hunter", "--games", 2, "--workers", 1, "--json", status=1
    )
    assert {row["name"]: row["errors"] for row in done.objects if row["errors"]} == {str(bot): 4}
    assert f"Games in which {bot} failed: 4." in done.stderr


def test_too_many_bots_are_refused(salvo):
    assert "at most 32 bots" in salvo("arena", *["house:random"] * 33, status=2).stderr


@pytest.mark.parametrize("streak", [1, 10])
def test_intervals_hold_the_true_ratings_even_when_wins_come_in_streaks(streak):
    rng, truth, held = Random(streak), {"a": 1400, "b": 1480, "c": 1620}, []
    for _ in range(60):
        robin = RoundRobin(ArenaSeries(tuple(truth), CLASSIC, 0), 200)
        for series in robin.series():
            one, other = (truth[bot] for bot in series.bots)
            for number in series.numbers:
                if number % streak == 0:
                    winner = int(rng.random() > 1 / (1 + 10 ** ((other - one) / 400)))
                robin.add(ArenaGame(number, winner, True, ((), ()), (b"", b""), (), (), ""))
        held += [bot.low < truth[bot.tally.name] < bot.high for bot in robin.ratings()]
    assert 0.9 < sum(held) / len(held) < 1
