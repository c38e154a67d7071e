"""Random layouts: every legal layout is exactly as likely as every other.

Ships go down longest first, each on a position drawn evenly from the `free`
ones left to it. That alone favours layouts that leave little room, so each
step goes ahead only with probability `free / bound`, and otherwise the whole
fleet starts again. `bound` is fixed for the step and never below `free`.
A position is thus taken with probability `1 / bound`, and an attempt ends in
any given layout with the same probability: one over the product of the bounds.

The count of all positions is always a bound, but with it a ten-ship fleet needs
about 3,900 attempts. `bounds_of` proves lower ones, which need about 85.

Work is counted in random words and never timed, so all machines refuse the same fleets.
"""

import struct
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, repeat
from math import prod
from random import Random
from typing import NamedTuple

from salvo.server.engine.cell import Cell
from salvo.server.engine.room import Position, bounds_of, cannot_fit, positions_of
from salvo.server.engine.rules import Rules
from salvo.server.engine.ship import Fleet, Ship

_WORDS = 1 << 16
_BLOCK = struct.Struct("<256H")
_BLOCKS_FOR_A_LAYOUT = 256
_TRIAL_LAYOUTS = 10
_MAX_BLOCKS = 200 * _BLOCKS_FOR_A_LAYOUT  # Rules that pass the trial never come near this.


class _Step(NamedTuple):
    """Words from a `_limit` upward are thrown away, as they would make low remainders likelier."""

    mask: int
    shifts: tuple[int, ...]
    bound: int
    bound_limit: int
    positions: tuple[Position, ...]
    size: int
    size_limit: int


class _Plan(NamedTuple):
    """`places` says which step lays each ship of the fleet."""

    steps: tuple[_Step, ...]
    places: tuple[int, ...]


def random_fleet(rules: Rules, rng: Random) -> Fleet:
    """A uniform legal layout, as `legal_fleet` would return it. The rules should have passed `check_room`."""
    steps, places = _plan(rules)
    chosen = _draw(steps, _words(rules, rng, _MAX_BLOCKS))
    ships = zip(rules.fleet, places, strict=True)
    return tuple([Ship.parse(Ship("", chosen[place]).at, name) for (name, _), place in ships])


def check_room(rules: Rules) -> None:
    """Raise ValueError if the fleet cannot be placed, or not drawn quickly. It can take most of a second."""
    steps, words = _plan(rules).steps, _words(rules, Random(0), _TRIAL_LAYOUTS * _BLOCKS_FOR_A_LAYOUT)
    for _ in range(_TRIAL_LAYOUTS):
        _draw(steps, words)


def _draw(steps: tuple[_Step, ...], words: Iterator[int]) -> list[tuple[Cell, ...]]:
    while True:
        room, chosen = -1, []
        for mask, shifts, bound, bound_limit, positions, size, size_limit in steps:
            free = room & mask  # `Positions.free_in`, without its call and its list.
            for shift in shifts:
                free &= free >> shift
            for word in words:
                if word < bound_limit:
                    break
            if word % bound >= free.bit_count():
                break
            for word in words:
                bit, spares, cells = positions[word % size]
                if free & bit and word < size_limit:
                    room &= spares
                    chosen.append(cells)
                    break
        else:
            return chosen


def _words(rules: Rules, rng: Random, blocks: int) -> Iterator[int]:
    """Random 16-bit words, fetched in blocks since the system's generator costs a call each time."""

    def fetched() -> Iterator[tuple[int, ...]]:
        yield from map(_BLOCK.unpack, map(rng.randbytes, repeat(_BLOCK.size, blocks)))
        raise _no_room(rules)

    return chain.from_iterable(fetched())


def _no_room(rules: Rules) -> ValueError:
    sea = f"a sea of {rules.width} by {rules.height}"
    cause = f"is too crowded on {sea} for a uniform layout to be drawn quickly"
    if cannot_fit(rules):
        cause = f"cannot be placed on {sea}"
    touch = "" if rules.ships_may_touch else " let ships touch,"
    return ValueError(f"The fleet {cause}. Enlarge the sea,{touch} or take ships away.")


@lru_cache(maxsize=32)
def _plan(rules: Rules) -> _Plan:
    order = sorted(range(len(rules.fleet)), key=lambda ship: -rules.fleet[ship].length)
    lengths = [rules.fleet[ship].length for ship in order]
    bounds = bounds_of(rules, lengths)
    if not all(bounds):
        raise _no_room(rules)
    positions = [positions_of(rules.sea, length, rules.ships_may_touch) for length in lengths]
    sizes = [len(each) for each, _, _ in positions]
    # Other bounds would save little here, and would change the layouts that seeds give under `classic`.
    if rules.ships_may_touch and prod(sizes) < 2 * prod(bounds):
        bounds = sizes
    steps = (
        _Step(mask, shifts, bound, _WORDS - _WORDS % bound, each, size, _WORDS - _WORDS % size)
        for (each, mask, shifts), bound, size in zip(positions, bounds, sizes, strict=True)
    )
    return _Plan(tuple(steps), tuple(map(order.index, range(len(order)))))
