import json
import os
import re
import secrets
import shlex
from pathlib import Path

import pytest

from salvo.cli.commands.bots import faults
from salvo.sdk import BotError, View
from salvo.server.engine.match import replay
from salvo.server.engine.records.record import match_record
from support import command
from support.game_logs import log_of, record_of, timed_log

STATEFUL = """
from salvo.sdk import Bot

class Stateful(Bot):
    def __init__(self):
        self.drawn = []

    {kind} fire(self, view):
        self.drawn.append(self.rng.choice(view.open_cells))
        if len(self.drawn) == 12:
            raise LookupError(f"drew {{self.drawn}} and {{self.rng.random()}} and sank {{view.sunk}}")
        return self.drawn[-1]
"""


def write_bot(body):
    Path("a bot.py").write_text(f"from salvo.sdk import Bot\nclass Mine(Bot):\n    {body}\n")
    return "a bot.py"


def reproduction(text):
    return shlex.split(re.search(r"salvo (replay .*)", text)[1])


def test_a_pipe_gets_every_shot_both_boards_and_the_result(salvo, save):
    record = record_of("russian")
    text = salvo("replay", save(record)).stdout
    assert re.findall(r"Shot \d+ of \d+: \w+ fires at (\w+)", text) == [
        shot["at"] for shot in record["shots"]
    ]
    assert text.count("ada's sea") == text.count("bob's sea") == 2
    assert f"{record['players'][record['winner']]} wins: the whole fleet is sunk" in text


def test_a_game_from_a_server_shows_its_date_round_versions_and_times(salvo, save):
    text = " ".join(salvo("replay", save(match_record(replay(timed_log())))).stdout.split())
    assert "Played 2027-01-15 08:00:00 UTC, tournament cup, round 3, versions v1 and none." in text
    assert "Each seat has 5.0 s a shot, and 30.0 s in reserve." in text
    assert text.count("[9.0 s (+2.5 s not charged)]") == 2 and text.count("[40 ms]") == 28
    assert "The last turn had 5.0 s and the 26.0 s left in reserve, and was ended after 35.0 s." in text


def test_ascii_and_cyrillic_reach_the_seas_the_calls_and_the_bot(salvo, save):
    file = save(record_of("russian"))
    assert salvo("replay", file, "--ascii", "--bot", "house:random").stdout.isascii()
    lettered = salvo("replay", file, "--cyrillic", "--bot", "house:random").stdout
    assert lettered.count("Г Д") == 5 and not re.search(r"(at|chose) [A-J]\d", lettered)


def test_game_and_at_pick_one_position(salvo, save):
    file = save(record_of(), record_of("salvo", "resigned"))
    assert "first of 2 games" in salvo("replay", file).stderr
    text = salvo("replay", file, "--game", 2, "--at", 7).stdout
    grids = "".join(line for line in text.splitlines() if re.match(r"[ 1]\d", line))
    assert "salvo rules" in text and "Shot 7 of 30" in text and sum(map(grids.count, "oX#")) == 7


@pytest.mark.parametrize(
    "options, message",
    [
        ("--game 2", "has only 1"),
        ("--at 31", "from 0 to 30"),
        ("--seat 1", "needs --bot"),
        ("--json --at 1", "whole record"),
        ("--bot missing.py", "no file"),
    ],
)
def test_a_wrong_call_is_explained(salvo, save, options, message):
    assert message in salvo("replay", save(record_of(ending="resigned")), *options.split(), status=2).stderr


