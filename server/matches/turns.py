"""Readers take turns, so that a crowd of them never holds up a shot."""

import asyncio
from collections import deque
from collections.abc import Callable


class Turns:
    def __init__(self, at_once: int, pause_seconds: float) -> None:
        self._at_once = at_once
        self._pause = pause_seconds
        self._waiting: deque[Callable[[], None]] = deque()

    async def wait(self) -> None:
        turn = asyncio.Event()
        self.call_in_turn(turn.set)
        await turn.wait()

    def call_in_turn(self, call: Callable[[], None]) -> None:
        if not self._waiting:
            asyncio.get_running_loop().call_later(self._pause, self._call_some)
        self._waiting.append(call)

    def _call_some(self) -> None:
        calls = [self._waiting.popleft() for _ in range(min(self._at_once, len(self._waiting)))]
        if self._waiting:
            asyncio.get_running_loop().call_later(self._pause, self._call_some)
        for call in calls:
            call()
