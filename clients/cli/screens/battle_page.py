"""The battle: both seas side by side, and a cursor on the enemy's."""

from collections.abc import Iterable
from contextlib import suppress
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.drawing.boards import MARGIN, draw_legend
from salvo.cli.drawing.narration import minutes
from salvo.cli.drawing.square_marks import Mark, last_turn_at
from salvo.cli.screens.dialogs import TextDialog
from salvo.cli.screens.guide import heading
from salvo.cli.screens.match_page import ARROWS, HURRY_SECONDS, WAYS_OUT, MatchPage
from salvo.cli.screens.page import TALL, WIDE, PlainLabel
from salvo.cli.screens.sea_widget import SeaWidget, fitted
from salvo.cli.screens.seat_panel import SeatPanel
from salvo.cli.session.followed_match import FollowedMatch
from salvo.sdk import Cell, Client, Phase
from salvo.server.engine.clock import AUTOMATIC_SHOTS_TO_LOSE

_FEWEST_OWN_COLUMNS = 7
_PANEL_WIDTH = 35


class BattlePage(MatchPage):
    PHASES = (Phase.BATTLE,)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "enter", "Fire"),
        Binding("space", "choose", show=False),
        Binding("tab", "history", "Shots"),
        *ARROWS,
        *WAYS_OUT,
    ]

    def __init__(self, client: Client, appearance: Appearance, game: FollowedMatch) -> None:
        super().__init__(client, appearance, game)
        self.cursor = Cell((game.rules.height - 1) // 2, (game.rules.width - 1) // 2)
        self._sides = SeatPanel(game, game.seat), SeatPanel(game, 1 - game.seat)
        self._legend = PlainLabel(id="legend")
        self._in_flight: tuple[Cell, ...] = ()
        self._pointed: Cell | None = None
        self._shots_drawn = len(game.match.shots)

    def body(self) -> ComposeResult:
        yield self.banner
        yield Horizontal(*self._sides, id="seas")
        yield self._legend

    @property
    def takes_squares(self) -> bool:
        return self.game.match.phase is Phase.BATTLE

    @property
    def keys_help(self) -> str:
        return (
            "Aim with the arrows and fire with Enter or Space, or click a square, or type it (B3, b 3, 3B) "
            "and Enter. Tab lists the shots. A clock shows the time for this shot + the reserve."
        )

    @property
    def aimed(self) -> list[Cell]:
        return []

    def on_resize(self) -> None:
        """The enemy's sea gets the room first. Whatever does not fit is scrolled to."""
        rules, (width, height) = self.game.rules, self.app.size
        tile_width, tile_height = fitted(self.appearance, rules, self.app.size).tile
        spare = height - rules.height * tile_height
        crowded = height < TALL or spare < 13
        self.set_class(crowded, "crowded")
        others = 10 if not crowded else 8 if height >= TALL else 7
        calls = max(1 if height < TALL else 2, min(3 if rules.shots == 1 else 5, spare - others))
        width -= 3 * (width >= WIDE)
        columns = (width - 2 * (MARGIN + 2)) // tile_width
        enemy = min(rules.width, max(columns // 2, columns - _FEWEST_OWN_COLUMNS))
        least = min(_PANEL_WIDTH, width // 2) if columns >= 2 * rules.width else 0
        for side, shown in zip(self._sides, (min(rules.width, columns - enemy), enemy), strict=True):
            side.fit(max(least, MARGIN + tile_width * shown + 2), calls)
            side.sea.fit((height - others - calls) // tile_height, shown)

    def draw(self) -> None:
        own, enemy = self._sides
        if self._shots_drawn != len(self.game.match.shots):  # A notice speaks of the position before.
            self._shots_drawn, self.notice = len(self.game.match.shots), ""
            own.sea.follow(last_turn_at(self.game.match, self.game.seat))
        with suppress(ValueError):
            self.cursor = self._understood()[-1]
        if self.cursor != self._pointed:  # The person's own sea has no cursor, so it goes along.
            own.sea.follow([self.cursor])
        self._pointed = self.cursor
        enemy.sea.follow([self.cursor])
        own.draw(self.appearance)
        enemy.draw(self.appearance, self.cursor if self.takes_squares else None, self.aimed)
        self._legend.show(draw_legend(self.game.rules, self.appearance, *[Mark.AIMED] * bool(self.aimed)))

    def tick(self) -> None:
        super().tick()
        for side in self._sides:
            side.tick()
        self.announce(*self.headline())

    def headline(self) -> tuple[str, str]:
        match, seat = self.game.match, self.game.seat
        if match.turn != seat:
            return f"{self.game.opponent} is aiming...", ""
        if self.game.time_left < HURRY_SECONDS:
            return f"YOUR TURN: {minutes(self.game.time_left)} left", "alarm"
        again = match.shots and match.shots[-1].seat == seat
        return "YOUR TURN: fire again" if again else "YOUR TURN", "yours"

    def hint(self) -> str:
        side = self.game.match.sides[self.game.seat]
        if self.typed:
            try:
                return f"Fire at: {self.typed}_   {self._what_enter_does(self._understood())}"
            except ValueError:
                return f"Fire at: {self.typed}_"
        if self._in_flight:
            return f"Firing at {self._named(self._in_flight)}..."
        if self.aimed:
            return self._advice()
        if side.automatic_run:
            run = f"{side.automatic_run} of the {AUTOMATIC_SHOTS_TO_LOSE} in a row that lose the game"
            turn = "a shot" if self.game.rules.shots == 1 else "a volley"
            return f"Your time ran out, and {turn} was fired for you: {run}."
        if side.placed and side.placed.automatic and not side.fired:
            return "Placement time ran out, so you have a random layout."
        return self._advice() + self._sides[1].sea.extent() * (self.app.size.width >= WIDE)

    def _advice(self) -> str:
        return f"Aiming at {self._named([self.cursor])}. Arrows and Enter, click, or type."

    def _what_enter_does(self, typed: list[Cell]) -> str:
        return f"Enter fires at {self._named(typed)}."

    def _named(self, cells: Iterable[Cell]) -> str:
        return " ".join(map(self.appearance.lettered, cells))

    def _read(self, typed: str) -> list[Cell]:
        return [Cell.parse(typed)]

    def _understood(self) -> list[Cell]:
        cells, sea = self._read(self.typed), self.game.rules.sea
        if outside := [cell for cell in cells if cell not in sea.bits]:
            raise ValueError(f"{outside[0]} is off the sea, which runs from A1 to {sea.cells[-1]}.")
        return cells

    def on_sea_widget_pointed(self, event: SeaWidget.Pointed) -> None:
        if event.cell != self.cursor and not self.typed:
            self.cursor = event.cell
            self.changed()

    def on_sea_widget_pressed(self, event: SeaWidget.Pressed) -> None:
        if self.takes_squares and event.button == 1:
            self.cursor, self.typed = event.cell, ""
            self.action_choose()

    def action_move(self, down: int, across: int) -> None:
        rules = self.game.rules
        self.cursor = Cell(
            (self.cursor.row + down) % rules.height, (self.cursor.column + across) % rules.width
        )
        self.type("")

    def action_history(self) -> None:
        lines = []
        for side, title in zip(self._sides[::-1], ("Your shots", "Shots at you"), strict=True):
            lines += [
                heading(f"{title}, newest first"),
                *side.calls(self.appearance, self._shots_drawn),
                Text(),
            ]
        self.app.push_screen(TextDialog(Text("\n").join(lines[:-1])))

    def action_enter(self) -> None:
        self.action_choose()

    def action_choose(self) -> None:
        try:
            if not self._in_flight:
                self._choose(self._understood() if self.typed else [self.cursor])
                self.type("")
        except ValueError as error:
            self.type("")
            self.say(self.appearance.lettered(str(error)))

    def _choose(self, cells: list[Cell]) -> None:
        self._fire(cells)

    def _fire(self, cells: list[Cell]) -> None:
        async def send() -> None:
            try:
                await self.client.fire_volley(self.game.id, self._in_flight, number)
            finally:
                self._in_flight = ()

        self._in_flight, number = tuple(cells), self.game.next_shot
        self.attempt(send)
