"""Exact odds, against a brute force that replays the shots on each layout, and against published counts."""

from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from salvo._analysis.odds import knowledge_of, odds
from salvo._analysis.odds.method import forget_odds
from salvo._analysis.odds.sweep import count_by_sweep
from salvo._analysis.odds.trios import count_by_trios
from salvo.server.engine.events import Result
from salvo.server.engine.rules import CLASSIC, RUSSIAN
from salvo.server.engine.ship import Ship
from support.brute_force import brute_force, game, small

# From the Mayflower project's count. Rows and columns count from the nearest edge.
PUBLISHED = [
    [0.08000, 0.11492, 0.14348, 0.15865, 0.16671],
    [0.11492, 0.14263, 0.16551, 0.17772, 0.18420],
    [0.14348, 0.16551, 0.18407, 0.19409, 0.19943],
    [0.15865, 0.17772, 0.19409, 0.20341, 0.20842],
    [0.16671, 0.18420, 0.19943, 0.20842, 0.21360],
]


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


def shares(counts, afloat):
    return {ship: each * afloat.count(ship) / each.sum() for ship, each in counts.items()}


def agrees_with_brute_force(rules, shots, most):
    """Check each method and the answer. False if the position is too large to try."""
    if (truth := brute_force(rules, shots, most)) is None:
        return False
    (total, ships), knowledge = truth, knowledge_of(rules, shots)
    chances = np.zeros((rules.height, rules.width))
    for ship, count in ships.items():
        for cell in set(ship.cells) - {shot.cell for shot in shots}:
            chances[cell] += count / total
    answer = odds(knowledge)
    assert answer.exact and answer.error == 0
    np.testing.assert_allclose(answer.chances, chances, atol=1e-11)
    wrecks = {shot.sunk for shot in shots}
    counted = [counts for counts in (count_by_trios(knowledge), count_by_sweep(knowledge, 1)) if counts]
    for placements in (answer.placements, *(shares(counts, knowledge.afloat) for counts in counted)):
        assert set(placements) == set(knowledge.afloat)
        for (name, length), found in placements.items():
            each = (Ship(name, run) for run in rules.sea.runs(length))
            true = [0 if ship in wrecks else ships[ship] / total for ship in each]
            np.testing.assert_allclose(found, true, atol=1e-11)
    return True


def test_the_empty_classic_sea_matches_the_published_count_and_table():
    knowledge = knowledge_of(CLASSIC, [])
    assert [counts.sum() for counts in count_by_trios(knowledge).values()] == [30_093_975_536] * 5
    table = np.pad(PUBLISHED, (0, 5), mode="symmetric")
    np.testing.assert_allclose(odds(knowledge).chances, table, atol=0.000005)


@pytest.mark.parametrize(("lengths", "side", "layouts"), [((3, 2), 4, 264), ((4, 3, 2), 5, 9024)])
def test_both_methods_find_the_known_counts_of_small_seas(lengths, side, layouts):
    knowledge = knowledge_of(small(lengths, side, side), [])
    for counts in (count_by_trios(knowledge), count_by_sweep(knowledge, 1)):
        assert {each.sum() for each in counts.values()} == {layouts}


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("lengths", "width", "height", "touch"),
    [
        ((3,), 4, 4, True),
        ((3, 2, 2), 4, 5, True),
        ((4, 3, 3, 2, 2), 5, 4, True),
        ((4, 4, 3, 3, 2, 1), 4, 5, True),
        ((3, 2, 1), 5, 4, False),
        ((4, 2, 2, 1, 1), 5, 6, False),
        ((9, 2), 13, 4, False),
    ],
)
def test_small_seas_agree_with_brute_force(lengths, width, height, touch, named):
    rules = small(lengths, width, height, touch, named)
    positions = game(rules, seed=len(lengths) + named)
    step = 1 + len(positions) // 12
    assert sum(agrees_with_brute_force(rules, shots, 40_000) for shots in positions[::step]) >= 3


@pytest.mark.parametrize("rules", [CLASSIC, replace(CLASSIC, hit_names_ship=False), RUSSIAN])
def test_late_positions_of_whole_fleets_agree_with_brute_force(rules):
    assert sum(agrees_with_brute_force(rules, shots, 40_000) for shots in game(rules, 3)[-30::4]) >= 2


@pytest.mark.parametrize("touch", [True, False])
def test_the_methods_agree_where_brute_force_cannot_go(touch):
    rules = small((4, 3, 3, 2, 2), 6, 7, touch, named=False)
    for shots in game(rules, 1)[:12:3]:
        knowledge = knowledge_of(rules, shots)
        by_sweep = shares(count_by_sweep(knowledge, 10), knowledge.afloat)
        for ship, found in shares(count_by_trios(knowledge), knowledge.afloat).items():
            np.testing.assert_allclose(found, by_sweep[ship], atol=1e-11)


def test_classic_is_exact_all_through_a_game_at_any_effort():
    for shots in game(CLASSIC, 2)[2::8]:
        answer = odds(knowledge_of(CLASSIC, shots), effort=0.01)
        unhit = 17 - sum(shot.result is not Result.MISS for shot in shots)
        assert answer.exact and answer.chances.sum() == pytest.approx(unhit)


def test_a_position_that_is_too_large_to_count_is_sampled_and_says_so():
    answer = odds(knowledge_of(RUSSIAN, []), effort=0.1)
    assert not answer.exact and 0 < answer.error < 0.1


def test_the_number_of_threads_changes_nothing():
    knowledge, answers = knowledge_of(CLASSIC, game(CLASSIC, 1)[20]), []
    for threads in (1, 2):
        forget_odds()
        with threadpool_limits(threads):
            answers.append(odds(knowledge).chances.tobytes())
    assert answers[0] == answers[1]
