"""Readers take turns, so that a crowd of them never holds up a shot."""

import asyncio
from collections import deque


class Turns:
    def __init__(self, at_once: int, pause_seconds: float) -> None:
        self._at_once = at_once
        self._pause = pause_seconds
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def wait(self) -> None:
        waiter = asyncio.get_running_loop().create_future()
        self.wake_in_turn(waiter)
        await waiter

    def wake_in_turn(self, waiter: asyncio.Future[None]) -> None:
        if not self._waiting:
            waiter.get_loop().call_later(self._pause, self._wake_some)
        self._waiting.append(waiter)

    def _wake_some(self) -> None:
        for _ in range(min(self._at_once, len(self._waiting))):
            if not (waiter := self._waiting.popleft()).done():
                waiter.set_result(None)
        if self._waiting:
            self._waiting[0].get_loop().call_later(self._pause, self._wake_some)
