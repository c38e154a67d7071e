"""A ship: a name and a straight run of squares, top or left end first."""

import re
from functools import lru_cache
from typing import NamedTuple

from salvo.server.engine.cell import Cell


class Ship(NamedTuple):
    """A placed ship. `name` is empty until a fleet's check has given it one."""

    name: str
    cells: tuple[Cell, ...]

    @property
    def straight(self) -> bool:
        """Whether the squares are one unbroken run, as they are in every legal fleet."""
        if not self.cells:
            return False
        (top, left), steps = self.cells[0], range(len(self.cells))
        across, down = [(top, left + step) for step in steps], [(top + step, left) for step in steps]
        return list(self.cells) in (across, down)

    @property
    def at(self) -> str:
        """The ends as records write them: `A1-A5`, or `J10` for one square. A bent ship lists its squares."""
        return _at(self.cells)

    def __str__(self) -> str:
        return f"{self.name} {self.at}".lstrip()

    @staticmethod
    def between(one_end: Cell, other_end: Cell, name: str = "") -> "Ship":
        """The ship with these ends, in either order; raise ValueError unless they are in line."""
        (top, left), (bottom, right) = sorted((one_end, other_end))
        if top != bottom and left != right:
            raise ValueError(f"{one_end}-{other_end} is not a straight run along a row or a column.")
        rows, columns = range(top, bottom + 1), range(left, right + 1)
        return Ship(name, tuple(Cell(row, column) for row in rows for column in columns))

    @staticmethod
    def parse(at: str, name: str = "") -> "Ship":
        """Read `A1-A5` or `J10`, with squares in any written form; raise ValueError otherwise."""
        if len(at) > 32 or len(name) > 32:
            raise ValueError("A ship's name and its ends are at most 32 characters each.")
        return _parse(at, name.strip().lower())


Fleet = tuple[Ship, ...]


@lru_cache(maxsize=2048)
def _at(cells: tuple[Cell, ...]) -> str:
    if len(cells) > 1 and Ship("", cells).straight:
        return f"{cells[0]}-{cells[-1]}"
    return "+".join(map(str, cells))


@lru_cache(maxsize=8192)  # Live matches share ships instead of each holding its own copies.
def _parse(at: str, name: str) -> Ship:
    return Ship.between(*ends_of(at), name)


def ends_of(at: str) -> tuple[Cell, Cell]:
    """The two squares that `at` names, in line or not; raise ValueError if it names no such."""
    parts = re.findall(r"[^\W\d_]+|[0-9]+", at) if len(at) <= 32 else []
    if len(parts) not in (2, 4):
        raise ValueError(f"{at[:32]!r} is not a ship. Write its ends, like A1-A4, or one square, like J10.")
    return Cell.parse(" ".join(parts[:2])), Cell.parse(" ".join(parts[-2:]))