def test_a_terminal_steps_to_any_shot_and_follows_a_resize(save, monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
    with command.running("replay", save(record_of(ending="resigned")), terminal=True) as screen:
        screen.expect("No shot has been fired")
        steps = {
            "back": "from 0 to 30",
            "": "Shot 1 of",
            "20": "Shot 20 of",
            "b": "Shot 19 of",
            "end": "resigned",
        }
        for typed, shown in steps.items():
            screen.type(typed)
            screen.expect(shown)
        screen.expect("quit> ")
        screen.resize(70, 24)
        screen.expect("(?s)A B C.*Shot 30 of")
        screen.type("q")
        assert screen.status() == 0


def test_a_bot_is_asked_at_its_own_turns_or_at_any_one_position(salvo, save):
    record = record_of(ending="voided")
    bot = write_bot("def fire(self, view): return view.open_cells[len(view.enemy_fleet) - 1]")
    text = salvo("replay", save(record), "--bot", bot, "--seat", 1).stdout
    assert re.findall(r"seat 1 chose (\w+)", text) == [s["at"] for s in record["shots"] if s["seat"] == 1]
    assert text.count("would place") == 1
    for seat in (0, 1):
        text = salvo("replay", "games.json", "--bot", bot, "--seat", seat, "--at", 1).stdout
        assert f"would fire at J10 (seat {seat} chose" in text


def test_a_bot_sits_where_the_record_has_its_seed_or_its_name(salvo, save):
    record = record_of(ending="voided")
    for clue in ({"seeds": [None, 5]}, {"players": ["ada", "house:random"]}):
        assert "seat 0 chose" not in (
            text := salvo("replay", save(record | clue), "--bot", "house:random").stdout
        )
        assert "seat 1 chose" in text


def test_an_illegal_shot_fails_only_where_it_was_asked_for(salvo, save):
    file = save(record_of())
    bot = write_bot("def fire(self, view): return 'Z1' if len(view.shots) == 2 else view.open_cells[0]")
    assert "off the sea" in salvo("replay", file, "--bot", bot, "--at", 4, status=1).stderr
    assert "would fire" in salvo("replay", file, "--bot", bot, "--at", 6).stdout


@pytest.mark.parametrize(
    "hook, events", [("__init__", 2), ("place", 2), ("fire", 5), ("fire", 100), ("on_result", None)]
)
def test_the_reported_command_reproduces_a_crash_in_any_method(salvo, capsys, hook, events):
    bot = write_bot(f"def fire(self, view): return view.open_cells[0]\n    def {hook}(self, *_): 1 / 0")
    match = replay(log_of("russian")[:events])
    faults.report(BotError("It broke.", View(match, 0), 7), bot)
    text = capsys.readouterr().err
    assert text.startswith("It broke.") and "Your sea" in text
    assert f"{hook}() raised ZeroDivisionError" in salvo(*reproduction(text), status=1).stderr
    saved = Path(reproduction(text)[1])
    assert saved.stat().st_mode & 0o077 == 0
    assert bool(json.loads(saved.read_text())["fleets"][1]) == (events is None)


def test_only_the_newest_positions_are_kept(capsys, monkeypatch):
    monkeypatch.setattr(faults, "MAX_POSITIONS", 3)
    for seed in range(6):
        faults.report(BotError("It broke.", View(replay(log_of()[:9]), 0), seed), "bot.py")
        newest = Path(reproduction(capsys.readouterr().err)[1])
    assert newest.exists() and len(os.listdir(newest.parent)) == 3


@pytest.fixture
def online(server, monkeypatch):
    monkeypatch.setenv("LOGNAME", f"u{secrets.token_hex(4)}")
    monkeypatch.setenv("SALVO_SERVER", server.address)


@pytest.mark.parametrize(
    "kind, where", [("def", "run"), ("async def", "run"), ("def", "score"), ("def", "arena")]
)
def test_a_stateful_crash_reproduces_exactly(salvo, online, kind, where):
    Path("stateful.py").write_text(STATEFUL.format(kind=kind))
    line = {
        "run": "bot run stateful.py --against house:random",
        "score": "score stateful.py --games 1",
        "arena": "arena house:random stateful.py --games 2",
    }[where]
    first = salvo(*line.split(), "--rules", "russian", status=1).stderr
    again = salvo(*reproduction(first), status=1).stderr
    assert re.search("LookupError: drew .*", first)[0] in again and "_rehearsal" not in again


def test_a_persons_games_are_saved_and_can_be_fetched_again(salvo, online):
    for _ in range(2):
        command.salvo("play", "--add-records", "mine.jsonl", input="ok\nE5\nresign\n")
    assert "2 of 2 games verified" in salvo("verify", "mine.jsonl").stdout
    record = json.loads(Path("mine.jsonl").read_text().splitlines()[1])
    assert json.loads(salvo("replay", record["id"], "--json").stdout) == record
    assert "no file 'nosuchmatch'" in salvo("replay", "nosuchmatch", status=2).stderr


def test_a_file_that_cannot_take_records_is_refused_before_the_game(salvo):
    Path("fleet.txt").write_text("A1-A5")
    assert "Name another file" in salvo("play", "--add-records", "fleet.txt", status=2).stderr
    assert "No such file" in salvo("play", "--add-records", "missing/games.jsonl", status=2).stderr
    assert Path("fleet.txt").read_text() == "A1-A5"


@pytest.mark.parametrize(
    ("choice", "seeded", "cause"),
    [
        ("self.rng.choice(view.open_cells)", True, None),
        ("self.rng.choice(view.open_cells)", False, "no seed for seat 1"),
        ("__import__('random').choice(view.open_cells)", True, "the random module"),
        (
            "view.open_cells[-(self.memory.setdefault('first', view.match_id) != view.match_id)]",
            True,
            "memory",
        ),
    ],
)
def test_a_bot_repeats_an_arena_game_or_the_replay_says_why_not(salvo, save, choice, seeded, cause):
    bot = write_bot(f"def fire(self, view): return {choice}")
    salvo("arena", "house:random", bot, "--games", 2, "--seed", 1, "--workers", 1, "--records", "two.jsonl")
    record = json.loads(Path("two.jsonl").read_text().splitlines()[1])
    if not seeded:  # As a server gives it.
        record |= {"seeds": [None, None], "players": ["house:random", "Mine.ada"]}
    text = salvo("replay", save(record), "--bot", bot).stdout
    shots = re.findall(r"would fire at (\w+) \(seat 1 chose (\w+)", text)
    assert shots and all(would == did for would, did in shots) == (cause is None)
    assert text.count("does not repeat the game") == bool(cause) and (cause or "") in text
