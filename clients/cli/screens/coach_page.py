"""The coach on the full screen: one seat's shots in turn, each on its heat map, above a chart of the game."""

from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import Footer

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.drawing.boards import MARGIN, list_lengths
from salvo.cli.drawing.coaching import HEAT_TILE, TERMS, Review, next_after
from salvo.cli.drawing.lead_chart import draw_chart, shot_at
from salvo.cli.screens.dialogs import TextDialog
from salvo.cli.screens.guide import heading
from salvo.cli.screens.page import TALL, WIDE, PlainLabel
from salvo.cli.screens.salvo_app import SalvoApp
from salvo.cli.screens.sea_widget import SeaWidget

_TILES = ((8, 3), (6, 2), HEAT_TILE)
_NOTES_WIDTH, _NOTES_ROWS = 34, 12
_CHART_ROWS = (4, 11)
_OTHER_ROWS = 8
"""The bar, the result's two, the column letters, the key, the chart's title and marks, and the footer."""
_KEYS = (
    "Left and Right step through one seat's shots, and Home and End go to its first and last. n and p, or "
    "Down and Up, jump to its next and previous mistake. Tab follows the other seat. A click on the chart "
    "goes to that part of the game, and a click on a square goes to the shot at it."
)


class CoachPage(Screen[None]):
    """It opens on the first mistake of `seat`. The game must have a shot."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,space,enter", "shot(1)", "Shot", key_display="Left/Right"),
        Binding("left", "shot(-1)", show=False),
        Binding("n,down", "mistake(1)", "Mistake", key_display="n/p"),
        Binding("p,up", "mistake(-1)", show=False),
        Binding("home", "end(0)", show=False),
        Binding("end", "end(-1)", show=False),
        Binding("tab", "other_seat", "Seat"),
        Binding("question_mark", "help", "Help"),
        Binding("escape", "back", "Back"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, review: Review, seat: int, appearance: Appearance) -> None:
        super().__init__()
        self._review, self._appearance = review, appearance._replace(tile=HEAT_TILE)
        self._at = [*review.mistakes_of(seat), *review.shots_of(seat), 1][0]
        self._chart_rows = 0
        self._sea = SeaWidget(review.rules, id="heat")
        self._notes, self._key, self._chart = (PlainLabel(id=name) for name in ("notes", "key", "chart"))

    @property
    def _seat(self) -> int:
        return self._review.shot(self._at).shot.seat

    def compose(self) -> ComposeResult:
        yield PlainLabel(Text.assemble(("C O A C H", "bold"), "   ", self._review.heading()), id="bar")
        yield PlainLabel(self._review.result(), id="result")
        with Vertical(id="body"):
            yield Horizontal(self._sea, self._notes, id="shot")
            yield self._key
            yield self._chart
        yield Footer(show_command_palette=False, compact=True)

    def on_resize(self) -> None:
        """The heat map gets the room first, and the chart what is left."""
        rules, (width, height) = self._review.rules, self.app.size
        least, most = _CHART_ROWS if height >= TALL else (0, 0)
        across = width - MARGIN - 3 - (_NOTES_WIDTH if width >= WIDE else _NOTES_WIDTH // 2)
        down = height - least - (_OTHER_ROWS if least else _OTHER_ROWS - 2) - (width < WIDE)
        tile = next(
            (each for each in _TILES if each[0] * rules.width <= across and each[1] * rules.height <= down),
            HEAT_TILE,
        )
        self._appearance = self._appearance._replace(tile=tile)
        self._sea.fit(down // tile[1], across // tile[0])
        shown = max(len(self._sea.window.rows) * tile[1], min(down, _NOTES_ROWS - 1))
        self.query_one("#shot").styles.height = shown + 1
        self._chart_rows = min(most, least + down - shown)
        self._draw()

    def _draw(self, notice: str = "") -> None:
        review, at, appearance = self._review, self._at, self._appearance
        graded, mistakes = review.shot(at), review.mistakes_of(self._seat)
        self._sea.follow([graded.best_at, graded.shot.cell])
        self._sea.draw(review.heat(at), appearance, [graded.shot.cell], graded.best_at)
        count = f" ({mistakes.index(at) + 1} of {len(mistakes)})" if graded.mistake else ""
        notes = [
            Text(review.call(at, appearance), "bold"),
            Text(review.odds(at, appearance)),
            *[review.mistake(at, appearance).append(count, "dim")] * bool(graded.mistake),
            Text(f"Afloat: {list_lengths(review.afloat(at), _NOTES_WIDTH - len('Afloat: '))}", "dim"),
        ]
        room = self.app.size.width - MARGIN - 3 - appearance.tile[0] * len(self._sea.window.columns)
        if room >= _NOTES_WIDTH:
            titles, *scores = review.scores(min(room, 48))
            styles = ["bold" if seat == self._seat else "dim" for seat in (0, 1)]
            notes = [heading(titles), *map(Text, scores, styles), *notes]
        self._notes.show(Text("\n").join(notes))
        self._key.show(Text.assemble((notice, "bold #ffd75f")) or review.key(appearance))
        self._chart.display = bool(self._chart_rows)
        if self._chart_rows:
            self._chart.show(draw_chart(review, self._seat, appearance, self._width, self._chart_rows, at))

    @property
    def _width(self) -> int:
        return self.app.size.width - 2

    def _go(self, number: int | None, otherwise: str = "") -> None:
        self._at = number or self._at
        self._draw("" if number else otherwise)

    def _nearest(self, seat: int, number: int) -> int | None:
        return min(self._review.shots_of(seat), key=lambda each: abs(each - number), default=None)

    def action_shot(self, step: int) -> None:
        self._go(next_after(self._review.shots_of(self._seat), self._at, step))

    def action_mistake(self, step: int) -> None:
        number = next_after(self._review.mistakes_of(self._seat), self._at, step)
        self._go(number, f"No {'later' if step > 0 else 'earlier'} mistake.")

    def action_end(self, index: int) -> None:
        self._go(self._review.shots_of(self._seat)[index])

    def action_other_seat(self) -> None:
        # Seat 0 looks ahead and seat 1 back, so that a second Tab returns to the same shot.
        shots = self._review.shots_of(1 - self._seat)
        number = next_after(shots, self._at, -1 if self._seat else 1)
        self._go(number or self._nearest(1 - self._seat, self._at), "The other seat fired no shot.")

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._chart:
            x = event.screen_x - self._chart.content_region.x
            self._go(self._nearest(self._seat, shot_at(self._review, self._width, x)))

    def on_sea_widget_pressed(self, event: SeaWidget.Pressed) -> None:
        fired = {self._review.shot(each).shot.cell: each for each in self._review.shots_of(self._seat)}
        self._go(fired.get(event.cell), f"No shot was fired at {self._appearance.lettered(event.cell)}.")

    def action_help(self) -> None:
        terms = [Text("{}: {}.".format(*line.split(maxsplit=1))) for line in TERMS.splitlines()]
        lines = [heading("Keys"), Text(_KEYS), Text(), heading("Words"), *terms]
        self.app.push_screen(TextDialog(Text("\n").join(lines)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "back" or not isinstance(self.app, CoachApp)

    def action_back(self) -> None:
        if self.is_active:
            self.dismiss()


class CoachApp(SalvoApp):
    def __init__(self, review: Review, seat: int, appearance: Appearance) -> None:
        super().__init__(appearance)
        self._page = CoachPage(review, seat, appearance)

    def on_mount(self) -> None:
        self.push_screen(self._page)
