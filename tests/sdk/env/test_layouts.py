"""Layouts drawn in bulk are legal, and all equally likely."""

from collections import Counter
from dataclasses import replace
from itertools import product
from random import Random

import numpy as np
import pytest

from salvo._analysis.odds import knowledge_of, odds
from salvo.sdk import Refusal, Ship, ShipClass
from salvo.sdk.env._layouts import LayoutStock, position_tables
from salvo.server.engine.fleet import legal_fleet
from salvo.server.engine.rules import CLASSIC, RUSSIAN
from support.engine import random_rules
from support.hunts import fleet_at


def every_layout(rules):
    for runs in product(*(rules.sea.runs(ship.length) for ship in rules.fleet)):
        try:
            legal_fleet(rules, [Ship("", run) for run in runs])
        except Refusal:
            continue
        yield runs


@pytest.mark.parametrize(
    ("width", "height", "lengths", "touch"),
    [(4, 4, (2, 4, 2), True), (4, 4, (1, 3, 2), False), (9, 8, (1, 8), False), (10, 9, (2,), True)],
)
def test_every_legal_layout_is_as_likely_as_every_other(width, height, lengths, touch):
    fleet = tuple(ShipClass("x" * length, length) for length in lengths)
    rules = replace(CLASSIC, width=width, height=height, fleet=fleet, ships_may_touch=touch)
    legal = set(every_layout(rules))
    drawn = Counter(map(tuple, LayoutStock(rules, np.random.default_rng(1)).take(60 * len(legal)).tolist()))
    assert {tuple(ship.cells for ship in fleet_at(rules, layout)) for layout in drawn} == legal
    chi_squared = sum((count - 60) ** 2 / 60 for count in drawn.values())
    assert abs(chi_squared - len(legal)) < 4 * (2 * len(legal)) ** 0.5


def test_ten_ships_lie_where_the_odds_say():
    count = 10_000
    layouts = LayoutStock(RUSSIAN, np.random.default_rng(1)).take(count)
    taken = np.zeros((count, 100), bool)
    np.put_along_axis(taken, position_tables(RUSSIAN).squares[layouts].reshape(count, -1), True, axis=1)
    assert np.abs(taken.mean(axis=0) - odds(knowledge_of(RUSSIAN, [])).chances.ravel()).max() < 0.02


@pytest.mark.parametrize("seed", range(10))
def test_layouts_are_legal_under_any_rules_and_do_not_depend_on_how_they_are_taken(seed):
    rules = random_rules(Random(seed), longest_side=26)
    whole, parts = (LayoutStock(rules, np.random.default_rng(seed)) for _ in range(2))
    layouts = whole.take(100)
    assert layouts.tolist() == [*parts.take(1).tolist(), *parts.take(99).tolist()]
    for layout in layouts:
        assert legal_fleet(rules, fleet_at(rules, layout)) == fleet_at(rules, layout)
