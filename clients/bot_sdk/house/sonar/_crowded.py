"""The hunt for the ten-ship fleet that may not touch, where most squares end as the water round a wreck.

A square's score is its chance of a ship, times the exponential of a weighted sum of its traits. The weights
were fitted by an evolution strategy on simulated games against uniform fleets, for this fleet alone.
"""

import numpy as np

from salvo._analysis.boxes import Floats
from salvo.sdk import Rules, View
from salvo.sdk.house.admiral._odds import TINY, Odds, footprints_of
from salvo.sdk.house.sonar._last_ship import misses_to_sink
from salvo.server.engine.rules import RUSSIAN

# Each weight has a part for each term of `_stage`.
_POSITION_WEIGHTS = np.array(
    [
        [0.19, 0.36, 0.27, 0.0],  # The logarithm of the ship's length.
        [-0.68, 0.26, 0.73, 0.0],  # Whether it is a single square.
        [0.76, -0.75, 0.19, 0.0],  # How likely its squares are, beside the likeliest.
        [0.075, -0.084, 0.01, 0.0],  # The open squares that sinking it would close.
    ]
)
_SQUARE_WEIGHTS = np.array(
    [
        [-1.73, 0.45, -1.38, 0.0],  # The longer ships to expect beside it.
        [-1.27, 0.65, -0.16, -1.04],  # The single ones.
        [-0.64, -0.13, 0.15, 0.0],  # Their sum, squared.
        [0.34, 0.46, -0.2, 0.44],  # How likely it is, beside the likeliest.
        [-0.34, 0.15, -0.26, 0.0],  # The misses to expect after a hit there.
    ]
)


def is_crowded(rules: Rules) -> bool:
    same_sea = (rules.width, rules.height) == (RUSSIAN.width, RUSSIAN.height)
    return same_sea and rules.fleet == RUSSIAN.fleet and not rules.ships_may_touch


def crowded_scores(view: View, known: Odds) -> Floats:
    """No ship may be damaged."""
    footprints = footprints_of(view.rules)
    hull, claim = footprints.hull, footprints.claim
    chances, single, stage = known.chances.sum(axis=0), hull.sizes == 1, _stage(known)
    covered = hull.per_square(chances)
    likeliness = covered / covered.max()
    traffic = hull.per_box(likeliness) / hull.sizes
    freed = claim.per_box(view.array(view.open_cells)) - hull.sizes
    of_positions = np.array([np.log(hull.sizes), single, traffic, freed])

    long_water, single_water = (
        claim.per_square(chances * kind) - hull.per_square(chances * kind) for kind in (~single, single)
    )
    sinking = sum(
        hull.per_square(row) * misses_to_sink(length, hull.per_square(np.sign(row)))
        for length, row in zip(known.lengths, known.chances, strict=True)
    )
    water = long_water + single_water
    of_squares = np.array([long_water, single_water, water**2, likeliness, sinking / (covered + TINY)])

    weights = chances * np.exp(np.einsum("ts,s,tp->p", _POSITION_WEIGHTS, stage, of_positions))
    scores: Floats = hull.per_square(weights) * np.exp(
        np.einsum("ts,s,tq->q", _SQUARE_WEIGHTS, stage, of_squares)
    )
    return scores


def _stage(known: Odds) -> Floats:
    """One; the longer ships and the single ones afloat, each from -1 to 1; and whether all are single."""
    singles = known.copies[known.lengths == 1].sum()
    longer = known.copies.sum() - singles
    return np.array([1, longer / 3 - 1, singles / 2 - 1, longer == 0])
