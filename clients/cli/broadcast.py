"""A match shown to a spectator: redrawn in place on a terminal, and line by line through a pipe.

No fleet is drawn before the rules reveal it, even if the one who watches has a seat.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from textwrap import wrap

from rich.live import Live
from rich.text import Text

from salvo.cli.boards import draw_seas
from salvo.cli.calls import describe
from salvo.cli.terminal import Terminal
from salvo.cli.text import plain
from salvo.sdk import Shot, Update
from salvo.server.engine.events import Ended
from salvo.server.engine.view import view_match

_CALLS_SHOWN = 5


async def broadcast(updates: AsyncIterator[Update], pause: float = 0) -> None:
    """Show a match to its end. On a terminal each shot stays for `pause` seconds."""
    terminal = Terminal()
    if terminal.is_interactive:
        await _redraw(terminal, updates, pause)
        return
    async for update in updates:
        if isinstance(update.event.fact, Ended):
            terminal.say()
            terminal.say(draw_seas(update.state, None), end="\n\n")
        terminal.say(describe(update.state.terms, update.event.fact, None))


async def _redraw(terminal: Terminal, updates: AsyncIterator[Update], pause: float) -> None:
    calls = deque([""] * _CALLS_SHOWN, _CALLS_SHOWN)
    with Live(console=terminal, auto_refresh=False) as screen:
        async for update in updates:
            terms, fact = update.state.terms, update.event.fact
            for line in plain(describe(terms, fact, None)).splitlines():
                calls.extend(wrap(line, terminal.width))
            if pause or update.caught_up:
                title = Text.assemble((plain(f"Match {terms.id}, {terms.rules.name} rules"), "bold"))
                seas = draw_seas(view_match(update.state, None), None)
                screen.update(Text("\n\n").join([title, seas, Text("\n".join(calls))]), refresh=True)
            if isinstance(fact, Shot):
                await asyncio.sleep(pause)
