"""Aiming a volley as a whole: each square is chosen for what it adds to those already named.

The likeliest squares lie side by side, and so find the same ship twice. Here a hidden ship counts for
little once a shot is aimed at it, and a damaged one counts most where the shots left can sink it.
The weights were fitted by a search over simulated games of `volley`.
"""

from random import Random

import numpy as np

from salvo._analysis.boxes import Floats
from salvo.sdk import Cell, View
from salvo.sdk.house.admiral._aim import highest
from salvo.sdk.house.admiral._habits import OpponentHabits
from salvo.sdk.house.admiral._odds import TINY, footprints_of, odds_of, settled
from salvo.sdk.house.admiral._search import Search

SEARCH = 0.15  # What the best try for a hidden ship is worth, where a sure hit on a damaged one is worth 1.
SMALL_FIRST = 1.5  # A hidden ship's worth is divided by its length to this power: small ones sink sooner.
FOUND_TWICE = 0.2  # What a hidden ship is worth once the volley has a shot on it.
HIT_TWICE = 0.6  # The same for a damaged ship.
SINKING = 2.0  # The bonus for a damaged ship that the rest of the volley can sink.
RECALLED = 2.0  # What a sure hit on a remembered layout is worth.


def best_volley(view: View, habits: OpponentHabits, rng: Random) -> list[Cell]:
    hull, odds = footprints_of(view.rules).hull, odds_of(view, habits.liking)
    chances = settled(view, odds)
    damaged = chances * (odds.hits > 0)
    hidden = (chances - damaged) / hull.sizes**SMALL_FIRST
    search = Search(view.rules, hidden) if hidden.any() else None
    scale = SEARCH / (search.scores().max() + TINY**2) if search else 0.0
    familiar, recalled = habits.recall(view)
    volley: list[Cell] = []
    for left in range(view.shots_due, 0, -1):
        aimed = hull.per_box(view.array([*view.aimed, *volley]))
        scores = hull.per_square(damaged * _worth(aimed, hull.sizes - odds.hits - aimed, left))
        if search:
            scores += scale * search.scores(np.where(aimed, FOUND_TWICE, 1))
        scores = (1 - familiar) * scores + familiar * RECALLED * recalled
        volley.append(rng.choice(highest(view, scores, volley)))
    return volley


def _worth(aimed: Floats, lacking: Floats, shots_left: int) -> Floats:
    """Of one more shot on a damaged ship, for each position. It sinks after `lacking` more."""
    sinking = (lacking <= shots_left) / np.sqrt(lacking.clip(min=1))
    worth: Floats = np.where(aimed, HIT_TWICE, 1) + SINKING * sinking
    return worth
