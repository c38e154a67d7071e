"""The application: it takes the terminal, runs one visit in it, and gives it back."""

import asyncio
import math
from collections.abc import Callable

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.screens.salvo_app import SalvoApp
from salvo.cli.screens.visit import ScreenVisit
from salvo.cli.session.links import MatchLinks
from salvo.cli.session.match_search import Wishes
from salvo.cli.text import plain
from salvo.sdk import Client
from salvo.sdk._connection.client import connection_of
from salvo.server.engine.match import Match

_WARNING_SECONDS = 15


class GameApp(SalvoApp):
    def __init__(
        self, client: Client, appearance: Appearance, wishes: Wishes, on_end: Callable[[Match], object]
    ) -> None:
        super().__init__(appearance)
        self.visit = ScreenVisit(self, client, appearance, wishes, on_end)
        self.visiting: asyncio.Task[None] | None = None
        self._client = client
        # The person sees that the connection is lost, and can quit.
        connection_of(client).replicas.patience = math.inf

    def on_mount(self) -> None:
        self.visiting = asyncio.create_task(self.visit.run())
        self.visiting.add_done_callback(lambda _: self.exit())

    def warn(self, words: str) -> None:
        """Show something that outlasts the page, over whichever comes next."""
        self.notify(plain(words), severity="error", timeout=_WARNING_SECONDS, markup=False)

    def leave(self) -> None:
        if not self.visiting:
            self.exit()
        elif not self.visiting.cancelling():  # A second cancellation would cut its tidying short.
            self.visiting.cancel()

    async def play(self) -> None:
        """Run until the person quits. Whatever ended the visit is raised once the terminal is restored."""
        links = await MatchLinks.of(self._client)
        try:
            await self.occupy_terminal()
        finally:
            if self.visiting and not self.visiting.done():
                self.leave()
                await asyncio.wait([self.visiting])
        if self.visiting and not self.visiting.cancelled():
            self.visiting.result()
        for match_id, ended in self.visit.played.items():
            links.tell(match_id, ended=ended)
        if self.visit.farewell:
            print(plain(self.visit.farewell))
