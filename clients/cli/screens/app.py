"""The application: it takes the terminal, runs one visit in it, and gives it back."""

import asyncio
import math
import os
import signal
from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.terminal_theme import SVG_EXPORT_THEME
from textual.app import App
from textual.binding import Binding, BindingType
from textual.filter import LineFilter
from textual.theme import Theme

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.failure import ExitStatus, Failure
from salvo.cli.screens.page import TALL, WIDE
from salvo.cli.screens.terminal_quirks import AnyEncodingDriver, AsciiOnly, closable_terminal
from salvo.cli.screens.visit import ScreenVisit
from salvo.cli.session.links import MatchLinks
from salvo.cli.session.match_search import Wishes
from salvo.cli.text import plain
from salvo.sdk import Client
from salvo.sdk._connection.client import connection_of
from salvo.server.engine.cell import RUSSIAN_COLUMNS
from salvo.server.engine.match import Match

_WARNING_SECONDS = 15
_THEME = Theme(
    "salvo",
    primary="#7cc4ff",
    accent="#ffd75f",
    success="#6fdc8c",
    error="#b3302f",
    foreground="#dde6ef",
    background="#10161f",
    surface="#1a2432",
    panel="#223044",
)


class GameApp(App[None]):
    TITLE = "Salvo"
    CSS_PATH = "style.tcss"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    AUTO_FOCUS = None
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (WIDE, "wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "short"), (TALL, "tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "quit", show=False, priority=True),
        Binding("ctrl+q", "quit", show=False),  # With the library's priority it would hide a page's own.
    ]

    def __init__(
        self, client: Client, appearance: Appearance, wishes: Wishes, on_end: Callable[[Match], object]
    ) -> None:
        # With the terminal's own colours, NO_COLOR takes them all away instead of turning them grey.
        super().__init__(AnyEncodingDriver, ansi_color="NO_COLOR" in os.environ)
        self._ascii_only = [AsciiOnly(RUSSIAN_COLUMNS * appearance.cyrillic)] if appearance.ascii else []
        self.register_theme(_THEME)
        self.theme = _THEME.name
        self.ansi_theme_dark = SVG_EXPORT_THEME
        self.visit = ScreenVisit(self, client, appearance, wishes, on_end)
        self.visiting: asyncio.Task[None] | None = None
        self._client = client
        self._interrupted = False
        # The person sees that the connection is lost, and can quit.
        connection_of(client).replicas.patience = math.inf

    def get_key_display(self, binding: Binding) -> str:
        """Keys go by their names, which every font knows. Ctrl is a ^, so that the footer fits."""
        if binding.key.startswith("ctrl+"):
            return f"^{binding.key[-1].upper()}"
        return binding.key_display or {"question_mark": "?", "escape": "Esc"}.get(
            binding.key, binding.key.title() if len(binding.key) > 1 else binding.key
        )

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._ascii_only]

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
