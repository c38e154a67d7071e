"""The battle and its end: both seas side by side, and a cursor on the enemy's."""

import asyncio
from contextlib import suppress
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.drawing.boards import draw_legend
from salvo.cli.drawing.narration import describe, minutes
from salvo.cli.screens.match_page import ARROWS, HURRY_SECONDS, WAYS_OUT, MatchPage
from salvo.cli.screens.page import PlainLabel
from salvo.cli.screens.sea_widget import SeaWidget
from salvo.cli.screens.seat_panel import SeatPanel
from salvo.cli.session.followed_match import FollowedMatch
from salvo.cli.session.match_search import open_matches
from salvo.sdk import Cell, Client, Ended, Phase, Refusal
from salvo.server.engine.clock import AUTOMATIC_SHOTS_TO_LOSE

_ASK_SECONDS = 1


class BattlePage(MatchPage):
    PHASES = (Phase.BATTLE,)
    KEYS = (
        "Aim with the arrows and fire with Enter or Space, or click a square, or type it (E5, e 5, 5E) "
        "and Enter. A clock shows the time for this shot + the reserve. "
        "x resigns; Esc and q leave the game open."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "enter", "Fire"),
        Binding("space", "enter", show=False),
        *ARROWS,
        *WAYS_OUT,
    ]

    def __init__(self, client: Client, appearance: Appearance, game: FollowedMatch) -> None:
        super().__init__(client, appearance, game)
        self.cursor = Cell((game.rules.height - 1) // 2, (game.rules.width - 1) // 2)
        self._sides = SeatPanel(game, game.seat), SeatPanel(game, 1 - game.seat)
        self._legend = PlainLabel(id="legend")
        self._in_flight: Cell | None = None
        self._shots_drawn = len(game.match.shots)

    def body(self) -> ComposeResult:
        yield self.banner
        yield Horizontal(*self._sides, id="seas")
        yield self._legend

    @property
    def takes_squares(self) -> bool:
        return self.game.match.phase is Phase.BATTLE

    def draw(self) -> None:
        if self._shots_drawn != len(self.game.match.shots):  # A notice speaks of the position before.
            self._shots_drawn, self.notice = len(self.game.match.shots), ""
        with suppress(ValueError):
            self.cursor = self._understood()
        self._sides[0].draw(self.appearance)
        self._sides[1].draw(self.appearance, self.cursor if self.takes_squares else None)
        self._legend.show(draw_legend(self.game.rules, self.appearance))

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
        side, square = self.game.match.sides[self.game.seat], self.appearance.lettered(self.cursor)
        if self.typed:
            try:
                self._understood()
            except ValueError:
                return f"Fire at: {self.typed}_"
            return f"Fire at: {self.typed}_   Enter fires at {square}."
        if self._in_flight:
            return f"Firing at {self.appearance.lettered(self._in_flight)}..."
        if side.automatic_run:
            run = f"{side.automatic_run} of the {AUTOMATIC_SHOTS_TO_LOSE} in a row that lose the game"
            return f"Your time ran out, and a shot was fired for you: {run}."
        if side.placed and side.placed.automatic and not side.fired:
            return "Placement time ran out, so you have a random layout."
        return f"Aiming at {square}. Arrows and Enter, click, or type."

    def _understood(self) -> Cell:
        cell = Cell.parse(self.typed)
        if cell not in self.game.rules.sea.bits:
            corners = (self.appearance.lettered(self.game.rules.sea.cells[end]) for end in (0, -1))
            raise ValueError(f"{self.typed!r} is off the sea, which runs from {' to '.join(corners)}.")
        return cell

    def on_sea_widget_pointed(self, event: SeaWidget.Pointed) -> None:
        if event.cell != self.cursor and not self.typed:
            self.cursor = event.cell
            self.changed()

    def on_sea_widget_pressed(self, event: SeaWidget.Pressed) -> None:
        if self.takes_squares and event.button == 1:
            self.cursor, self.typed = event.cell, ""
            self.action_enter()

    def action_move(self, down: int, across: int) -> None:
        rules = self.game.rules
        self.cursor = Cell(
            (self.cursor.row + down) % rules.height, (self.cursor.column + across) % rules.width
        )
        self.type("")

    def action_enter(self) -> None:
        try:
            cell = self._understood() if self.typed else self.cursor
        except ValueError as error:
            self.type("")
            self.say(str(error))
            return
        if not self._in_flight:
            self._in_flight = cell
            self.attempt(lambda: self._fire(cell))
            self.type("")

    async def _fire(self, cell: Cell) -> None:
        try:
            await self.client.fire(self.game.id, cell, self.game.match.sides[self.game.seat].fired + 1)
        finally:
            self._in_flight = None


class EndingPage(BattlePage, inherit_bindings=False):
    """The same seas with both fleets revealed. No key that fires does anything here."""

    PHASES = (Phase.ENDED,)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "rematch", "Rematch"),
        Binding("escape", "back", "Lobby"),
        Binding("escape", "go_on", "Go on"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, client: Client, appearance: Appearance, game: FollowedMatch) -> None:
        super().__init__(client, appearance, game)
        self._offered = False
        outcome = game.match.outcome
        assert isinstance(outcome, Ended)
        self._won = outcome.winner == game.seat
        self._result, _, self._score = describe(game.match.terms, outcome, game.seat).partition("\n")

    def on_mount(self) -> None:
        if self.check_action("rematch", ()):
            self.attempt(self._listen_for_offer)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        competition = self.game.match.terms.competition
        in_tournament = competition.startswith("tournament:")
        return {"rematch": not competition, "back": not in_tournament, "go_on": in_tournament}.get(
            action, True
        )

    def action_go_on(self) -> None:
        self.finish(None)

    def headline(self) -> tuple[str, str]:
        return self._result, "yours" if self._won else "over"

    def hint(self) -> str:
        offer = f"\n{self.game.opponent} offers a rematch. Press r to accept."
        return self._score + offer * self._offered

    async def _listen_for_offer(self) -> None:
        while True:
            await asyncio.sleep(_ASK_SECONDS)
            with suppress(Refusal):
                waiting = await open_matches(self.client)
                self._offered = any(match.terms.rematch_of == self.game.id for match in waiting)

    def action_rematch(self) -> None:
        async def rematch() -> None:
            self.finish((await self.client.rematch(self.game.id)).id)

        self.attempt(rematch)
