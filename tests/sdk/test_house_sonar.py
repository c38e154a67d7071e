"""Sonar's searches, on cases small enough to work out by hand. docs/house-bots.md has its strength."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

from salvo.sdk import Rules, View
from salvo.sdk._game.conduct import new_bot
from salvo.sdk.house import Sonar
from salvo.sdk.house.sonar._last_ship import hunt_costs
from salvo.sdk.house.sonar._sinking import sinking_costs
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.rules import RUSSIAN, ShipClass
from support.duel import views_of

POND = Rules(
    "pond",
    (ShipClass("sloop", 3), ShipClass("sloop", 3), ShipClass("skiff", 2)),
    True,
    False,
    True,
    False,
    width=7,
    height=5,
)


def test_a_ship_of_two_with_four_ways_to_lie_costs_a_miss_and_a_half():
    costs = sinking_costs([[0], [1], [2], [3]], [0.25] * 4, [1.0] * 4)
    assert costs == pytest.approx(dict.fromkeys(range(4), 1.5))


def test_a_sure_hit_comes_first():
    assert sinking_costs([[0, 1], [1, 2]], [0.5, 0.5], [0.0, 1.0, 1.0]) == {1: 0}


def test_a_free_miss_is_tried_before_a_likelier_square():
    costs = sinking_costs([[0], [1]], [0.8, 0.2], [1.0, 0.0])
    assert costs == pytest.approx({0: 0.2, 1: 0})


def test_a_plan_counts_the_misses_of_the_hunt_and_of_the_sinking():
    # On a strip of five, squares 1 and 3 each find two positions. Square 2 leaves both ends to try.
    strip = np.array([[0, 1], [1, 2], [2, 3], [3, 4]])
    costs = hunt_costs(strip, np.full(4, 0.25), np.array([1, 2]), np.ones((2, 5)))
    assert costs == pytest.approx([0.5 + 0.5, 0.75 + 0.25])


def test_a_damaged_ship_is_not_sought_where_another_must_lie():
    # The ketch fits only on D3 to F3, so the sloop cannot have D3.
    rules = replace(POND, fleet=(ShipClass("sloop", 2), ShipClass("ketch", 3)))
    picture = "o o o o o o o\no o . o . o o\no . s . . . o\no o . o o o o\no o o o o o o"
    view = View.from_picture(picture, rules)
    assert {str(new_bot(Sonar, seed, {}).fire(view)) for seed in range(10)} <= {"C2", "B3", "C4"}


@pytest.mark.parametrize("touch", [False, True])
@pytest.mark.parametrize("named", [False, True])
def test_other_seas_and_switches_are_played_to_the_end(touch, named):
    rules = replace(POND, ships_may_touch=touch, hit_names_ship=named)
    games = [len(views_of(Sonar, rules, random_fleet(rules, Random(seed)), seed)) for seed in range(8)]
    assert np.mean(games) < 22


def test_it_learns_a_layout_that_is_reused():
    fleet, memory = random_fleet(RUSSIAN, Random(1)), {}
    *_, third = (len(views_of(Sonar, RUSSIAN, fleet, seed, memory)) for seed in range(3))
    assert third < 25
