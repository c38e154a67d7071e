"""A match shown to a spectator: full screen on a terminal, and line by line through a pipe or with --plain.

No fleet is drawn before the rules reveal it, even if the one who watches has a seat.
"""

import asyncio
import signal
from collections import deque
from collections.abc import AsyncIterator
from textwrap import wrap

from rich.live import Live
from rich.text import Text

from salvo.cli.drawing.appearance import ROOMY, Appearance
from salvo.cli.drawing.fitting import fitted_seas
from salvo.cli.drawing.narration import describe
from salvo.cli.drawing.terminal import Terminal
from salvo.cli.text import plain
from salvo.sdk import Shot, Update
from salvo.server.engine.events import Ended
from salvo.server.engine.match import Match
from salvo.server.engine.view import view_match

_CALLS_SHOWN = 6
_OTHER_ROWS = 6  # The title, two gaps, the two lines of a result, and the shell's prompt.


async def broadcast(
    updates: AsyncIterator[Update], appearance: Appearance, line_by_line: bool, pause: float = 0
) -> None:
    """Show a match to its end. On the full screen each shot stays for `pause` seconds."""
    terminal = Terminal()
    if terminal.is_interactive and not line_by_line:
        await _redraw(terminal, updates, appearance, pause)
        return
    async for update in updates:
        if isinstance(update.event.fact, Ended):
            terminal.say()
            terminal.say(fitted_seas(terminal, update.state, appearance), end="\n\n")
        terminal.say(describe(update.state.terms, update.event.fact, None, appearance))


async def _redraw(
    terminal: Terminal, updates: AsyncIterator[Update], appearance: Appearance, pause: float
) -> None:
    calls: deque[str] = deque(maxlen=_CALLS_SHOWN)
    match: Match | None = None

    def picture() -> Text:
        return _picture(terminal, match, calls, appearance) if match else Text()

    # A picture redrawn in place is torn when a resize rewraps it. The alternate screen is never rewrapped.
    with Live(console=terminal, screen=True, auto_refresh=False, get_renderable=picture) as screen:
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGWINCH, screen.refresh)
        try:
            async for update in updates:
                match, fact = view_match(update.state, None), update.event.fact
                calls.append(plain(describe(match.terms, fact, None, appearance)))
                if pause or update.caught_up:
                    screen.refresh()
                if isinstance(fact, Shot):
                    await asyncio.sleep(pause)
        finally:
            loop.remove_signal_handler(signal.SIGWINCH)
    terminal.say(picture())


def _picture(terminal: Terminal, match: Match, calls: deque[str], appearance: Appearance) -> Text:
    """It leaves the last row free, so that it stays whole above the shell's prompt."""
    title = plain(f"Match {match.terms.id}, {match.terms.rules.name} rules")[: terminal.width]
    seas = fitted_seas(
        terminal, match, appearance._replace(tile=ROOMY), rows=max(1, terminal.height - _OTHER_ROWS)
    )
    top = Text("\n\n").join([Text.assemble((title, "bold")), seas, Text()])
    lines = [part for call in calls for line in call.splitlines() for part in wrap(line, terminal.width)]
    room = min(_CALLS_SHOWN, max(1, terminal.height - 1 - top.plain.count("\n")))
    return top + "\n".join(lines[-room:])
