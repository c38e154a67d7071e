"""The odds as their users get them. The arrays are shared through a cache, so they are read-only."""

from typing import NamedTuple

import numpy as np

from salvo._analysis.boxes import Floats
from salvo._analysis.odds.knowledge import Knowledge, squares_of
from salvo.server.engine.rules import ShipClass


class Odds(NamedTuple):
    """`chances` is indexed by [row, column], and is 0 on closed squares.

    `error` is 0 when `exact`, and otherwise bounds the error of the worst square.
    `placements` has, for each kind of ship afloat and each of its positions, the chance that a ship of
    that kind lies there. So a kind's chances add up to the number of such ships afloat.
    """

    chances: Floats
    exact: bool
    error: float
    placements: dict[ShipClass, Floats]


def odds_from(knowledge: Knowledge, placements: dict[ShipClass, Floats], error: float = 0.0) -> Odds:
    """The odds that follow from the chances of the positions. They are exact if `error` is 0."""
    sea = knowledge.rules.sea
    squares = np.zeros(len(sea.cells))
    for ship, shares in placements.items():
        shares.flags.writeable = False
        squares += np.bincount(squares_of(sea, ship.length).ravel(), shares.repeat(ship.length), len(squares))
    # Rounding makes squares with equal chances tie, whatever order their sums were taken in.
    chances = squares.round(12).reshape(sea.height, sea.width)
    for cell in sea.cells_of(knowledge.hits):
        chances[cell] = 0
    chances.flags.writeable = False
    return Odds(chances, not error, error, placements)
