"""The engine's way of drawing layouts, run on thousands of attempts at once.

Every legal layout is exactly as likely as every other, and each is independent of the rest:
`engine/layouts.py` has the proof. The layouts depend only on the generator, however they are taken.

A position is a number, and a layout has one for each ship of the fleet. A set of positions is a column of
64-bit words, in which each length has words of its own, the longest first.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from salvo._analysis.bits import Indices, Words, members, packed, sizes
from salvo.server.engine.room import bounds_of
from salvo.server.engine.rules import Rules

_FIRST_ATTEMPTS = 64  # Few, since a caller who seeds every episode uses one layout of each seed.
_MOST_WORDS = 1 << 19  # In all the attempts that run at once.


class PositionTables(NamedTuple):
    """By position: its `squares`, and the `water` that touches it. A short row repeats itself to fill up.

    `spares` has a column for each position: those that a ship there leaves free. `empty` has them all.
    """

    squares: Indices
    water: Indices
    spares: Words
    empty: Words
    words: dict[int, slice]


@lru_cache(maxsize=8)
def position_tables(rules: Rules) -> PositionTables:
    sea, lengths = rules.sea, sorted({ship.length for ship in rules.fleet}, reverse=True)
    runs = {length: sea.runs(length) for length in lengths}
    ends = np.cumsum([0, *(-(-len(runs[length]) // 64) for length in lengths)]).tolist()
    words = {length: slice(*ends[index : index + 2]) for index, length in enumerate(lengths)}
    squares = np.zeros((64 * ends[-1], lengths[0]), np.intp)
    water = np.zeros((len(squares), 2 * lengths[0] + 6), np.intp)
    covers = np.zeros((len(sea.cells), len(squares)), bool)
    for length in lengths:
        for position, run in enumerate(runs[length], 64 * words[length].start):
            around = sea.cells_of(sea.halo(sea.mask(run)) ^ sea.mask(run))
            for table, cells in (squares, run), (water, around):
                table[position] = np.resize([r * sea.width + c for r, c in cells], table.shape[1])
            covers[squares[position], position] = True
    on = packed(covers)
    barred = np.zeros((len(on), len(squares)), np.uint64)
    for column in (squares if rules.ships_may_touch else np.hstack([squares, water])).T:
        barred |= on[:, column]
    empty = np.bitwise_or.reduce(on, axis=1, keepdims=True)
    return PositionTables(squares, water, empty & ~barred, empty, words)


class LayoutStock:
    """Layouts drawn ahead from `rng`. The rules should have passed `check_room`."""

    def __init__(self, rules: Rules, rng: np.random.Generator) -> None:
        self.rng = rng
        self._rules = rules
        self._attempts = _FIRST_ATTEMPTS
        self._drawn = np.empty((0, len(rules.fleet)), np.intp)

    def take(self, count: int) -> Indices:
        while len(self._drawn) < count:
            self._drawn = np.concatenate([self._drawn, _attempt(self._rules, self.rng, self._attempts)])
            self._attempts = min(2 * self._attempts, _MOST_WORDS // len(position_tables(self._rules).empty))
        taken, self._drawn = self._drawn[:count], self._drawn[count:]
        return taken


@lru_cache(maxsize=8)
def _steps(rules: Rules) -> list[tuple[int, int]]:
    """Each ship's place in the fleet and its bound, in the order in which they go down."""
    order = sorted(range(len(rules.fleet)), key=lambda ship: -rules.fleet[ship].length)
    return list(zip(order, bounds_of(rules, [rules.fleet[ship].length for ship in order]), strict=True))


def _attempt(rules: Rules, rng: np.random.Generator, attempts: int) -> Indices:
    """The layouts of those attempts that get every ship down."""
    tables = position_tables(rules)
    (first, _), *steps = _steps(rules)
    start, own = 0, tables.words[rules.fleet[first].length]
    positions = rng.integers(np.bitwise_count(tables.empty[own]).sum(), size=attempts)
    free, trail = tables.empty, []
    for ship, bound in steps:
        own = tables.words[rules.fleet[ship].length]
        free = free[own.start - start :] & tables.spares[own.start :].take(positions, axis=1)
        start, size = own.start, own.stop - own.start
        ranks = rng.integers(bound, size=len(positions), dtype=np.uint16)
        going = np.flatnonzero(ranks < sizes(free[:size]))
        trail.append((positions, going))
        free = free.take(going, axis=1)
        positions = 64 * start + members(free[:size], ranks[going])
    layouts, kept = np.empty((len(positions), len(rules.fleet)), np.intp), np.arange(len(positions))
    for ship, _ in reversed(steps):
        layouts[:, ship] = positions[kept]
        positions, going = trail.pop()
        kept = going[kept]
    layouts[:, first] = positions[kept]
    return layouts
