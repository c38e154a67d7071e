"""Counting the layouts of a few ships: all but three are laid in every way, and the trio left is summed.

The sum is by inclusion and exclusion of clashes. Each ship is a box, grown by a square to the right and
below where ships may not touch, and ships clash if their boxes overlap. Boxes that overlap in pairs share
a box, and any box's squares, less the joints between two, plus the corners between four, come to 1.
So "all of these clash" is a signed sum over those *parts* of the sea, and thus a product of matrices.

Every float32 here holds a whole number below 2**24, so nothing is rounded.
"""

from collections import defaultdict
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise, permutations

import numpy as np
from numpy.typing import NDArray

from salvo._analysis.boxes import Floats
from salvo._analysis.odds.knowledge import Knowledge, squares_of
from salvo.server.engine.rules import ShipClass
from salvo.server.engine.sea import Sea

_Matrix = NDArray[np.float32]
_Laid = NDArray[np.int16]
"""A row for each way to lay some of the ships, with the place of each ship."""

_MOST_SHIPS = 5
_MOST_STEPS = 16_000_000_000
"""A step is a multiplication within a product of matrices. No `classic` position takes 11 billion."""
_STEPS_TO_LOOK = 400
_STEPS_FOR_A_ROW = 10_000
_ROWS_AT_ONCE = 256
_NOWHERE = -1


def count_by_trios(knowledge: Knowledge) -> dict[ShipClass, Floats] | None:
    """How many layouts have a ship of each kind on each position; None if that takes too long to count."""
    if len(knowledge.afloat) > _MOST_SHIPS:
        return None
    places = _Places(knowledge)
    starts = places.starts()
    if starts is None:
        return None
    counts = np.zeros(len(places.clash))
    for left, laid in starts.items():
        places.finish(left, laid, counts)
    sea = knowledge.rules.sea
    kinds = {ship: np.zeros(len(squares_of(sea, ship.length))) for ship in knowledge.afloat}
    for ship, candidates, span in zip(knowledge.afloat, places.candidates, places.spans, strict=True):
        kinds[ship][candidates] += counts[span]
    return kinds


@lru_cache(maxsize=32)
def _parts(sea: Sea, length: int, grown: bool) -> NDArray[np.int8]:
    """For each position, the sign of each part of the sea in its box, and 0 for the other parts."""

    def along(lines: NDArray[np.intp], size: int) -> NDArray[np.int8]:
        halves = np.arange(2 * (size + grown) - 1)
        inside = (2 * lines[:, :1] <= halves) & (halves <= 2 * (lines[:, -1:] + grown))
        return np.where(inside, (-1) ** halves, 0).astype(np.int8)

    rows, columns = np.divmod(squares_of(sea, length), sea.width)
    return (along(rows, sea.height)[:, :, None] * along(columns, sea.width)[:, None]).reshape(len(rows), -1)


def _all_of(table: NDArray[np.bool_], laid: _Laid) -> NDArray[np.bool_]:
    """For each row of `laid`, the columns of `table` that are true for all of the row's places."""
    true = np.ones((len(laid), table.shape[1]), bool)
    for places in laid.T:
        true &= table.take(places, axis=0)
    return true


