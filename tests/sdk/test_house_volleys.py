"""The house bots under volleys and custom rules. docs/house-bots.md has the full measurements."""

from dataclasses import replace
from itertools import combinations
from random import Random

import numpy as np
import pytest

from salvo._analysis.ship_positions import positions_of
from salvo.sdk import Cell, Rules, View
from salvo.sdk._game.conduct import checked_fleet, new_bot
from salvo.sdk._game.turn import turn_of
from salvo.sdk.house import BOTS, Admiral, Density, Hunter
from salvo.sdk.house.admiral._odds import footprints_of, odds_of, settled
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.rules import SALVO, VOLLEY, ShipClass
from support.duel import views_of
from support.engine import random_rules
from support.likeliest_squares import LikeliestSquares


def volley(kind, picture, rules=VOLLEY, seed=0):
    return turn_of(new_bot(kind, seed, {}), View.from_picture(picture, rules))


def squares(text):
    return set(map(Cell.parse, text.split()))


@pytest.mark.parametrize("name", BOTS)
def test_random_rule_sets_are_played_legally_to_the_end(name):
    memory = {}  # All of these rule sets have one name.
    for seed in range(20):
        rules = random_rules(Random(seed), longest_side=9)
        blank = View.from_picture("", rules)
        fleet = checked_fleet(new_bot(BOTS[name], seed, {}).place(blank), blank)
        last = views_of(BOTS[name], rules, fleet, seed, memory)[-1]
        assert sum(ship.length for ship in last.afloat) - len(last.hits) <= last.shots_due


@pytest.mark.parametrize("name", BOTS)
def test_the_largest_sea_and_fleet_get_a_whole_volley(name):
    fleet = tuple(ShipClass(f"ship {number}", 1 + number % 4) for number in range(30))
    rules = Rules("ocean", fleet, False, False, False, True, width=26, height=26, shots=30)
    blank = View.from_picture("", rules)
    assert len(checked_fleet(new_bot(BOTS[name], 0, {}).place(blank), blank)) == 30
    assert len(set(volley(BOTS[name], "o x x .", rules))) == 30


@pytest.mark.parametrize("kind", [Hunter, Density, Admiral])
def test_a_volley_into_an_empty_sea_is_spread_out(kind):
    def side_by_side(cells):
        return any(abs(a.row - b.row) + abs(a.column - b.column) == 1 for a, b in combinations(cells, 2))

    assert side_by_side(volley(LikeliestSquares, ""))
    assert not any(side_by_side(volley(kind, "", seed=seed)) for seed in range(5))


@pytest.mark.parametrize("kind", [Hunter, Density, Admiral])
def test_a_volley_follows_a_line_past_its_own_first_shot(kind):
    assert squares("D1 E1") <= set(volley(kind, "o b b ."))


def test_the_admiral_sinks_the_ship_that_it_can_before_hitting_one_that_it_cannot():
    picture = """
        c c . . .
        o o o o o
        r . . . .
        o . . . .
    """
    assert set(volley(Admiral, picture, replace(VOLLEY, shots=2))) == squares("B3 C3")


@pytest.mark.parametrize("seed", range(8))
def test_clashes_from_running_totals_equal_those_counted_in_pairs(seed):
    rules = random_rules(Random(seed), longest_side=7)
    hulls = [rules.sea.mask(run) for run in positions_of(rules).runs]
    claims = hulls if rules.ships_may_touch else map(rules.sea.halo, hulls)
    weights = np.random.default_rng(seed).random(len(hulls))
    counted = [sum(w for w, hull in zip(weights, hulls, strict=True) if hull & claim) for claim in claims]
    assert footprints_of(rules).clashing(weights) == pytest.approx(counted)


def test_each_unnamed_hit_is_given_about_one_ship():
    rules = replace(SALVO, shots=5)
    views = views_of(BOTS["random"], rules, random_fleet(rules, Random(1)), 1)
    view = next(view for view in views if len(view.hits) >= 4)
    chances = footprints_of(rules).hull.per_square(settled(view, odds_of(view, 1.0)))
    assert chances[view.array(view.hits).ravel()] == pytest.approx(1, abs=0.2)
