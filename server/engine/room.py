"""The room that placed ships leave to the next one.

A room is a mask of the squares on which a ship may still lie. It holds each square twice, row by row
and then column by column, with a gap after each line. A position in either direction is thus a run of bits.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from salvo.server.engine.cell import Cell
from salvo.server.engine.rules import Rules
from salvo.server.engine.sea import Sea


class Position(NamedTuple):
    """`bit` is the first of its run, and `spares` the room that a ship here leaves on an empty sea."""

    bit: int
    spares: int
    cells: tuple[Cell, ...]


class Positions(NamedTuple):
    """Those of one length. From `mask & room`, `&= >>` by each of `shifts` leaves the free ones' bits."""

    each: tuple[Position, ...]
    mask: int
    shifts: tuple[int, ...]

    def free_in(self, room: int) -> list[Position]:
        room &= self.mask
        for shift in self.shifts:
            room &= room >> shift
        return [position for position in self.each if room & position.bit]


@lru_cache(maxsize=128)
def positions_of(sea: Sea, length: int, may_touch: bool) -> Positions:
    by_columns, reach = sea.height * (sea.width + 1), (0,) if may_touch else (-1, 0, 1)
    across = {cell: 1 << cell.row * (sea.width + 1) + cell.column for cell in sea.cells}
    down = {cell: 1 << by_columns + cell.column * (sea.height + 1) + cell.row for cell in sea.cells}
    both = {cell: across[cell] | down[cell] for cell in sea.cells}
    barred = {
        cell: sum(both.get(Cell(cell.row + r, cell.column + c), 0) for r in reach for c in reach)
        for cell in sea.cells
    }
    mask, each = sum(both.values()), []
    for cells in sea.runs(length):
        taken = 0
        for cell in cells:
            taken |= barred[cell]
        each.append(
            Position((across if cells[0].row == cells[-1].row else down)[cells[0]], mask & ~taken, cells)
        )
    shifts = tuple(min(1 << n, length - (1 << n)) for n in range((length - 1).bit_length()))
    return Positions(tuple(each), mask if length > 1 else sum(across.values()), shifts)


def bounds_of(rules: Rules, lengths: Sequence[int]) -> list[int]:
    """For each ship in turn, a number of free positions that no layout of those before it can exceed."""
    gap = 0 if rules.ships_may_touch else 1
    width, height = rules.width, rules.height
    squares, bounds = (width + gap) * (height + gap), []
    for length in lengths:
        shapes = [(width, height), (height, width)][: min(length, 2)]
        bounds.append(sum(_most_positions(squares, length, gap, *shape) for shape in shapes))
        squares -= (length + gap) * (1 + gap)
    return bounds


def _most_positions(squares: int, length: int, gap: int, width: int, height: int) -> int:
    """An upper bound on the horizontal positions left to a ship. `gap` is 1 if it may touch no other.

    Let n free positions have their left ends in r rows and c columns, so n <= r * c. Growing
    those ends into ships adds at least `length - 1` squares to each row, and all lie in the
    `squares` that are left. So n + (length - 1) * r <= squares.

    For a gap, grow the sea and every ship by one square rightward and downward. Ships are then
    apart just when they do not overlap. Growing the ends downward adds at least c squares and
    one row, and each row then grows by `length`. So n + c + length * (r + 1) <= squares.
    """
    shapes = ((r, c) for r in range(height + 1) for c in range(width - length + 2))
    return max([0, *(min(r * c, squares - gap * c - (length - 1 + gap) * (r + gap)) for r, c in shapes)])


def cannot_fit(rules: Rules, effort: int = 500_000) -> bool:
    """Whether a search that looks at `effort` positions, at most, proves that the fleet has no layout."""
    lengths = sorted((length for _, length in rules.fleet), reverse=True)

    def may_fit(ship: int, room: int, after: int) -> bool:
        nonlocal effort
        if ship == len(lengths) or effort < 0:
            return True
        positions = positions_of(rules.sea, lengths[ship], rules.ships_may_touch)
        effort -= len(positions.each)
        alike = lengths[ship + 1 : ship + 2] == [lengths[ship]]  # One order of such ships is enough.
        free = positions.free_in(room)
        return any(may_fit(ship + 1, room & spares, bit * alike) for bit, spares, _ in free if bit > after)

    return not (all(bounds_of(rules, lengths)) and may_fit(0, -1, 0))
