"""All that one seat knows of the enemy's sea. Shots that teach the same give equal values."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from salvo._analysis.ship_positions import positions_of
from salvo.server.engine.cell import Cell
from salvo.server.engine.events import Result, Shot
from salvo.server.engine.rules import Rules, ShipClass
from salvo.server.engine.sea import Sea

NO_LAYOUT = "No layout of the fleet agrees with these shots."


class Knowledge(NamedTuple):
    """A layout agrees with it if each ship afloat is on one of its `candidates` and every hit is covered.

    `hits` is the mask of the hits on ships afloat. `possible` has a set of positions for each of `afloat`.
    """

    rules: Rules
    afloat: tuple[ShipClass, ...]
    hits: int
    possible: tuple[int, ...]

    def candidates(self, ship: ShipClass) -> NDArray[np.intp]:
        """The positions, in ascending order, that no shot rules out for this ship taken alone."""
        positions = positions_of(self.rules)
        flags = positions.flags(self.possible[self.afloat.index(ship)])[positions.spans[ship.length]]
        return np.flatnonzero(np.frombuffer(flags, np.uint8))


def knowledge_of(rules: Rules, shots: Iterable[Shot]) -> Knowledge:
    """What a seat has learnt from its own shots, oldest first."""
    fired = tuple(shots)
    left = list(rules.fleet)
    hits: set[Cell] = set()
    for shot in fired:
        if shot.sunk:
            left.remove(ShipClass(shot.sunk.name, len(shot.sunk.cells)))
            hits.difference_update(shot.sunk.cells)
        elif shot.result is not Result.MISS:
            hits.add(shot.cell)
    afloat = tuple(left)
    possible = positions_of(rules).possible(fired, afloat)
    return Knowledge(rules, afloat, rules.sea.mask(hits), tuple(possible[ship] for ship in afloat))


@lru_cache(maxsize=64)
def squares_of(sea: Sea, length: int) -> NDArray[np.intp]:
    """A row for each position of a ship, with the numbers of its squares in reading order."""
    squares = np.array([[row * sea.width + column for row, column in run] for run in sea.runs(length)])
    squares.flags.writeable = False
    return squares