class _Places:
    """The candidates of all ships afloat in one list, then `_NOWHERE`, which clashes with nothing."""

    def __init__(self, knowledge: Knowledge) -> None:
        sea, grown = knowledge.rules.sea, not knowledge.rules.ships_may_touch
        self.lengths = [ship.length for ship in knowledge.afloat]
        self.candidates = [knowledge.candidates(ship) for ship in knowledge.afloat]
        self.spans = [slice(*ends) for ends in pairwise(accumulate(map(len, self.candidates), initial=0))]
        ships = list(zip(self.lengths, self.candidates, strict=True))
        parts = [_parts(sea, length, grown)[at] for length, at in ships]
        self.parts = np.vstack([*parts, np.zeros((1, parts[0].shape[1]), np.int8)])
        hits = [row * sea.width + column for row, column in sea.cells_of(knowledge.hits)]
        covers = [(squares_of(sea, length)[at, :, None] == hits).any(axis=1) for length, at in ships]
        certain = np.any([each.all(axis=0) for each in covers], axis=0)
        self.covers = np.vstack([*covers, np.zeros((1, len(hits)), bool)])[:, ~certain]

    @cached_property
    def clash(self) -> NDArray[np.bool_]:
        squares = self.parts[:, self.parts.max(axis=0) > 0].astype(np.float32)
        return squares @ squares.T > 0

    def _free(self, laid: _Laid, places: NDArray[np.intp]) -> NDArray[np.bool_]:
        return _all_of(~self.clash.take(places, axis=1), laid)

    def starts(self) -> dict[tuple[int, ...], _Laid] | None:
        """Every way to cover the hits and leave at most three ships, listed under the ships left."""
        steps = len(self.parts) * self.parts.size // 4
        fewest_first = tuple(sorted(range(len(self.spans)), key=lambda ship: len(self.candidates[ship])))
        ways = defaultdict(list, {fewest_first: [np.full((1, len(self.spans)), _NOWHERE, np.int16)]})
        starts = {}
        while ways:
            left = max(ways, key=len)
            laid = np.vstack(ways.pop(left))
            bare = _all_of(~self.covers, laid)
            missing = bare.sum(axis=1)
            done = laid[missing == 0]
            hopeful = (missing > 0) & (missing <= sum(self.lengths[ship] for ship in left))
            moves = [(ship, laid[hopeful], bare[hopeful]) for ship in left if hopeful.any()]
            if len(done) and len(left) > 3:
                moves.append((left[0], done, bare[:0]))
            elif len(done):
                starts[left] = done
                size = sum(len(self.candidates[ship]) for ship in left)
                steps += len(done) * size * (size + 2 * self.parts.shape[1])
            for ship, before, uncovered in moves:
                places = np.arange(len(self.parts))[self.spans[ship]]
                if len(uncovered):
                    places = places[self.covers[places].any(axis=1)]
                steps += len(before) * len(places) * _STEPS_TO_LOOK
                if steps > _MOST_STEPS:
                    return None
                free = self._free(before, places)
                if len(uncovered):  # Only one ship covers a row's first bare hit, so no layout comes twice.
                    free &= self.covers[places].T[uncovered.argmax(axis=1)]
                steps += int(np.count_nonzero(free)) * _STEPS_FOR_A_ROW
                if steps > _MOST_STEPS:
                    return None
                rows, picks = free.nonzero()
                after = before[rows]
                after[:, ship] = places[picks]
                ways[tuple(other for other in left if other != ship)].append(after)
        return starts if steps <= _MOST_STEPS else None

    def finish(self, left: tuple[int, ...], laid: _Laid, counts: Floats) -> None:
        """Add to each place the number of whole layouts that use it and start with a row of `laid`."""
        spans = [self.spans[ship] for ship in left] + [slice(_NOWHERE, None)] * (3 - len(left))
        shared = np.all([self.parts[span].any(axis=0) for span in spans], axis=0)
        signed = [self.parts[span][:, shared].astype(np.float32) for span in spans]
        clash = {
            (a, b): self.clash[spans[a], spans[b]].astype(np.float32) for a, b in permutations(range(3), 2)
        }
        apart = [~self.clash[:, span] for span in spans]
        placed = [ship for ship in range(len(self.spans)) if ship not in left]
        for rows in np.array_split(laid[:, placed], -(-len(laid) // _ROWS_AT_ONCE)):
            free = [_all_of(each, rows).astype(np.float32) for each in apart]
            trios = _trios(free, clash, signed)
            for span, each in zip(spans, trios, strict=True):
                counts[span] += each.sum(axis=0, dtype=float)
            totals = trios[0].sum(axis=1, dtype=float)
            counts += np.bincount(rows.ravel(), totals.repeat(len(placed)), len(counts))


def _trios(
    free: list[_Matrix], clash: dict[tuple[int, int], _Matrix], signed: list[_Matrix]
) -> list[_Matrix]:
    """For each of three ships, each row and each `free` place, the ways to lay the other two."""
    room = [each.sum(axis=1, keepdims=True) for each in free]
    on_part = [each @ parts for each, parts in zip(free, signed, strict=True)]
    barred = {(a, b): free[a] @ matrix for (a, b), matrix in clash.items()}
    clashing = {(a, b): free[b] * each for (a, b), each in barred.items()}
    trios = []
    for a, b, c in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        # The pairs of b and c that keep clear of a, less those of them that clash with each other.
        ways = (room[b] - barred[b, a]) * (room[c] - barred[c, a])
        ways -= clashing[b, c].sum(axis=1, keepdims=True)
        ways += clashing[c, b] @ clash[b, a]
        ways += clashing[b, c] @ clash[c, a]
        ways -= (on_part[b] * on_part[c]) @ signed[a].T
        trios.append(ways * free[a])
    return trios
