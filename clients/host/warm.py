"""Which bots have a process. A host carries many more bots than it has memory for.

A process stays until its place is needed. A bot that is between games gives way at once. One in
mid-game does so only when it has been quiet for a while, which also frees two games that wait on
each other. Waiting for a place costs a bot no time on its clock.
"""

import asyncio
import math
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Protocol

QUIET_SECONDS = 5.0


class Evictable(Protocol):
    @property
    def playing(self) -> bool: ...

    async def end_process(self) -> None: ...


class WarmPlaces:
    def __init__(self, most: int, quiet_seconds: float = QUIET_SECONDS) -> None:
        self._most = most
        self._quiet_seconds = quiet_seconds
        self._last_used: dict[Evictable, float] = {}
        self._moving: Counter[Evictable] = Counter()
        self._entrance = asyncio.Lock()
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def held(self, bot: Evictable) -> AsyncIterator[None]:
        """Within the block, `bot` may have a process. Places are given in order of asking."""
        if bot not in self._last_used:
            async with self._entrance:
                if bot not in self._last_used:
                    await self._make_room()
                    self._last_used[bot] = time.monotonic()
        self._moving[bot] += 1
        try:
            yield
        finally:
            self._moving -= Counter([bot])
            if bot in self._last_used:
                self._last_used[bot] = time.monotonic()
            self.look_again()

    def look_again(self) -> None:
        """Some bot may have stopped playing."""
        self._freed.set()

    async def vacate(self, bot: Evictable) -> None:
        self._last_used.pop(bot, None)
        await bot.end_process()
        self.look_again()

    async def _make_room(self) -> None:
        while len(self._last_used) >= self._most:
            self._freed.clear()
            resting = [bot for bot in self._last_used if bot not in self._moving]
            bot = min(resting, key=lambda bot: (bot.playing, self._last_used[bot]), default=None)
            due = math.inf if bot is None else self._last_used[bot] + self._quiet_seconds * bot.playing
            if bot and due <= time.monotonic():
                await self.vacate(bot)
            else:
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(self._quiet_seconds, due - time.monotonic())):
                        await self._freed.wait()
