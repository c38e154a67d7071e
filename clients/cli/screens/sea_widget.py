"""A sea on the screen, which says what square the mouse is on. One that is too large scrolls."""

from collections.abc import Sequence

from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from salvo.cli.drawing.appearance import COMPACT, PLAIN_APPEARANCE, ROOMY, Appearance
from salvo.cli.drawing.boards import MARGIN, Squares, Window, draw_sea, square_at
from salvo.sdk import Cell, Rules

# A character is about twice as tall as it is wide, and a mark needs a middle column.
_TILES = ((7, 3), (5, 2), ROOMY)
_OTHER_ROWS = 14


def fitted(appearance: Appearance, rules: Rules, screen: Size) -> Appearance:
    """`appearance` with the largest squares that let two seas stand side by side."""
    for width, height in _TILES:
        tall_enough = height == 1 or height * rules.height + _OTHER_ROWS <= screen.height
        if tall_enough and 2 * (MARGIN + width * rules.width + 2) <= screen.width:
            return appearance._replace(tile=(width, height))
    return appearance._replace(tile=COMPACT)


class SeaWidget(Widget):
    class Pointed(Message):
        """The mouse is over `cell`, with `button` down or with none (0)."""

        def __init__(self, cell: Cell, button: int) -> None:
            super().__init__()
            self.cell, self.button = cell, button

    class Pressed(Pointed):
        """`button` has just gone down."""

    def __init__(self, rules: Rules, *, id: str, takes_mouse: bool = True) -> None:
        super().__init__(id=id)
        self.appearance = PLAIN_APPEARANCE
        self._rules, self._takes_mouse = rules, takes_mouse
        self.window = Window(range(rules.height), range(rules.width))
        self._followed: Sequence[Cell] = ()
        self._picture: tuple[Squares, Appearance, Sequence[Cell], Cell | None] | None = None
        self._drawn: object = None
        self._lines: list[Strip] = []

    def fit(self, rows: int, columns: int) -> None:
        """Show at most this many rows and columns."""
        rows, columns = max(1, min(rows, self._rules.height)), max(1, min(columns, self._rules.width))
        if (rows, columns) != (len(self.window.rows), len(self.window.columns)):
            self.window, followed, self._followed = Window(range(rows), range(columns)), self._followed, ()
            self.follow(followed)

    def follow(self, cells: Sequence[Cell]) -> None:
        """If `cells` are new, scroll no further than it takes to show them, or at least the last."""
        if cells != self._followed:
            self._followed = cells
            for cell in cells:
                self._slide(_beyond(self.window.rows, cell.row), _beyond(self.window.columns, cell.column))

    def extent(self) -> str:
        """A sentence to add to a hint, if part of the sea is out of sight."""
        whole = len(self.window.rows) * len(self.window.columns) == len(self._rules.sea.cells)
        return "" if whole else f" The sea scrolls to {self.appearance.lettered(self._rules.sea.cells[-1])}."

    def draw(
        self,
        marks: Squares,
        appearance: Appearance,
        last: Sequence[Cell] = (),
        cursor: Cell | None = None,
    ) -> None:
        self._picture, self.appearance = (marks, appearance, last, cursor), appearance
        if (self._picture, self.window) == self._drawn:
            return
        self._drawn = self._picture, self.window
        lines = draw_sea(self._rules, marks, appearance, last, cursor, self.window).split()
        self._lines = [Strip(line.render(self.app.console)) for line in lines]
        self.styles.height = len(lines)
        self.styles.width = MARGIN + appearance.tile[0] * len(self.window.columns)
        self.refresh()

    def _slide(self, down: int, across: int) -> None:
        rows, columns = self.window
        self.window = Window(_slid(rows, down, self._rules.height), _slid(columns, across, self._rules.width))

    def on_mouse_scroll_down(self, event: events.MouseEvent) -> None:
        self._wheel(event, 1)

    def on_mouse_scroll_up(self, event: events.MouseEvent) -> None:
        self._wheel(event, -1)

    def _wheel(self, event: events.MouseEvent, step: int) -> None:
        self._slide(*((0, step) if event.shift or event.ctrl else (step, 0)))
        if self._picture:
            self.draw(*self._picture)

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else Strip([])
        return line.adjust_cell_length(self.size.width).apply_style(self.rich_style)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._report(self.Pressed, event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        self._report(self.Pointed, event)

    def _report(self, kind: type[Pointed], event: events.MouseEvent) -> None:
        if self._takes_mouse and (cell := square_at(self.window, self.appearance, event.x, event.y)):
            self.post_message(kind(cell, event.button))


def _beyond(span: range, at: int) -> int:
    return min(0, at - span.start) + max(0, at - span[-1])


def _slid(span: range, step: int, limit: int) -> range:
    start = max(0, min(span.start + step, limit - len(span)))
    return range(start, start + len(span))
