"""The application: it takes the terminal, runs one visit in it, and gives it back."""

import asyncio
import math
import os
from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.terminal_theme import SVG_EXPORT_THEME
from textual.app import App
from textual.binding import Binding, BindingType
from textual.color import Color
from textual.filter import LineFilter
from textual.theme import Theme

from salvo.cli.lobby import Wishes
from salvo.cli.look import Look
from salvo.cli.screens.visit import Visit
from salvo.cli.text import plain
from salvo.sdk import Client
from salvo.server.engine.cell import RUSSIAN_COLUMNS
from salvo.server.engine.match import Match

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
_LINES = {"─": "-", "│": "|", "…": "~", **dict.fromkeys("╭╮╰╯", "+"), **dict.fromkeys("▁▂▃▄▅▆▇█", " ")}


class _AsciiOnly(LineFilter):
    """Catches what the look cannot: the library's frames and scroll bars, and whatever is typed."""

    def __init__(self, spared: str) -> None:
        super().__init__()
        self._table = _LINES | {letter: letter for letter in spared + spared.lower()}

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            each if each.text.isascii() else each._replace(text=self._ascii(each.text)) for each in segments
        ]

    def _ascii(self, text: str) -> str:
        return "".join(
            char if char.isascii() else self._table.get(char, "?" * cell_len(char)) for char in text
        )


class GameApp(App[None]):
    TITLE = "Salvo"
    CSS_PATH = "style.tcss"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    AUTO_FOCUS = None
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (72, "wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "short"), (24, "tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(self, client: Client, look: Look, wishes: Wishes, on_end: Callable[[Match], object]) -> None:
        # With the terminal's own colours, NO_COLOR takes them all away instead of turning them grey.
        super().__init__(ansi_color="NO_COLOR" in os.environ)
        self._ascii_only = [_AsciiOnly(RUSSIAN_COLUMNS * look.cyrillic)] if look.ascii else []
        self.register_theme(_THEME)
        self.theme = _THEME.name
        self.ansi_theme_dark = SVG_EXPORT_THEME
        self.visit = Visit(self, client, look, wishes, on_end)
        self.visiting: asyncio.Task[None] | None = None
        client._replicas.patience = math.inf  # The person sees that the connection is lost, and can quit.

    def get_key_display(self, binding: Binding) -> str:
        """Keys go by their names, which every font and every reader knows."""
        return binding.key_display or {"question_mark": "?", "escape": "Esc"}.get(
            binding.key, binding.key.title() if len(binding.key) > 1 else binding.key
        )

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._ascii_only]

    def on_mount(self) -> None:
        self.visiting = asyncio.create_task(self.visit.run())
        self.visiting.add_done_callback(lambda _: self.exit())

    async def action_quit(self) -> None:
        if self.visiting:
            self.visiting.cancel()

    async def play(self) -> None:
        """Run until the person quits. Whatever ended the visit is raised once the terminal is restored."""
        try:
            await self.run_async()
        finally:
            if self.visiting and not self.visiting.done():
                self.visiting.cancel()
                await asyncio.wait([self.visiting])
        if self.visiting and not self.visiting.cancelled():
            self.visiting.result()
        if self.return_code:
            raise SystemExit(self.return_code)
        if self.visit.farewell:
            print(plain(self.visit.farewell))
