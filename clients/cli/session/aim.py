"""The squares that a person has named for their next volley. Nothing is sent until all are named."""

import re

from salvo.cli.session.followed_match import FollowedMatch
from salvo.sdk import Cell
from salvo.server.engine.cell import DASHES

_GAP, _LETTER = rf"[\s{re.escape(DASHES)}]{{0,3}}", r"[^\W\d_]"
_WORD = re.compile(rf"{_LETTER}{_GAP}\d+|\d+{_GAP}{_LETTER}|[^\s,;]+")


def squares_in(line: str) -> list[Cell]:
    """The squares of a line such as `A1 b 2, 3C`; raise ValueError for anything else in it."""
    return [Cell.parse(word) for word in _WORD.findall(line) or [line]]


class Aim:
    def __init__(self, game: FollowedMatch) -> None:
        self._game = game
        self._squares: list[Cell] = []
        self._number = game.next_shot

    @property
    def due(self) -> int:
        return self._game.shots_of(self._game.seat)

    @property
    def squares(self) -> list[Cell]:
        """They go once a volley has been fired, and the last go if sunk ships have taken their shots."""
        if self._number != self._game.next_shot:
            self._number, self._squares = self._game.next_shot, []
        del self._squares[self.due :]
        return self._squares

    @property
    def complete(self) -> bool:
        return len(self.squares) == self.due

    def add(self, cells: list[Cell]) -> None:
        """Name all of `cells`, or raise ValueError and name none."""
        sea, closed = self._game.rules.sea, self._game.match.sides[self._game.seat].closed
        named = [*self.squares, *cells]
        if len(named) > self.due:
            shots = "1 shot" if self.due == 1 else f"{self.due} shots"
            raise ValueError(f"This turn has {shots}, and that would make {len(named)}.")
        for cell in cells:
            if cell not in sea.bits:
                raise ValueError(f"{cell} is off the sea, which runs from A1 to {sea.cells[-1]}.")
            if sea.bits[cell] & closed:
                raise ValueError(f"{cell} is not open. Choose another square.")
            if named.count(cell) > 1:
                raise ValueError(f"{cell} is named twice in this volley.")
        self._squares = named

    def toggle(self, cell: Cell) -> None:
        if cell in self.squares:
            self.squares.remove(cell)
        else:
            self.add([cell])

    def undo(self) -> None:
        del self.squares[-1:]
