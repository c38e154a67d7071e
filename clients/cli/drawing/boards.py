"""Seas drawn as text, for every command that shows one.

Every mark has its own character, so colour only adds to it. Roomy squares are tiles with a
background of their own, so they read the same on a light terminal and on a dark one.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from rich.text import Text

from salvo.cli.drawing.appearance import COMPACT, PLAIN_APPEARANCE, Appearance
from salvo.cli.drawing.square_marks import (
    Mark,
    fleet_marks,
    last_turn_at,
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
Squares = Mapping[Cell, Mark | float]
"""Each square's mark, or the chance of a ship there. A chance needs a tile four characters wide."""


class Window(NamedTuple):
    """The part of a sea that is drawn."""

    rows: range
    columns: range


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
    Mark.AIMED: _Paint("*", "*", "bold green", "bold #1c1c1c on #6fdc8c", "aimed"),
}
_CHEQUER = "#5f87af on #1b5082"
_HEAT = (
    "#8fb0cc on #143450",
    "#d7ebff on #1b4f72",
    "#ffffff on #1c6b80",
    "#ffffff on #1f8577",
    "#10161f on #4fae6d",
    "#10161f on #9ccb55",
    "bold #10161f on #e8e64a",
)
_CURSOR = "bold reverse #ffd75f on #1c1c1c"
_CERTAIN = 1 - 1e-6
_NO_FRAME = (" ", " ")
_LEFT_WIDTH = 40


def draw_fleet(rules: Rules, fleet: Fleet, appearance: Appearance = PLAIN_APPEARANCE) -> Text:
    return draw_sea(rules, fleet_marks(rules, fleet), appearance)


def draw_seas(
    match: Match, viewer: int | None, appearance: Appearance = PLAIN_APPEARANCE, *, stacked: bool = False
) -> Text:
    """Both seas, side by side unless `stacked`: the viewer's first, or seat 0's for a spectator."""
    near, rules = viewer or 0, match.terms.rules
    width = max(_LEFT_WIDTH, MARGIN + appearance.tile[0] * rules.width + 2)
    sides = []
    for seat in (near, 1 - near):
        title = "Your sea" if seat == viewer else f"{one_line(match.terms.players[seat])}'s sea"
        afloat = list_lengths(lengths_afloat(match, seat), width - len("   afloat:  ")) or "none"
        grid = draw_sea(rules, sea_marks(match, seat), appearance, last_turn_at(match, seat)).split()
        sides.append([Text.assemble("   ", (title, "bold")), *grid, Text(f"   afloat: {afloat}")])
    if stacked:
        lines = [*sides[0], Text(), *sides[1]]
    else:
        lines = [
            left + " " * max(1, width - left.cell_len) + right for left, right in zip(*sides, strict=True)
        ]
    return Text("\n").join([*lines, Text("   ") + draw_legend(rules, appearance)])


def list_lengths(lengths: list[int], room: int) -> str:
    """Ships by their lengths, as `3 2 2`, or as `1x3 2x2` if that takes more than `room` characters."""
    each = " ".join(map(str, lengths))
    counted = " ".join(f"{count}x{length}" for length, count in Counter(lengths).items())
    return each if len(each) <= max(room, len(counted)) else counted


def draw_sea(
    rules: Rules,
    marks: Squares,
    appearance: Appearance,
    last: Sequence[Cell] = (),
    cursor: Cell | None = None,
    window: Window | None = None,
) -> Text:
    """One sea under its column letters, with [ ] round the `last` turn's shots and > < round the `cursor`."""
    width, height = appearance.tile
    rows, columns = window or Window(range(rules.height), range(rules.width))
    compact = appearance.tile == COMPACT
    letters = "".join(
        appearance.columns[column].rjust(1 if compact else width // 2 + 1).ljust(width) for column in columns
    )
    lines = [Text(" " * MARGIN + (letters.rstrip() if compact else letters))]
    frames = ({cursor: (">", "<")} if cursor else {}) | dict.fromkeys(last, ("[", "]"))
    hottest = max((mark for mark in marks.values() if not isinstance(mark, Mark)), default=1)
    for row in rows:
        cells = [Cell(row, column) for column in columns]
        if compact:
            lines.append(_compact_row(cells, marks, appearance, frames, cursor))
            continue
        for level in range(height):
            middle = level == (height - 1) // 2
            line = Text(f"{row + 1:2} " if middle else " " * MARGIN)
            for cell in cells:
                paint = _paint(marks[cell], hottest)
                style = _CHEQUER if marks[cell] is Mark.OPEN and sum(cell) % 2 else paint.tile
                left, right = frames.get(cell, _NO_FRAME) if middle else _NO_FRAME
                edge = _CURSOR if cell == cursor else style
                inside = len(paint.ascii)
                line.append(left.rjust((width - inside + 1) // 2), edge)
                marked = middle and marks[cell] is not Mark.OPEN
                line.append(
                    _character(paint, appearance) if middle else " " * inside, style if marked else edge
                )
                line.append(right.ljust((width - inside) // 2), edge)
            lines.append(line)
    return Text("\n").join(lines)


def square_at(window: Window, appearance: Appearance, x: int, y: int) -> Cell | None:
    """The square that `draw_sea` puts at this character, counted from its top left corner."""
    row = window.rows.start + (y - 1) // appearance.tile[1]
    column = window.columns.start + (x - MARGIN) // appearance.tile[0]
    return Cell(row, column) if row in window.rows and column in window.columns else None


def draw_legend(rules: Rules, appearance: Appearance, *more: Mark) -> Text:
    marks = [Mark.SHIP, Mark.MISS, Mark.HIT, Mark.SUNK, *[Mark.WATER] * rules.mark_water, *more]
    return draw_key(marks, appearance).append(f"  [ ] last {'shot' if rules.shots == 1 else 'volley'}")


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
    cells: list[Cell],
    marks: Squares,
    appearance: Appearance,
    frames: dict[Cell, tuple[str, str]],
    cursor: Cell | None,
) -> Text:
    """Neighbours share a gap, so shots that lie side by side share a frame."""
    line, closing = Text(f"{cells[0].row + 1:2}"), ""
    for cell in cells:
        paint = _paint(marks[cell])
        opening, next_closing = frames.get(cell, ("", ""))
        gap = " " if (closing, opening) == ("]", "[") else "<" if closing == "<" else opening or closing
        line.append(gap or " ").append(
            _character(paint, appearance), _CURSOR if cell == cursor else paint.ink
        )
        closing = next_closing
    return line.append(closing)


def _paint(mark: Mark | float, hottest: float = 1) -> _Paint:
    if isinstance(mark, Mark):
        return _PAINTS[mark]
    figure = "!!" if mark >= _CERTAIN else f"{min(99, max(1, round(100 * mark))):2}" if mark else " ."
    shade = _HEAT[int(mark / hottest * (len(_HEAT) - 1) + 0.25) if mark else 0]
    return _Paint(figure, figure, shade, shade, "chance")


def _character(paint: _Paint, appearance: Appearance) -> str:
    return paint.ascii if appearance.ascii else paint.character
