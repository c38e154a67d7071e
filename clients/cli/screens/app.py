"""The application: it takes the terminal, runs one visit in it, and gives it back."""

import asyncio
import math
import signal
from collections.abc import Callable

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.failure import ExitStatus, Failure
from salvo.cli.screens.salvo_app import SalvoApp
from salvo.cli.screens.terminal_quirks import closable_terminal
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
        self._interrupted = False
        # The person sees that the connection is lost, and can quit.
        connection_of(client).replicas.patience = math.inf

    def on_mount(self) -> None:
        self.visiting = asyncio.create_task(self.visit.run())
        self.visiting.add_done_callback(lambda _: self.exit())

    def warn(self, words: str) -> None:
        """Show something that outlasts the page, over whichever comes next."""
        self.notify(plain(words), severity="error", timeout=_WARNING_SECONDS, markup=False)

    async def action_quit(self) -> None:
        self._leave()

    def _leave(self) -> None:
        if not self.visiting:
            self.exit()
        elif not self.visiting.cancelling():  # A second cancellation would cut its tidying short.
            self.visiting.cancel()

    def _interrupt(self) -> None:
        self._interrupted = True
        self._leave()

    async def play(self) -> None:
        """Run until the person quits. Whatever ended the visit is raised once the terminal is restored."""
        links = await MatchLinks.of(self._client)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, self._interrupt)
        try:
            with closable_terminal():
                await self.run_async()
        finally:
            if self.visiting and not self.visiting.done():
                self._leave()
                await asyncio.wait([self.visiting])
        if self._interrupted:
            raise Failure("", ExitStatus.INTERRUPTED)
        if self.visiting and not self.visiting.cancelled():
            self.visiting.result()
        if self.return_code:
            raise SystemExit(self.return_code)
        for match_id, ended in self.visit.played.items():
            links.tell(match_id, ended=ended)
        if self.visit.farewell:
            print(plain(self.visit.farewell))
