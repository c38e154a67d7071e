"""Counting the layouts of many ships, in one sweep over the squares that can still hold one.

At each square a ship starts or none does. All that matters of the squares behind is which squares ahead
their ships block, the *front*, and how many ships of each kind they hold, the *tally*. Ways that agree in
both are counted together. A sweep back then says how many whole layouts each choice is part of.
"""

from collections import Counter
from itertools import pairwise
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from salvo._analysis.boxes import Floats
from salvo._analysis.odds.knowledge import Knowledge, squares_of
from salvo.server.engine.rules import ShipClass

_MOST_STEPS = 12_000_000
"""A step carries one tally over one move."""
_STEPS_FOR_A_MOVE = 8
_FRONT_BITS = 63


class _Choices(NamedTuple):
    """Every candidate, and last the choice of no ship. Bit 0 of a mask is the square where a ship starts."""

    kinds: NDArray[np.intp]
    starts: NDArray[np.intp]
    hulls: NDArray[np.int64]
    blocks: NDArray[np.int64]
    hits: NDArray[np.bool_]
    """For each square of the sweep, whether a ship must cover it."""


class _Moves(NamedTuple):
    """The moves at one square: each leads from one of `fronts` fronts, by a choice, to one of the next."""

    fronts: int
    sources: NDArray[np.intp]
    choices: NDArray[np.intp]
    targets: NDArray[np.intp]


def count_by_sweep(knowledge: Knowledge, effort: float) -> dict[ShipClass, Floats] | None:
    """How many layouts have a ship of each kind on each position; None if that takes too long to count."""
    fleet = Counter(knowledge.afloat)
    candidates = {ship: knowledge.candidates(ship) for ship in fleet}
    tallies = prod(count + 1 for count in fleet.values())
    choices = _choices(knowledge, candidates)
    sweep = choices and _sweep(choices, int(_MOST_STEPS * effort) // (tallies + _STEPS_FOR_A_MOVE))
    if choices is None or sweep is None:
        return None
    uses = _uses(sweep, _tallies_after(list(fleet.values()))[choices.kinds])
    counts = {ship: np.zeros(len(squares_of(knowledge.rules.sea, ship.length))) for ship in fleet}
    for kind, ship in enumerate(fleet):
        counts[ship][candidates[ship]] = uses[choices.kinds == kind]
    return counts


def _choices(knowledge: Knowledge, candidates: dict[ShipClass, NDArray[np.intp]]) -> _Choices | None:
    """None if a ship reaches further ahead than a front has bits."""
    sea = knowledge.rules.sea
    ships = [squares_of(sea, ship.length)[at] for ship, at in candidates.items()]
    hits = np.array([row * sea.width + column for row, column in sea.cells_of(knowledge.hits)], np.intp)
    squares = np.unique(np.concatenate([hits, *(each.ravel() for each in ships)]))
    first, last = (np.concatenate([each[:, end] for each in ships])[:, None] for end in (0, -1))
    starts = squares.searchsorted(first)
    margin = 0 if knowledge.rules.ships_may_touch else 1
    if (squares.searchsorted(last + margin * (sea.width + 1), "right") - starts > _FRONT_BITS).any():
        return None
    bits = np.arange(min(_FRONT_BITS, len(squares)))
    rows, columns = np.divmod(np.append(squares, np.full(len(bits), 2 * len(sea.cells))), sea.width)
    rows, columns = rows[starts + bits], columns[starts + bits]

    def within(reach: int) -> NDArray[np.int64]:
        beside = (first % sea.width - reach <= columns) & (columns <= last % sea.width + reach)
        return np.append((beside & (rows <= last // sea.width + reach)) @ (1 << bits), 0)

    kinds = np.arange(len(ships) + 1).repeat([*map(len, ships), 1])
    return _Choices(kinds, starts.ravel(), within(0), within(margin), np.isin(squares, hits))


def _sweep(choices: _Choices, most_moves: int) -> list[_Moves] | None:
    fronts, sweep = np.zeros(1, np.int64), []
    for square, hit in enumerate(choices.hits):
        here = np.append(np.flatnonzero(choices.starts == square), len(choices.starts))
        allowed = (fronts[:, None] & choices.hulls[here]) == 0
        if hit:  # No candidate lies beside a hit where ships may not touch, so a blocked hit is covered.
            allowed[:, -1] = fronts & 1
        sources, picks = allowed.nonzero()
        most_moves -= max(len(sources), len(here))
        if most_moves < 0:
            return None
        chosen = here[picks]
        following, targets = np.unique((fronts[sources] | choices.blocks[chosen]) >> 1, return_inverse=True)
        sweep.append(_Moves(len(fronts), sources, chosen, targets))
        fronts = following
    return sweep


def _tallies_after(fleet: list[int]) -> NDArray[np.intp]:
    """For each kind, and then for no ship, the tally that follows each tally.

    Tally 0 is no ships. The last stands for too many of some kind, and the one before it is the whole fleet.
    """
    too_many = prod(count + 1 for count in fleet)
    tallies, unit, after = np.arange(too_many + 1), 1, []
    for count in fleet:
        room = (tallies // unit % (count + 1) < count) & (tallies < too_many)
        after.append(np.where(room, tallies + unit, too_many))
        unit *= count + 1
    return np.array([*after, tallies])


def _uses(sweep: list[_Moves], after: NDArray[np.intp]) -> Floats:
    """For each choice, the number of whole layouts that make it."""
    tallies = after.shape[1]

    def gathered(slots: NDArray[np.intp], ways: Floats, fronts: int) -> Floats:
        return np.bincount(slots.ravel(), ways.ravel(), fronts * tallies).astype(float, copy=False)

    def reached(moves: _Moves) -> NDArray[np.intp]:
        slots = after.take(moves.choices, axis=0)
        slots += moves.targets[:, None] * tallies
        return slots

    ways_to = [np.eye(1, tallies)]
    for moves, following in pairwise(sweep):
        ways = gathered(reached(moves), ways_to[-1][moves.sources], following.fronts)
        ways_to.append(ways.reshape(-1, tallies))
    ways_on, uses = np.eye(1, tallies, tallies - 2).ravel(), np.zeros(len(after))
    for moves in reversed(sweep):
        onward = ways_on.take(reached(moves))
        layouts = np.einsum("mt,mt->m", ways_to.pop()[moves.sources], onward)
        uses += np.bincount(moves.choices, layouts, len(uses))
        ways_on = gathered(moves.sources[:, None] * tallies + np.arange(tallies), onward, moves.fronts)
    return uses
