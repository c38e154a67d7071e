"""What the game and the coach share on the full screen: colours, key names, and restoring the terminal."""

import asyncio
import os
import signal
from collections.abc import Sequence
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
from salvo.server.engine.cell import RUSSIAN_COLUMNS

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


class SalvoApp(App[None]):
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

    def __init__(self, appearance: Appearance) -> None:
        # With the terminal's own colours, NO_COLOR takes them all away instead of turning them grey.
        super().__init__(AnyEncodingDriver, ansi_color="NO_COLOR" in os.environ)
        self._ascii_only = [AsciiOnly(RUSSIAN_COLUMNS * appearance.cyrillic)] if appearance.ascii else []
        self._interrupted = False
        self.register_theme(_THEME)
        self.theme = _THEME.name
        self.ansi_theme_dark = SVG_EXPORT_THEME

    def get_key_display(self, binding: Binding) -> str:
        """Keys go by their names, which every font knows. Ctrl is a ^, so that the footer fits."""
        if binding.key.startswith("ctrl+"):
            return f"^{binding.key[-1].upper()}"
        return binding.key_display or {"question_mark": "?", "escape": "Esc"}.get(
            binding.key, binding.key.title() if len(binding.key) > 1 else binding.key
        )

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._ascii_only]

    def leave(self) -> None:
        self.exit()

    async def action_quit(self) -> None:
        self.leave()

    def _interrupt(self) -> None:
        self._interrupted = True
        self.leave()

    async def occupy_terminal(self) -> None:
        """Run until the person quits or a signal comes, and restore the terminal either way."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, self._interrupt)
        with closable_terminal():
            await self.run_async()
        if self._interrupted:
            raise Failure("", ExitStatus.INTERRUPTED)
        if self.return_code:
            raise SystemExit(self.return_code)
