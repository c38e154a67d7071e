"""Sets of squares as integer bit masks.

Bit `row * width + column` stands for a square. No operation here carries a
bit from the end of one row to the start of the next.
"""

from collections.abc import Iterable
from functools import cache

from salvo.server.engine.cell import Cell


class Sea:
    """The geometry of one sea size. Get one from `sea_of`, which shares them."""

    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self.cells = tuple(Cell(row, column) for row in range(height) for column in range(width))
        self.bits = {cell: 1 << index for index, cell in enumerate(self.cells)}
        self.everything = (1 << len(self.cells)) - 1
        self._not_left = self.mask(cell for cell in self.cells if cell.column > 0)
        self._not_right = self.mask(cell for cell in self.cells if cell.column < width - 1)

    def __reduce__(self) -> tuple[object, ...]:
        return sea_of, (self.width, self.height)

    def mask(self, cells: Iterable[Cell]) -> int:
        """The mask of those `cells` that lie on the sea."""
        mask = 0
        for cell in cells:
            mask |= self.bits.get(cell, 0)
        return mask

    def cells_of(self, mask: int) -> tuple[Cell, ...]:
        """The squares of `mask` in reading order."""
        digits = bin(mask)[:1:-1]
        return tuple([cell for cell, digit in zip(self.cells, digits, strict=False) if digit == "1"])

    def runs(self, length: int) -> list[tuple[Cell, ...]]:
        """Every position of a ship of this length, once each."""
        lines = [self.cells[start : start + self.width] for start in range(0, len(self.cells), self.width)]
        if length > 1:
            lines += [self.cells[column :: self.width] for column in range(self.width)]
        return [line[start : start + length] for line in lines for start in range(len(line) - length + 1)]

    def halo(self, mask: int) -> int:
        """`mask` and every square that touches it, at a side or a corner."""
        wide = mask | (mask & self._not_right) << 1 | (mask & self._not_left) >> 1
        return (wide | wide << self.width | wide >> self.width) & self.everything


@cache
def sea_of(width: int, height: int) -> Sea:
    return Sea(width, height)
