"""Both seas, drawn as large as the terminal has room for at this moment."""

from textwrap import fill

from rich.console import Console
from rich.text import Text

from salvo.cli.drawing.appearance import COMPACT, Appearance
from salvo.cli.drawing.boards import MARGIN, draw_seas
from salvo.server.engine.match import Match

_COMMON_WIDTH = 80


def fitted_seas(terminal: Console, match: Match, appearance: Appearance, rows: int | None = None) -> Text:
    """In `appearance` if they fit, else compact, else a request for room. A pipe always gets them compact."""
    if not terminal.is_terminal:
        return draw_seas(match, None, appearance._replace(tile=COMPACT))
    layouts = [(appearance.tile, False), (COMPACT, False)]
    if too_wide_for_two(terminal, match):
        layouts.append((COMPACT, True))
    for tile, stacked in layouts:
        lines = draw_seas(match, None, appearance._replace(tile=tile), stacked=stacked).split()
        _names, *rest = lines
        if max(line.cell_len for line in rest) <= terminal.width and len(lines) <= (rows or len(lines)):
            lines[0].truncate(terminal.width)
            return Text("\n").join(lines)
    lines = draw_seas(match, None, appearance._replace(tile=COMPACT)).split()
    width = max(_width_of_two(match), *(line.cell_len for line in list(lines)[1:]))
    height = len(lines) + (terminal.height - rows if rows else 0)
    return Text(fill(f"Make the terminal larger, {width}x{height}, to see the seas.", terminal.width))


def too_wide_for_two(terminal: Console, match: Match) -> bool:
    """Whether two compact seas are wider than both this terminal and a common one."""
    return terminal.is_terminal and _width_of_two(match) > max(terminal.width, _COMMON_WIDTH)


def _width_of_two(match: Match) -> int:
    return 2 * (MARGIN + COMPACT[0] * match.terms.rules.width) + 2
