"""Views, conduct and the house bots, against the engine alone."""

import subprocess
import sys
from random import Random
from statistics import mean

import numpy
import pytest
from msgspec.structs import replace

from salvo.sdk import Bot, BotError, Cell, Ship, View
from salvo.sdk._game.conduct import checked_fleet, checked_shot, misspelt_methods, new_bot
from salvo.sdk._game.turn import turn_of
from salvo.sdk.house import BOTS, Hunter
from salvo.server.engine.clock import FOR_BOTS
from salvo.server.engine.commands import Accept, ConfirmFleet, Fire
from salvo.server.engine.decide import decide
from salvo.server.engine.events import Created, Event
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.match import apply, begin
from salvo.server.engine.rules import CLASSIC, PRESETS, RUSSIAN

ROWS = tuple(map(Ship.parse, ["A1-E1", "A3-D3", "A5-C5", "A7-C7", "A9-B9"]))


def after(match, *commands):
    for command in commands:
        for event in decide(match, command, 0, Random(0)):
            match = apply(match, event)
    return match


def battle(rules, fleet):
    match = begin(Event(0, Created("m", rules, FOR_BOTS, ("ada", "bob"), first=0)))
    return after(match, Accept("bob"), ConfirmFleet(0, fleet), ConfirmFleet(1, fleet))


def fire(match, *cells):
    """Seat 0 fires, with no answer from seat 1."""
    for cell in cells:
        match = after(replace(match, turn=0), Fire(0, (Cell.parse(str(cell)),)))
    return match


def shots_to_win(kind, rules, seed):
    rng = Random(seed)
    match, bot = battle(rules, random_fleet(rules, rng)), new_bot(kind, rng.getrandbits(64), {})
    while not match.outcome:
        match = replace(match, turn=0)
        match = after(match, Fire(0, turn_of(bot, View(match, 0))))
    return len(match.shots)


def test_importing_what_a_bot_needs_loads_nothing_heavy():
    code = "import sys; from salvo.sdk import Bot, Cell, View, house; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "salvo.sdk" in loaded
    assert not {"grpc", "google.protobuf", "redis", "numpy", "asyncio"} & set(loaded)


def test_a_view_tells_the_damaged_from_the_sunk():
    match = fire(battle(CLASSIC, ROWS), "A9", "B9", "A1", "J10")
    view = View(match, 0)
    assert [str(ship) for ship in view.sunk] == ["destroyer A9-B9"]
    assert [ship.length for ship in view.afloat] == [5, 4, 3, 3]
    assert view.hits == (Cell.parse("A1"),)
    assert (len(view.open_cells), view.opponent, view.won, view.enemy_fleet) == (96, "bob", None, ())
    assert (View(match, 1).lost, View(match, 1).enemy_shots) == (view.sunk, view.shots)


def test_a_view_made_from_the_full_state_keeps_no_secret_and_cannot_change():
    view = View(battle(CLASSIC, ROWS), 0)
    enemy = view._match.sides[1]
    assert (enemy.ships, enemy.placed.fleet, enemy.placed.salt) == (0, (), "")
    with pytest.raises(AttributeError):
        view.open_cells = ()


def test_rng_and_memory_are_there_for_an_init_that_does_not_call_super():
    class Own(Bot):
        def __init__(self):
            self.memory["roll"] = self.rng.random()

        def fire(self, view): ...

    memory = {}
    new_bot(Own, 1, memory)
    assert memory == {"roll": Random(1).random()}
    assert "roll" in Own().memory


@pytest.mark.parametrize("answer", [Cell(4, 2), "c5", (4, 2), numpy.array([4, 2])])
def test_a_square_may_be_given_in_several_forms(answer):
    assert str(checked_shot(answer, View(battle(CLASSIC, ROWS), 0))) == "C5"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [(None, "not a square"), ((1.5, 2), "not a square"), ("K1", "off the sea"), ("A1", "fired at before")],
)
def test_an_illegal_shot_names_its_cause(answer, cause):
    with pytest.raises(BotError, match=cause):
        checked_shot(answer, View(fire(battle(CLASSIC, ROWS), "A1"), 0))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (None, "not a fleet"),
        ("A1-A5", "not a fleet"),
        (ROWS[1:], "carrier"),
        (["A1-"], "illegal fleet"),
        (["big"], "'big' is not a ship"),
    ],
)
def test_an_illegal_fleet_names_its_cause(answer, cause):
    with pytest.raises(BotError, match=cause):
        checked_fleet(answer, View(battle(CLASSIC, ROWS), 0))


def test_ships_may_be_written_as_text():
    view = View(battle(CLASSIC, ROWS), 0)
    assert checked_fleet([ROWS[0], *(ship.at for ship in ROWS[1:])], view) == checked_fleet(ROWS, view)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("on_results", "on_result"),
        ("onResult", "on_result"),
        ("place_ships", "place"),
        ("Place", "place"),
        ("placements", None),
        ("place_one", None),
        ("on_result", None),
    ],
)
def test_a_method_that_nothing_calls_is_taken_for_a_misspelling(name, meant):
    kind = type(
        "Mine", (BOTS["random"],), {"aim": lambda self: self.place_one(), name: lambda self, view: None}
    )
    assert misspelt_methods(kind) == (
        [f"Mine.{name}() is never called. Did you mean {meant}()?"] if meant else []
    )


@pytest.mark.parametrize("rules", PRESETS)
@pytest.mark.parametrize("name", BOTS)
def test_house_bots_play_legally_and_repeat_only_for_the_same_seed(name, rules):
    games = [shots_to_win(BOTS[name], PRESETS[rules], seed) for seed in range(10)]
    assert games[0] == shots_to_win(BOTS[name], PRESETS[rules], 0)
    view = View(battle(PRESETS[rules], random_fleet(PRESETS[rules], Random(0))), 0)
    assert len({new_bot(BOTS[name], seed, {}).fire(view) for seed in range(10)}) >= 4


def test_hunter_sinks_a_classic_fleet_in_at_most_55_shots_on_average():
    assert mean(shots_to_win(Hunter, CLASSIC, seed) for seed in range(300)) <= 55


def test_hunter_follows_the_line():
    view = View(fire(battle(CLASSIC, ROWS), "B3", "C3"), 0)
    assert {str(new_bot(Hunter, seed, {}).fire(view)) for seed in range(20)} == {"A3", "D3"}


def test_hunter_sinks_a_russian_fleet_in_under_65_shots_on_average():
    assert mean(shots_to_win(Hunter, RUSSIAN, seed) for seed in range(50)) < 65
