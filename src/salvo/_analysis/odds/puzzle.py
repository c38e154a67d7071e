"""Knowledge as arrays, on which many partial layouts grow at once.

A layout is built in one way only: for each hit in turn, the ship that covers it, unless an earlier one
does; then the ships that were never hit, longest first. So no layout is found twice.
"""

import numpy as np
from numpy.typing import NDArray

from salvo._analysis.bits import Indices, Words, packed
from salvo._analysis.boxes import Floats
from salvo._analysis.odds.knowledge import Knowledge, squares_of


class Puzzle:
    """An option is one candidate position of one kind of ship. One more option, `nothing`, lays no ship.

    Only squares that an option covers have a bit. `covers` and `blocks` have a column of words for each
    option: its own squares, and those that it denies to other ships.
    """

    def __init__(self, knowledge: Knowledge) -> None:
        sea = knowledge.rules.sea
        self.ships = sorted(dict.fromkeys(knowledge.afloat), key=lambda ship: -ship.length)
        self.counts = np.array([knowledge.afloat.count(ship) for ship in self.ships], np.int8)
        candidates = [knowledge.candidates(ship) for ship in self.ships]
        self.positions = np.concatenate(candidates)
        self.kinds = np.arange(len(self.ships)).repeat([len(each) for each in candidates])
        self.nothing = len(self.positions)
        self.squares = [
            squares_of(sea, ship.length)[each] for ship, each in zip(self.ships, candidates, strict=True)
        ]
        """For each kind, a row of squares for each of its options."""

        covered = np.zeros((self.nothing + 1, len(sea.cells)), bool)
        for kind, squares in enumerate(self.squares):
            covered[np.flatnonzero(self.kinds == kind)[:, None], squares] = True
        self.denied = covered
        """For each option, which squares of the sea no other ship may take."""
        if not knowledge.rules.ships_may_touch:
            self.denied = _halos(covered.reshape(-1, sea.height, sea.width))
        hit = np.array([bool(knowledge.hits & bit) for bit in sea.bits.values()])
        hits = np.flatnonzero(hit)[_in_turn(covered[:, hit])]
        usable = np.concatenate([hits, np.flatnonzero(covered.any(axis=0) & ~hit)])
        self._hit = hit.reshape(sea.height, sea.width)
        self.covers, self.blocks = packed(covered[:, usable]), packed(self.denied[:, usable])

        self.hits = len(hits)
        self.on_hits = covered[:-1, hits]
        """For each option, which hits it covers. Hit `n` has bit `n`."""
        first = np.column_stack([self.on_hits, np.ones(self.nothing, bool)]).argmax(axis=1)
        self.for_hit = [np.flatnonzero(first == number) for number in range(self.hits)]
        """For each hit, the options that cover it and no earlier one."""
        unhit = first == self.hits
        self.for_unhit = [np.flatnonzero(unhit & (self.kinds == kind)) for kind in range(len(self.ships))]
        """For each kind, the options that cover no hit."""
        self.uses = (np.arange(len(self.ships))[:, None] == np.append(self.kinds, -1)).astype(np.int8)
        """A column for each option, with a 1 for its kind."""

    def symmetries(self) -> Indices:
        """A row for each turn or flip of the sea that changes nothing known, with each option's image."""
        size, (height, width) = self._hit.size, self._hit.shape
        grid = np.arange(size).reshape(height, width)
        grids = [grid, grid.T] if height == width else [grid]
        moves = [each[::down, ::across].ravel() for each in grids for down in (1, -1) for across in (1, -1)]

        def keys(move: Indices) -> Indices:
            ends = np.sort(move[np.concatenate([squares[:, [0, -1]] for squares in self.squares])])
            found: Indices = (self.kinds * size + ends[:, 0]) * size + ends[:, 1]
            return found

        own, hit = keys(moves[0]), self._hit.ravel()
        order = own.argsort()
        images = [keys(move) for move in moves if (hit[move] == hit).all()]
        return np.array(
            [order[each.argsort().argsort()] for each in images if (np.sort(each) == own[order]).all()]
        )

    def by_square(self, chances: Floats) -> Floats:
        """For each square of the sea, the sum of the chances of the options that cover it."""
        sums = np.zeros(self.denied.shape[1])
        for kind, squares in enumerate(self.squares):
            sums += np.bincount(
                squares.ravel(), chances[self.kinds == kind].repeat(squares.shape[1]), len(sums)
            )
        return sums


def uncovered(blocked: Words, hit: int) -> NDArray[np.bool_]:
    """Which partial layouts have no ship on this hit. No candidate blocks a hit without covering it."""
    bare: NDArray[np.bool_] = blocked[hit // 64] & np.uint64(1 << hit % 64) == 0
    return bare


def _in_turn(on_hits: NDArray[np.bool_]) -> list[int]:
    """The hits in an order that meets dead ends early: next is always the one with the fewest new options."""
    order: list[int] = []
    new = on_hits[on_hits.any(axis=1)]
    for _ in range(on_hits.shape[1]):
        counts = new.sum(axis=0)
        counts[order] = len(on_hits)
        order.append(int(counts.argmin()))
        new = new[~new[:, order[-1]]]
    return order


def _halos(seas: NDArray[np.bool_]) -> NDArray[np.bool_]:
    wide = seas.copy()
    wide[:, :, 1:] |= seas[:, :, :-1]
    wide[:, :, :-1] |= seas[:, :, 1:]
    halos = wide.copy()
    halos[:, 1:] |= wide[:, :-1]
    halos[:, :-1] |= wide[:, 1:]
    return halos.reshape(len(seas), -1)
