"""Seas drawn as text, for every command that shows one.

Every mark has its own character, so colour only adds to it. Roomy squares are tiles with a
background of their own, so they read the same on a light terminal and on a dark one.
"""

from collections.abc import Iterable
from typing import NamedTuple

from rich.text import Text

from salvo.cli.drawing.appearance import COMPACT, PLAIN_APPEARANCE, Appearance
from salvo.cli.drawing.square_marks import (
    Mark,
    SquareMarks,
    fleet_marks,
    last_shot_at,
    lengths_afloat,
    sea_marks,
)
from salvo.cli.text import one_line
from salvo.server.engine.cell import Cell
from salvo.server.engine.match import Match
from salvo.server.engine.rules import Rules
from salvo.server.engine.ship import Fleet

MARGIN = 3
"""The width of the row numbers."""


class _Paint(NamedTuple):
    character: str
    ascii: str
    ink: str
    tile: str
    meaning: str


_PAINTS = {
    Mark.OPEN: _Paint(".", ".", "dim", "#5f87af on #164470", "open"),
    Mark.SHIP: _Paint("■", "@", "green", "#3a4654 on #b4bfca", "ship"),
    Mark.MISS: _Paint("o", "o", "blue", "bold #d7ebff on #0c2440", "miss"),
    Mark.HIT: _Paint("X", "X", "bold yellow", "bold #1c1c1c on #ff9f43", "hit"),
    Mark.SUNK: _Paint("#", "#", "bold red", "bold #ffffff on #b3302f", "sunk"),
    Mark.WATER: _Paint("~", "~", "cyan", "#5fafd7 on #0c2440", "water"),
    Mark.HELD: _Paint("+", "+", "bold green", "bold #1c1c1c on #6fdc8c", "in hand"),
    Mark.FAULT: _Paint("!", "!", "bold red", "bold #ffffff on #e5484d", "illegal"),
}
_CHEQUER = "#5f87af on #1b5082"
_CURSOR = "bold reverse #ffd75f on #1c1c1c"
_NO_FRAME = (" ", " ")
_LEFT_WIDTH = 40


def draw_fleet(rules: Rules, fleet: Fleet, appearance: Appearance = PLAIN_APPEARANCE) -> Text:
    return draw_sea(rules, fleet_marks(rules, fleet), appearance)


def draw_seas(match: Match, viewer: int | None, appearance: Appearance = PLAIN_APPEARANCE) -> Text:
    """Both seas side by side: the viewer's on the left, or seat 0's for a spectator."""
    near, rules = viewer or 0, match.terms.rules
    sides, lines = [], []
    for seat in (near, 1 - near):
        title = "Your sea" if seat == viewer else f"{one_line(match.terms.players[seat])}'s sea"
        afloat = " ".join(map(str, lengths_afloat(match, seat))) or "none"
        grid = draw_sea(rules, sea_marks(match, seat), appearance, last_shot_at(match, seat)).split()
        sides.append([Text.assemble("   ", (title, "bold")), *grid, Text(f"   afloat: {afloat}")])
    for left, right in zip(*sides, strict=True):
        lines.append(left + " " * max(1, _LEFT_WIDTH - left.cell_len) + right)
    return Text("\n").join([*lines, Text("   ") + draw_legend(rules, appearance)])


def draw_sea(
    rules: Rules,
    marks: SquareMarks,
    appearance: Appearance,
    last: Cell | None = None,
    cursor: Cell | None = None,
) -> Text:
    """One sea under its column letters, with [ ] round the `last` shot and > < round the `cursor`."""
    width, height = appearance.tile
    compact = appearance.tile == COMPACT
    letters = "".join(f"{letter:^{width}}" for letter in appearance.columns[: rules.width])
    lines = [Text(" " * MARGIN + (letters.rstrip() if compact else letters))]
    frames = {cell: frame for cell, frame in ((cursor, (">", "<")), (last, ("[", "]"))) if cell}
    for row in range(rules.height):
        cells = [Cell(row, column) for column in range(rules.width)]
        if compact:
            lines.append(_compact_row(cells, marks, appearance, frames))
            continue
        for level in range(height):
            middle = level == (height - 1) // 2
            line = Text(f"{row + 1:2} " if middle else " " * MARGIN)
            for cell in cells:
                paint = _PAINTS[marks[cell]]
                style = _CHEQUER if marks[cell] is Mark.OPEN and sum(cell) % 2 else paint.tile
                left, right = frames.get(cell, _NO_FRAME) if middle else _NO_FRAME
                edge = _CURSOR if cell == cursor else style
                line.append(left.rjust(width // 2), edge)
                marked = middle and marks[cell] is not Mark.OPEN
                line.append(_character(paint, appearance) if middle else " ", style if marked else edge)
                line.append(right.ljust(width // 2), edge)
            lines.append(line)
    return Text("\n").join(lines)


def square_at(rules: Rules, appearance: Appearance, x: int, y: int) -> Cell | None:
    """The square that `draw_sea` puts at this character, counted from its top left corner."""
    cell = Cell((y - 1) // appearance.tile[1], (x - MARGIN) // appearance.tile[0])
    return cell if cell in rules.sea.bits else None


def draw_legend(rules: Rules, appearance: Appearance) -> Text:
    marks = [Mark.SHIP, Mark.MISS, Mark.HIT, Mark.SUNK, *[Mark.WATER] * rules.mark_water]
    return draw_key(marks, appearance).append("  [ ] last shot")


def draw_key(marks: Iterable[Mark], appearance: Appearance) -> Text:
    entries = []
    for paint in map(_PAINTS.__getitem__, marks):
        character = _character(paint, appearance)
        sample = (character, paint.ink) if appearance.tile == COMPACT else (f" {character} ", paint.tile)
        entries.append(Text.assemble(sample, f" {paint.meaning}"))
    return Text("  ").join(entries)


def draw_hull(length: int, mark: Mark, appearance: Appearance) -> Text:
    """A small ship, for a list of them."""
    return Text.assemble((_character(_PAINTS[mark], appearance) * length, _PAINTS[mark].ink))


def _compact_row(
    cells: list[Cell], marks: SquareMarks, appearance: Appearance, frames: dict[Cell, tuple[str, str]]
) -> Text:
    line = Text(f"{cells[0].row + 1:2}")
    gaps: dict[int, str] = {}
    for cell, (left, right) in frames.items():
        if cell in cells:
            gaps |= {cell.column: left, cell.column + 1: right}
    for cell in cells:
        paint = _PAINTS[marks[cell]]
        line.append(gaps.get(cell.column, " ")).append(_character(paint, appearance), paint.ink)
    return line.append(gaps.get(len(cells), ""))


def _character(paint: _Paint, appearance: Appearance) -> str:
    return paint.ascii if appearance.ascii else paint.character
