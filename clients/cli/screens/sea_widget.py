"""A sea on the screen, which says what square the mouse is on."""

from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from salvo.cli.drawing.appearance import COMPACT, PLAIN_APPEARANCE, ROOMY, Appearance
from salvo.cli.drawing.boards import MARGIN, draw_sea, square_at
from salvo.cli.drawing.square_marks import SquareMarks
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
        self._drawn: object = None
        self._lines: list[Strip] = []

    def draw(
        self, marks: SquareMarks, appearance: Appearance, last: Cell | None = None, cursor: Cell | None = None
    ) -> None:
        if (marks, appearance, last, cursor) == self._drawn:
            return
        self._drawn, self.appearance = (marks, appearance, last, cursor), appearance
        lines = draw_sea(self._rules, marks, appearance, last, cursor).split()
        self._lines = [Strip(line.render(self.app.console)) for line in lines]
        self.styles.height = len(lines)
        self.styles.width = MARGIN + appearance.tile[0] * self._rules.width
        self.refresh()

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else Strip([])
        return line.adjust_cell_length(self.size.width).apply_style(self.rich_style)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._report(self.Pressed, event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        self._report(self.Pointed, event)

    def _report(self, kind: type[Pointed], event: events.MouseEvent) -> None:
        if self._takes_mouse and (cell := square_at(self._rules, self.appearance, event.x, event.y)):
            self.post_message(kind(cell, event.button))
