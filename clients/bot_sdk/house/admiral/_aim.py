"""Scoring squares. The likeliest square is not quite the best one: a shot should also save later shots.

The weights were fitted by regression on simulated games against uniform fleets.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from salvo.sdk import Cell, View
from salvo.sdk.house.admiral._habits import OpponentHabits
from salvo.sdk.house.admiral._odds import TINY, Floats, Odds, arrays_of, odds_of, per_square
from salvo.server.engine.sea import Sea

FREE_WATER = 1.5  # The penalty on squares that sinking a ship may rule out without a shot.
REMOTE = 1.0  # The bonus for placements that later shots are unlikely to cross.
LATTICE = 0.25  # The bonus for keeping to the cheapest net that must catch the smallest ship.
SEARCH = 0.5  # What finding a new ship is worth while another is damaged.


def best_cells(view: View, habits: OpponentHabits) -> list[Cell]:
    sea, hull = view.rules.sea, arrays_of(view.rules).hull
    odds = odds_of(view, habits.liking)
    scores = np.zeros(len(sea.cells), np.float32)
    for kind in odds:
        scores += per_square(kind.chances[kind.damaged], hull[kind.positions[kind.damaged]])
    hidden = [kind for kind in odds if not kind.damaged.any() and kind.positions.size]
    if hidden and not view.hits:
        scores = _search(view, hidden)
    elif hidden and view.rules.hit_names_ship:
        scores += SEARCH * _search(view, hidden)
    is_open = view.array(view.open_cells).ravel()
    scores = scores * is_open
    familiar, recalled = habits.recall(view)
    if familiar:
        # Scores are not chances, so they are scaled to the chance that a well-aimed shot has.
        scores *= (0.6 if view.hits else 0.25) / (scores.max() + TINY)
        scores = (1 - familiar) * scores + familiar * recalled * is_open
    return [sea.cells[square] for square in np.flatnonzero(is_open & (scores >= scores.max() * 0.9999))]


def _search(view: View, hidden: list[Odds]) -> Floats:
    """What each square is worth as a try for the ships that have not been hit."""
    arrays = arrays_of(view.rules)
    positions = np.concatenate([kind.positions for kind in hidden])
    chances = np.concatenate([kind.chances for kind in hidden])
    hull = arrays.hull[positions]
    scores = per_square(chances, hull)
    if not view.rules.ships_may_touch:
        scores *= np.exp(-FREE_WATER * per_square(chances, arrays.water[positions]))
        return scores
    traffic = np.einsum("ps,s->p", hull, scores / scores.max()) / hull.sum(axis=1)
    scores = per_square(chances * (1 + REMOTE * (1 - traffic)), hull)
    smallest = min(hidden, key=lambda kind: kind.ship.length)
    nets = _nets(view.rules.sea, smallest.ship.length)
    costs = (nets & arrays.hull[smallest.positions].any(axis=0)).sum(axis=1)
    scores[nets[costs == costs.min()].any(axis=0)] *= 1 + LATTICE
    return scores


@lru_cache(maxsize=64)
def _nets(sea: Sea, length: int) -> NDArray[np.bool_]:
    """Every set of diagonals `length` apart. No ship that long fits between them."""
    rows, columns = np.array(sea.cells).T
    return np.array([(rows + way * columns) % length == start for way in (1, -1) for start in range(length)])
