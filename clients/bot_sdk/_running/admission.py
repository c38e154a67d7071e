"""Which matches a runner takes on, and when.

Each match holds a place until it is over. Challenges, made or received, get
places in order of asking. A match that arrives already begun cannot be turned
down, so it takes a place even if none is free.
"""

import asyncio
import math
from collections.abc import Hashable


class RunnerAdmission:
    """At most `concurrency` places at once, and no more than could still end as one of `games`."""

    def __init__(self, concurrency: int | None, games: int | None) -> None:
        self.closed = False
        self.games_left = games or math.inf
        self.places: set[Hashable] = set()
        self._concurrency = concurrency or math.inf
        self._queue: dict[Hashable, asyncio.Future[None]] = {}
        self._pause: asyncio.TimerHandle | None = None

    async def wait(self, holder: Hashable) -> bool:
        """Wait for a place; False if there will be none. Either way, `release` it afterwards."""
        if not self.closed and holder not in self.places:
            turn = self._queue[holder] = asyncio.get_running_loop().create_future()
            self._admit()
            await turn
        return not self.closed

    def release(self, holder: Hashable) -> None:
        """Give back a place, or stop waiting for one."""
        self.places.discard(holder)
        if (turn := self._queue.pop(holder, None)) and not turn.done():
            turn.set_result(None)
        self._admit()

    def pause(self, seconds: float) -> None:
        """Give no place for a while, unless all have been given back."""
        loop = asyncio.get_running_loop()
        if self._pause:
            seconds = max(seconds, self._pause.when() - loop.time())
            self._pause.cancel()
        self._pause = loop.call_later(seconds, self._resume)

    def close(self) -> None:
        self.closed = True
        self._admit()

    def _resume(self) -> None:
        self._pause = None
        self._admit()

    def _admit(self) -> None:
        most = min(1 if self._pause else self._concurrency, self.games_left)
        while self._queue and (self.closed or len(self.places) < most):
            holder = next(iter(self._queue))
            turn = self._queue.pop(holder)
            if not turn.done():
                turn.set_result(None)
                if not self.closed:
                    self.places.add(holder)
