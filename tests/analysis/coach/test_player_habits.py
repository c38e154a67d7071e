from dataclasses import replace
from random import Random

import pytest

from salvo._analysis.coach import grade, habits
from salvo._analysis.odds import knowledge_of, odds
from salvo.load.bench.coach import house_games
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.records.record import record_of
from salvo.server.engine.rules import CLASSIC
from support.engine import EngineMatch, ships

TINY = replace(CLASSIC, name="tiny", width=5, height=5, fleet=(CLASSIC.fleet[2], CLASSIC.fleet[4]))


def placing_habits(place, games=40):
    """The kinds of habit found in ada's fleets, when both seats always fire at a likeliest square."""
    rng, grades = Random(1), []
    for _ in range(games):
        game = EngineMatch(TINY).in_battle([place(rng), random_fleet(TINY, rng)])
        while not game.match.outcome:
            own = [shot for shot in game.match.shots if shot.seat == game.match.turn]
            chances = odds(knowledge_of(TINY, own)).chances
            game.fire(rng.choice([cell for cell in TINY.sea.cells if chances[cell] == chances.max()]))
        grades.append(grade(record_of(game.match)))
    return [habit.kind for habit in habits(grades, "ada").placing]


def test_uniform_fleets_show_no_habit():
    assert placing_habits(lambda rng: random_fleet(TINY, rng)) == []


def test_a_fleet_that_never_changes_is_the_costliest_habit():
    assert placing_habits(lambda _: ships("A1-C1 E4-E5"), games=15)[0] == "repeats"


def test_fleets_that_keep_to_the_middle_are_found_there():
    def central(rng):
        while True:
            fleet = random_fleet(TINY, rng)
            if all(0 < side < 4 for ship in fleet for cell in ship.cells for side in cell):
                return fleet

    assert "middle" in placing_habits(central)


def test_firing_habits_come_costliest_first_and_belong_to_their_player():
    grades = [grade(record) for record in house_games(("random", "density"), TINY, 10, 1)]
    careless, careful = habits(grades, "house:random"), habits(grades, "house:density")
    costs = [habit.cost for habit in careless.firing]
    assert {habit.kind for habit in careless.firing[:2]} == {"left_hit", "no_fit"}
    assert costs == sorted(costs, reverse=True)
    assert f"wastes {costs[0]:.1f} shots" in careless.firing[0].words
    assert (careful.games, careful.firing) == (10, ())
    with pytest.raises(ValueError, match="'eve' played none"):
        habits(grades, "eve")
