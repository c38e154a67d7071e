"""Sampled odds and listed layouts, against brute force and on the largest and tightest seas."""

from collections import Counter
from random import Random

import numpy as np
import pytest

from salvo._analysis.odds import knowledge_of, layouts
from salvo._analysis.odds.hit_ships import HitShips
from salvo._analysis.odds.population import NoneLeft, Population
from salvo._analysis.odds.puzzle import Puzzle
from salvo._analysis.odds.sampling import sampled
from salvo._analysis.odds.unhit_ships import UnhitShips
from salvo.server.engine.cell import Cell
from salvo.server.engine.events import Result, Shot
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.rules import CLASSIC, RUSSIAN, SALVO
from salvo.server.engine.ship import Ship
from support.brute_force import brute_force, fired_at, game, small

SMALL_SEAS = [
    small(lengths, width, height, touch, named)
    for named in (True, False)
    for lengths, width, height, touch in [
        ((3,), 4, 4, True),
        ((2, 3, 2), 4, 5, True),
        ((4, 3, 3, 2, 2), 5, 4, True),
        ((1, 3, 2, 1), 5, 5, False),
        ((9, 2), 26, 4, False),
    ]
]
THIRTY_SHIPS = [5] * 2 + [4] * 4 + [3] * 6 + [2] * 10 + [1] * 8


def solved(rules):
    """Positions of a game, each with its count of layouts and how many have each ship afloat."""
    positions = game(rules, seed=len(rules.fleet) + rules.hit_names_ship)
    found = []
    for shots in positions[:: 1 + len(positions) // 10]:
        if truth := brute_force(rules, shots, 60_000):
            wrecks = {shot.sunk for shot in shots}
            ships = Counter({ship: count for ship, count in truth[1].items() if ship not in wrecks})
            found.append((shots, truth[0], ships))
    assert len(found) >= 2
    return found


def true_chances(rules, shots, total, ships):
    chances = np.zeros((rules.height, rules.width))
    for ship, count in ships.items():
        for cell in set(ship.cells) - {shot.cell for shot in shots}:
            chances[cell] += count / total
    return chances


@pytest.mark.parametrize("rules", [*SMALL_SEAS, CLASSIC])
def test_samples_and_lists_agree_with_brute_force(rules):
    for shots, total, ships in solved(rules):
        knowledge = knowledge_of(rules, shots)
        answer = sampled(knowledge, 1)
        assert not answer.exact
        assert abs(answer.chances - true_chances(rules, shots, total, ships)).max() <= answer.error <= 0.01
        for (name, length), found in answer.placements.items():
            true = [ships[Ship(name, run)] / total for run in rules.sea.runs(length)]
            np.testing.assert_allclose(found, true, atol=0.01)

        listed = layouts(knowledge, total)
        assert len(np.unique(listed, axis=0)) == total
        counted = Counter()
        for (name, length), column in zip(knowledge.afloat, listed.T, strict=True):
            for run, count in zip(rules.sea.runs(length), np.bincount(column), strict=False):
                counted[Ship(name, run)] += count
        assert counted == ships
        assert layouts(knowledge, total - 1) is None


@pytest.mark.parametrize("touch", [True, False])
def test_even_tiny_samples_have_no_bias(touch):
    rules = small((3, 2, 2, 1), 5, 5, touch, named=False)
    shots = [Shot(0, Cell(1, 1), Result.HIT), Shot(0, Cell(3, 3), Result.HIT)]
    puzzle, rng = Puzzle(knowledge_of(rules, shots)), np.random.default_rng(1)
    hit_ships, unhit_ships = HitShips(puzzle), UnhitShips(puzzle)
    maps = np.zeros((500, 25))
    for row in maps:
        population = Population(rng)
        try:
            chances = unhit_ships.lay(population, hit_ships.lay(population, 3), 3)
        except NoneLeft:
            continue
        row[:] = puzzle.by_square(chances) * np.exp(population.log_scale)
    weights = maps[:, 6:7]  # Every layout covers this hit.
    true = true_chances(rules, [], *brute_force(rules, shots, 10**6)).ravel()
    gaps = maps - weights * true
    assert (abs(gaps.mean(axis=0)) <= 4 * gaps.std(axis=0) / len(maps) ** 0.5 + 1e-12).all()


def test_the_empty_ten_ship_sea_is_symmetric_and_within_a_point_of_the_published_count():
    answer = sampled(knowledge_of(RUSSIAN, []), 1)
    assert answer.error <= 0.01
    assert answer.chances[[0, 0, 1, 4], [0, 2, 1, 4]] == pytest.approx([0.236, 0.256, 0.148, 0.183], abs=0.01)
    for image in (answer.chances.T, answer.chances[::-1]):
        np.testing.assert_allclose(answer.chances, image, atol=1e-11)


def test_ten_ships_are_within_a_point_all_game_and_less_effort_states_a_larger_error():
    for shots in game(SALVO, 2)[3::18]:
        knowledge = knowledge_of(SALVO, shots)
        fine, coarse = sampled(knowledge, 1), sampled(knowledge, 0.05)
        assert fine.error <= min(0.01, coarse.error)
        assert abs(fine.chances - coarse.chances).max() <= fine.error + coarse.error
        assert (sampled(knowledge, 0.05).chances == coarse.chances).all()


@pytest.mark.parametrize(("touch", "named"), [(True, False), (True, True), (False, False)])
def test_the_largest_sea_gets_an_answer_within_its_stated_error(touch, named):
    rules, rng = small(THIRTY_SHIPS, 26, 26, touch, named), Random(1)
    shots = fired_at(rules, random_fleet(rules, rng), rng.sample(rules.sea.cells, 250))
    knowledge = knowledge_of(rules, shots)
    one, other = sampled(knowledge, 0.3), sampled(knowledge, 0.2)
    assert abs(one.chances - other.chances).max() <= one.error + other.error < 0.3
    unhit = sum(THIRTY_SHIPS) - sum(shot.result is not Result.MISS for shot in shots)
    assert one.chances.sum() == pytest.approx(unhit, abs=0.1)
    assert layouts(knowledge, 1000) is None


@pytest.mark.parametrize(
    "rules", [SALVO, small(THIRTY_SHIPS, 26, 26, named=False), small([2] * 22, 12, 12), small([1] * 30, 8, 8)]
)
def test_a_sea_with_nothing_but_ships_left_is_answered(rules):
    ships = {cell for ship in random_fleet(rules, Random(1)) for cell in ship.cells}
    knowledge = knowledge_of(rules, [Shot(0, cell, Result.MISS) for cell in set(rules.sea.cells) - ships])
    answer = sampled(knowledge, 0.1)
    assert min(answer.chances[cell] for cell in ships) >= 1 - answer.error - 1e-9
    assert answer.chances.max() <= 1


def test_when_no_layout_is_found_the_answer_is_rough_and_says_so():
    knowledge = knowledge_of(small([3] * 5, 4, 4, touch=False), [])
    answer = sampled(knowledge, 0.01)
    assert answer.error == 1 and 0 < answer.chances.min() <= answer.chances.max() <= 1
    assert layouts(knowledge, 10).shape == (0, 5)


def test_a_hit_that_no_ship_can_cover_is_refused():
    shots = [
        Shot(0, Cell(0, 1), Result.MISS),
        Shot(0, Cell(1, 0), Result.MISS),
        Shot(0, Cell(0, 0), Result.HIT),
    ]
    with pytest.raises(ValueError, match="No layout"):
        sampled(knowledge_of(SALVO, shots), 1)
