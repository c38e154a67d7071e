"""Scoring squares for a lone shot. The likeliest is not quite the best: a shot should also save later shots.

The weights were fitted by regression on simulated games against uniform fleets.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from salvo._analysis.boxes import Floats
from salvo.sdk import Cell, Rules, View
from salvo.sdk.house.admiral._habits import OpponentHabits
from salvo.sdk.house.admiral._odds import TINY, Odds, footprints_of
from salvo.sdk.house.admiral._search import Search
from salvo.server.engine.sea import Sea

LATTICE = 0.25  # The bonus for keeping to the cheapest net that must catch the smallest ship.
SEARCH = 0.5  # What finding a new ship is worth while another is damaged.


def shot_scores(view: View, odds: Odds, habits: OpponentHabits) -> Floats:
    damaged = odds.chances * (odds.hits > 0)
    scores = footprints_of(view.rules).hull.per_square(damaged.sum(axis=0))
    hidden = odds.chances[~damaged.any(axis=1)].sum(axis=0)
    if hidden.any() and (view.rules.hit_names_ship or not view.hits):
        search = hunt_scores(view.rules, hidden)
        scores = scores + SEARCH * search if view.hits else search
    familiar, recalled = habits.recall(view)
    if familiar:
        # Scores are not chances, so they are scaled to the chance that a well-aimed shot has.
        scores *= (0.6 if view.hits else 0.25) / (scores[view.array(view.open_cells).ravel()].max() + TINY)
        scores = (1 - familiar) * scores + familiar * recalled
    return scores


def hunt_scores(rules: Rules, hidden: Floats) -> Floats:
    """What each square is worth as a try for the ships that have not been hit."""
    scores = Search(rules, hidden).scores()
    if rules.ships_may_touch:
        nets, costs = net_costs(rules, hidden)
        scores[nets[costs == costs.min()].any(axis=0)] *= 1 + LATTICE
    return scores


def highest(view: View, scores: Floats, aimed: list[Cell]) -> list[Cell]:
    """The open squares, other than those `aimed` at, that tie for the highest score."""
    free = (view.array(view.open_cells) & ~view.array(aimed)).ravel()
    best = free & (scores >= scores[free].max() * 0.9999)
    return [view.rules.sea.cells[square] for square in np.flatnonzero(best)]


def net_costs(rules: Rules, hidden: Floats) -> tuple[NDArray[np.bool_], NDArray[np.intp]]:
    """The squares of each net for the smallest hidden ship, and how many of them are left to try."""
    hull = footprints_of(rules).hull
    smallest = int(hull.sizes[hidden > 0].min())
    nets = _nets(rules.sea, smallest)
    costs = (nets & (hull.per_square(np.sign(hidden) * (hull.sizes == smallest)) > 0)).sum(axis=1)
    return nets, costs


@lru_cache(maxsize=64)
def _nets(sea: Sea, length: int) -> NDArray[np.bool_]:
    """Every set of diagonals `length` apart. No ship that long fits between them."""
    rows, columns = np.array(sea.cells).T
    return np.array([(rows + way * columns) % length == start for way in (1, -1) for start in range(length)])
