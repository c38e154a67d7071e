"""What every page has: a bar with the connection's state, a line for messages, and its keys in the footer."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import ClassVar, Generic, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import Screen
from textual.widgets import Footer, Static

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.failure import Failure
from salvo.cli.text import plain
from salvo.sdk import Client, Refusal
from salvo.sdk._connection.client import connection_of

Answer = TypeVar("Answer")

SMALLEST = (50, 18)
WIDE, TALL = 72, 24
"""The sizes below which the style sheet leaves things out."""
_TICK_SECONDS = 0.2
_BLIP_SECONDS = 0.5  # A stream that a replica retires is back sooner than this.


class PlainLabel(Static):
    """Text that is never read as markup, and is drawn again only when it changes."""

    def __init__(self, text: str | Text = "", *, id: str | None = None, classes: str | None = None) -> None:
        self._text = Text(plain(text)) if isinstance(text, str) else text
        super().__init__(self._text, id=id, classes=classes)

    def show(self, text: str | Text) -> None:
        text = Text(plain(text)) if isinstance(text, str) else text
        if text != self._text:
            self._text = text
            self.update(text, layout=self.styles.is_auto_height)


class Page(Screen[None], Generic[Answer]):
    """A page stays up until its `answer` is set. None always means going back to the lobby."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("q", "app.quit", "Quit")]

    def __init__(self, client: Client, appearance: Appearance, heading: str = "") -> None:
        super().__init__()
        self.client, self.appearance, self.heading = client, appearance, heading
        self.answer: asyncio.Future[Answer | None] = asyncio.get_running_loop().create_future()
        self.notice = ""
        self._bar, self._message = PlainLabel(id="bar"), PlainLabel(id="message")

    def compose(self) -> ComposeResult:
        yield self._bar
        with Vertical(id="body"):
            yield from self.body()
        yield self._message
        yield Footer(show_command_palette=False)

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def hint(self) -> str | Text:
        """What the message line says while there is no notice."""
        return ""

    def on_mount(self) -> None:
        self.set_interval(_TICK_SECONDS, self.tick)
        self.tick()

    def tick(self) -> None:
        """Draw whatever changes with time alone."""
        since = connection_of(self.client).replicas.lost_at
        lost = since is not None and time.monotonic() - since > _BLIP_SECONDS
        cramped = self.app.size.width < SMALLEST[0] or self.app.size.height < SMALLEST[1]
        if lost:
            self._bar.show("CONNECTION LOST. Trying again until it is back...".center(self.app.size.width))
        elif cramped:
            self._bar.show("Enlarge to {}x{} or more.".format(*SMALLEST))
        else:
            self._bar.show(Text.assemble(("S A L V O", "bold"), "   ", plain(self.heading)))
        self._bar.set_class(lost or cramped, "alarm")
        self._message.show(self.notice or self.hint())
        self._message.set_class(bool(self.notice), "notice")

    def say(self, notice: str) -> None:
        self.notice = notice
        if self.is_mounted:
            self.tick()

    def finish(self, answer: Answer | None) -> None:
        if not self.answer.done():
            self.answer.set_result(answer)

    def attempt(self, act: Callable[[], Awaitable[object]]) -> None:
        """Call the server while the keys go on working, and show a refusal as a notice."""

        async def run() -> None:
            try:
                await act()
            except Refusal as refusal:
                self.say(self.appearance.lettered(refusal.message))
            except Failure as failure:
                self.say(str(failure))

        self.run_worker(run)  # type: ignore[arg-type]

    def action_back(self) -> None:
        self.finish(None)
