"""Random layouts: every legal layout is exactly as likely as every other.

Ships go down one at a time, each on a position drawn evenly from the `free`
ones left to it. That alone favours layouts that leave little room, so each
step goes ahead only with probability `free / bound`, and otherwise the whole
fleet starts again. `bound` is fixed for the step and never below `free`.
A position is thus taken with probability `1 / bound`, and an attempt ends in
any given layout with the same probability: one over the product of the bounds.

The count of all positions is always a bound, but with it a ten-ship fleet needs
about 3,900 attempts. `_most_positions` proves lower ones, which need about 85.
"""

import struct
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, repeat
from random import Random
from typing import NamedTuple

from salvo.server.engine.cell import Cell
from salvo.server.engine.rules import Rules
from salvo.server.engine.ship import Fleet, Ship

_MAX_ATTEMPTS = 100_000  # A preset runs out of these less than once in 10**500 layouts.
_WORDS = 1 << 16
_BLOCK = struct.Struct("<256H")


class _Position(NamedTuple):
    """`bit` stands for this position among those of all lengths; `spares` masks those that it leaves free."""

    bit: int
    spares: int
    cells: tuple[Cell, ...]


class _Step(NamedTuple):
    """Words from a `_limit` upward are thrown away, as they would make low remainders likelier."""

    mask: int
    bound: int
    bound_limit: int
    positions: tuple[_Position, ...]
    size: int
    size_limit: int


def random_fleet(rules: Rules, rng: Random) -> Fleet:
    """A uniform legal layout, as `legal_fleet` would return it."""
    steps = _plan(rules)
    words = _words(rng)
    for _ in range(_MAX_ATTEMPTS if steps else 0):
        free, chosen = -1, []
        for mask, bound, bound_limit, positions, size, size_limit in steps:
            for word in words:
                if word < bound_limit:
                    break
            if word % bound >= (free & mask).bit_count():
                break
            for word in words:
                bit, spares, cells = positions[word % size]
                if free & bit and word < size_limit:
                    free &= spares
                    chosen.append(cells)
                    break
        else:
            ships = zip(rules.fleet, chosen, strict=True)
            return tuple([Ship.parse(Ship("", cells).at, name) for (name, _), cells in ships])
    raise ValueError(f"The fleet of the rule set {rules.name!r} is too crowded to lay out at random.")


def _words(rng: Random) -> Iterator[int]:
    """Endless random 16-bit words, fetched in blocks since the system's generator costs a call each time."""
    return chain.from_iterable(map(_BLOCK.unpack, map(rng.randbytes, repeat(_BLOCK.size))))


@lru_cache(maxsize=16)
def _plan(rules: Rules) -> tuple[_Step, ...]:
    """One step for each ship, or none if some ship provably cannot fit."""
    by_length = _positions(rules)
    room = (rules.width + 1) * (rules.height + 1)
    steps = []
    for _, length in rules.fleet:
        positions = by_length[length]
        bound = size = len(positions)
        if not rules.ships_may_touch:
            bound = _most_positions(room, length, rules.width, rules.height)
            if length > 1:
                bound += _most_positions(room, length, rules.height, rules.width)
            room -= 2 * (length + 1)
        if not bound:
            return ()
        mask = sum(position.bit for position in positions)
        steps.append(_Step(mask, bound, _WORDS - _WORDS % bound, positions, size, _WORDS - _WORDS % size))
    return tuple(steps)


def _most_positions(room: int, length: int, width: int, height: int) -> int:
    """An upper bound on the horizontal positions left to a ship that may touch no other.

    Grow the sea and every ship by one square rightward and downward. Ships are then
    apart just when they do not overlap, and those placed leave exactly `room` squares.
    Let n free positions have their left ends in r rows and c columns, so n <= r * c.
    Growing those ends downward adds at least c squares and one row; growing the result
    rightward adds at least `length` squares to each row. All of them lie in the room,
    so n + c + length * (r + 1) <= room.
    """
    shapes = ((r, c) for r in range(height + 1) for c in range(width - length + 2))
    return max([0, *(min(r * c, room - c - length * (r + 1)) for r, c in shapes)])


def _positions(rules: Rules) -> dict[int, tuple[_Position, ...]]:
    sea = rules.sea
    by_length: dict[int, list[_Position]] = {length: [] for _, length in rules.fleet}
    runs = [cells for length in by_length for cells in sea.runs(length)]
    covering = dict.fromkeys(sea.cells, 0)
    for index, cells in enumerate(runs):
        for cell in cells:
            covering[cell] |= 1 << index
    barred = dict(covering)
    if not rules.ships_may_touch:
        for cell, bit in sea.bits.items():
            for neighbour in sea.cells_of(sea.halo(bit)):
                barred[cell] |= covering[neighbour]
    everything = (1 << len(runs)) - 1
    for index, cells in enumerate(runs):
        spares = everything
        for cell in cells:
            spares &= ~barred[cell]
        by_length[len(cells)].append(_Position(1 << index, spares, cells))
    return {length: tuple(positions) for length, positions in by_length.items()}
