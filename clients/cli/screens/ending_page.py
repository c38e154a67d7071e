"""The end of a game: its result, a rematch, and the way to the coach."""

import asyncio
from contextlib import suppress
from typing import ClassVar

from textual.binding import Binding, BindingType

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.drawing.coaching import Review
from salvo.cli.drawing.narration import describe
from salvo.cli.screens.battle_page import BattlePage
from salvo.cli.screens.coach_page import CoachPage
from salvo.cli.session.followed_match import FollowedMatch
from salvo.cli.session.grading import graded
from salvo.cli.session.match_search import open_matches
from salvo.sdk import Client, Ended, Phase, Refusal
from salvo.server.engine.records.record import record_of

_ASK_SECONDS = 1


class EndingPage(BattlePage, inherit_bindings=False):
    """The same seas with both fleets revealed. No key that fires does anything here."""

    PHASES = (Phase.ENDED,)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "rematch", "Rematch"),
        Binding("c", "coach", "Coach"),
        Binding("tab", "history", "Shots"),
        Binding("escape", "back", "Lobby"),
        Binding("escape", "go_on", "Go on"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, client: Client, appearance: Appearance, game: FollowedMatch) -> None:
        super().__init__(client, appearance, game)
        self._offered = self._grading = False
        self._review: Review | None = None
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
        return {
            "rematch": not competition,
            "coach": bool(self.game.match.shots) and not in_tournament,
            "back": not in_tournament,
            "go_on": in_tournament,
        }.get(action, True)

    def action_coach(self) -> None:
        async def coach() -> None:
            try:
                self._review = self._review or Review(await graded(record_of(self.game.match)))
            finally:
                self._grading = False
            if self.is_active and not self.answer.done():
                self.app.push_screen(CoachPage(self._review, self.game.seat, self.appearance))

        if not self._grading:
            self._grading = True
            self.attempt(coach)

    def action_go_on(self) -> None:
        self.finish(None)

    def headline(self) -> tuple[str, str]:
        return self._result, "yours" if self._won else "over"

    def hint(self) -> str:
        if self._grading:
            return f"{self._score}\nThe coach is grading the shots..."
        if self._offered:
            return f"{self._score}\n{self.game.opponent} offers a rematch. Press r to accept."
        return self._score + "\nPress c to go through the game with the coach." * self.check_action(
            "coach", ()
        )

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
