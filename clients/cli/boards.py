"""Seas drawn as text. Every mark has its own character, so colour only adds to it."""

from rich.text import Text

from salvo.cli.chart import Chart, Mark, fleet_chart, last_shot_at, lengths_afloat, sea_chart
from salvo.cli.text import plain
from salvo.server.engine.cell import LATIN_COLUMNS, Cell
from salvo.server.engine.match import Match
from salvo.server.engine.rules import Rules
from salvo.server.engine.ship import Fleet

_LOOKS = {
    Mark.OPEN: (".", "dim", "open"),
    Mark.SHIP: ("■", "green", "ship"),
    Mark.MISS: ("o", "blue", "miss"),
    Mark.HIT: ("X", "bold yellow", "hit"),
    Mark.SUNK: ("#", "bold red", "sunk"),
    Mark.WATER: ("~", "cyan", "water"),
}
_LEFT_WIDTH = 40


def draw_fleet(rules: Rules, fleet: Fleet) -> Text:
    return Text("\n").join(_grid(rules, fleet_chart(rules, fleet), None))


def draw_seas(match: Match, viewer: int | None) -> Text:
    """Both seas side by side: the viewer's on the left, or seat 0's for a spectator."""
    near = viewer or 0
    lines = []
    for left, right in zip(_sea(match, near, viewer), _sea(match, 1 - near, viewer), strict=True):
        lines.append(left + " " * max(1, _LEFT_WIDTH - left.cell_len) + right)
    return Text("\n").join([*lines, _legend(match.terms.rules)])


def _sea(match: Match, seat: int, viewer: int | None) -> list[Text]:
    title = "Your sea" if seat == viewer else f"{plain(match.terms.players[seat])}'s sea"
    afloat = " ".join(map(str, lengths_afloat(match, seat))) or "none"
    grid = _grid(match.terms.rules, sea_chart(match, seat), last_shot_at(match, seat))
    return [Text.assemble("   ", (title, "bold")), *grid, Text(f"   afloat: {afloat}")]


def _grid(rules: Rules, chart: Chart, last: Cell | None) -> list[Text]:
    lines = [Text("   " + " ".join(LATIN_COLUMNS[: rules.width]))]
    for row in range(rules.height):
        line = Text(f"{row + 1:2}")
        gaps = {last.column: "[", last.column + 1: "]"} if last and last.row == row else {}
        for column in range(rules.width):
            character, style, _ = _LOOKS[chart[Cell(row, column)]]
            line.append(gaps.get(column, " ")).append(character, style)
        lines.append(line.append(gaps.get(rules.width, "")))
    return lines


def _legend(rules: Rules) -> Text:
    line = Text("   ")
    for mark, (character, style, meaning) in _LOOKS.items():
        if mark is not Mark.OPEN and (mark is not Mark.WATER or rules.mark_water):
            line.append(character, style).append(f" {meaning}  ")
    return line.append("[ ] last shot")
