"""Every position that a ship can take under a rule set, worked out once.

A set of positions is an integer with one bit for each, so that ruling out all
of those on a square is one operation. Positions are numbered longest first.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import compress

from salvo.server.engine.cell import Cell
from salvo.server.engine.events import Result, Shot
from salvo.server.engine.rules import Rules, ShipClass
from salvo.server.engine.ship import Ship

_FLAGS = bytes.maketrans(b"01", b"\0\1")


class ShipPositions:
    """Get one from `positions_of`, which shares them."""

    def __init__(self, rules: Rules) -> None:
        sea = rules.sea
        self.rules = rules
        self.runs: list[tuple[Cell, ...]] = []
        self.spans: dict[int, slice] = {}
        for length in sorted({ship.length for ship in rules.fleet}, reverse=True):
            start = len(self.runs)
            self.runs += sea.runs(length)
            self.spans[length] = slice(start, len(self.runs))
        self._ships = {
            ship: [Ship(ship.name, run) for run in self.runs[self.spans[ship.length]]] for ship in rules.fleet
        }
        self._on = dict.fromkeys(sea.cells, 0)
        self._beside = dict.fromkeys(sea.cells, 0)
        for index, run in enumerate(self.runs):
            for cell in run:
                self._on[cell] |= 1 << index
            if not rules.ships_may_touch:
                for cell in sea.cells_of(sea.halo(sea.mask(run)) ^ sea.mask(run)):
                    self._beside[cell] |= 1 << index

    def possible(self, shots: Iterable[Shot], afloat: tuple[ShipClass, ...]) -> dict[ShipClass, int]:
        """For each ship afloat, the positions that no shot rules out."""
        barred = 0
        hits: dict[Cell, str | None] = {}
        for shot in shots:
            cell, result, name, wreck = shot.cell, shot.result, shot.ship, shot.sunk
            if wreck:
                for square in wreck.cells:
                    barred |= self._on[square] | self._beside[square]
                    hits.pop(square, None)
            elif result is Result.MISS:
                barred |= self._on[cell]
            else:
                barred |= self._beside[cell]
                hits[cell] = name
        if hits:  # A ship with a hit on every square would have sunk.
            whole = 0
            for cell, positions in self._on.items():
                if cell not in hits:
                    whole |= positions
            barred |= ~whole
        possible = {}
        for ship in dict.fromkeys(afloat):
            span = self.spans[ship.length]
            free = ((1 << span.stop) - (1 << span.start)) & ~barred
            for cell, name in hits.items():
                if name not in (None, ship.name):
                    free &= ~self._on[cell]
                elif len(afloat) == 1 or (name and afloat.count(ship) == 1):
                    free &= self._on[cell]
            possible[ship] = free
        return possible

    def flags(self, positions: int) -> bytes:
        """One byte for each position: 1 if it is among `positions`."""
        return f"{positions:0{len(self.runs)}b}"[::-1].encode().translate(_FLAGS)

    def ships(self, ship: ShipClass, positions: int) -> tuple[Ship, ...]:
        return tuple(compress(self._ships[ship], self.flags(positions)[self.spans[ship.length]]))


@lru_cache(maxsize=16)
def positions_of(rules: Rules) -> ShipPositions:
    return ShipPositions(rules)
