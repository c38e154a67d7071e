"""A person's way through the pages: from the lobby or the command line to a game, and on to the next.

Leaving never resigns. It takes back an open challenge or a place in the queue, and nothing else.
"""

import asyncio
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from textual.app import App
from textual.screen import ModalScreen

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.drawing.narration import describe
from salvo.cli.failure import ExitStatus, Failure
from salvo.cli.screens.battle_page import BattlePage
from salvo.cli.screens.ending_page import EndingPage
from salvo.cli.screens.lobby_page import LobbyPage
from salvo.cli.screens.page import Page
from salvo.cli.screens.placement_page import PlacementPage
from salvo.cli.screens.volley_page import VolleyPage
from salvo.cli.screens.waiting_pages import ChallengePage, WaitingPage
from salvo.cli.session.entrant import play_through
from salvo.cli.session.followed_match import FollowedMatch
from salvo.cli.session.interrupting import run_until
from salvo.cli.session.match_search import Wishes, find_match, waiting_match
from salvo.sdk import Client, Code, Phase, Refusal, Withdrawn
from salvo.server.engine.match import Match

Shown = TypeVar("Shown", bound=Page[Any])

RESULT_SECONDS = 8
"""How long a tournament game's result stays up. The next game's clock may be running already."""


class ScreenVisit:
    """`on_end` hears of each finished game. `farewell` is what to print once the screen is given back.

    `played` has the id of each match that was begun, and whether it has ended.
    """

    def __init__(
        self,
        app: App[None],
        client: Client,
        appearance: Appearance,
        wishes: Wishes,
        on_end: Callable[[Match], object],
    ) -> None:
        self.farewell = ""
        self.played: dict[str, bool] = {}
        self._app, self._client, self._appearance, self._wishes, self._on_end = (
            app,
            client,
            appearance,
            wishes,
            on_end,
        )
        self._page: Page[Any] | None = None
        self._notice = ""

    async def run(self) -> None:
        """What the command line asks for fails as it would in line mode. The lobby shows its own failures."""
        wishes = self._wishes
        if wishes.tournament:
            if await self._play_tournament(wishes.tournament):
                return
        elif wishes.names_opponent:
            await self._seek(wishes, must_play=True)
        elif not wishes.new:
            match = await waiting_match(self._client, wishes)
            if match and match.phase is not Phase.CHALLENGE:
                self._notice = "This is your unfinished game. Esc goes to the lobby."
                await self._play_on(match.id)
        await self._keep_lobby()

    async def _keep_lobby(self) -> NoReturn:
        while True:
            choice = await (await self._show(LobbyPage(self._client, self._appearance, self._wishes))).answer
            try:
                if isinstance(choice, Wishes):
                    self._wishes = choice
                    await self._seek(choice)
                elif choice:
                    await self._play_on(choice.id)
            except Refusal as refusal:
                if refusal.code is Code.UNAUTHENTICATED:
                    raise
                self._notice = refusal.message
            except Failure as failure:
                self._notice = str(failure)

    async def _seek(self, wishes: Wishes, *, must_play: bool = False) -> None:
        queue = f"In the queue for a rated game under {wishes.rules.name} rules."
        page = await self._show(
            WaitingPage(self._client, self._appearance, queue if wishes.ladder else "Finding the game...")
        )
        finding = await run_until(page.answer, find_match(self._client, wishes, self._tell))
        if not finding.cancelled():
            found = finding.result()
            if found.resumed:
                self._notice = "This is your unfinished game. To start another, add --new."
            await self._play_on(found.id, found.code, must_play=must_play)

    async def _play_on(self, match_id: str | None, code: str = "", *, must_play: bool = False) -> None:
        """Play a match and its rematches."""
        while match_id:
            game = await self._play(match_id, code)
            if isinstance(game.match.outcome, Withdrawn):
                self._notice = describe(game.match.terms, game.match.outcome, game.seat)
                if must_play:
                    raise Failure(self._notice, ExitStatus.NO)
            if game.match.phase is not Phase.ENDED:
                return
            match_id = await (await self._show(EndingPage(self._client, self._appearance, game))).answer
            code, must_play = "", False

    async def _play(self, match_id: str, code: str = "") -> FollowedMatch:
        """Show a match until it is over or the person leaves it."""
        game = FollowedMatch(self._client, (await self._client.get_match(match_id))[-1])
        self.farewell = ""
        async with game.following(self._on_end, self._bid_farewell):
            keeping_up = asyncio.create_task(game.keep_up())
            try:
                while not game.match.outcome:
                    page = await self._show(self._page_of(game, code))
                    either: list[asyncio.Future[Any]] = [page.answer, keeping_up]
                    await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                    game.on_change = lambda: None
                    if keeping_up.done():
                        keeping_up.result()
                    elif not page.answer.result():
                        break
            finally:
                keeping_up.cancel()
                if game.match.phase not in (Phase.CHALLENGE, Phase.WITHDRAWN):
                    self.played[match_id] = game.match.phase is Phase.ENDED
                game.on_change = lambda: None
        return game

    def _bid_farewell(self, words: str) -> None:
        self.farewell = words

    def _page_of(self, game: FollowedMatch, code: str) -> Page[str]:
        if game.match.phase is Phase.CHALLENGE:
            return ChallengePage(
                self._client, self._appearance, game, code, code and self._wishes.join_command(code)
            )
        if game.match.phase is Phase.PLACEMENT:
            return PlacementPage(self._client, self._appearance, game, self._wishes.fleet)
        return (BattlePage if game.rules.shots == 1 else VolleyPage)(self._client, self._appearance, game)

    async def _play_tournament(self, name: str) -> bool:
        """False if the person leaves before their part in it is over."""
        left: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()

        async def wait() -> WaitingPage:
            page = WaitingPage(self._client, self._appearance, f"Waiting for your next game in {name}.")
            page.answer = left
            return await self._show(page)

        async def play(match_id: str) -> bool:
            game = await self._play(match_id)
            if not game.match.outcome:
                left.set_result(None)
                return False
            if game.match.phase is Phase.ENDED:
                ending = await self._show(EndingPage(self._client, self._appearance, game))
                await asyncio.wait([ending.answer], timeout=RESULT_SECONDS)
            await wait()
            return True

        news: list[str] = []

        def tell(words: str) -> None:
            news.append(words)
            self._tell(words)

        await wait()
        playing = await run_until(left, play_through(self._client, name, play, tell))
        if not playing.cancelled():
            playing.result()
        if not left.done():
            self.farewell = "\n".join(news[-1:])
        return not left.done()

    def _tell(self, notice: str) -> None:
        task = asyncio.current_task()
        if task and task.cancelling():  # The page is being left, as when a rated game begins just then.
            self._notice = self.farewell = notice
        elif self._page:
            self._page.say(notice)

    async def _show(self, page: Shown) -> Shown:
        page.notice, self._notice = self._notice, ""
        turning = asyncio.create_task(self._turn_to(page))
        try:
            await asyncio.shield(turning)
        finally:
            await turning  # Cancelled half-way, the library would be left with half a page.
        return page

    async def _turn_to(self, page: Page[Any]) -> None:
        while isinstance(self._app.screen, ModalScreen):
            await self._app.pop_screen()
        before, self._page = self._page, page
        await (self._app.switch_screen(page) if before else self._app.push_screen(page))
