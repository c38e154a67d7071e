"""Spectators take turns to be written to, so that a crowd of them never holds up a shot.

A feed that waits for its turn loses nothing: its next frame has all that came meanwhile.
"""

import asyncio
from collections import deque

_AT_ONCE = 8
_PAUSE_SECONDS = 0.002  # So a thousand spectators are at most about a quarter of a second behind.


class Turns:
    def __init__(self) -> None:
        self._waiting: deque[asyncio.Future[None]] = deque()

    def wake_in_turn(self, waiter: asyncio.Future[None]) -> None:
        if not self._waiting:
            waiter.get_loop().call_later(_PAUSE_SECONDS, self._wake_some)
        self._waiting.append(waiter)

    def _wake_some(self) -> None:
        for _ in range(min(_AT_ONCE, len(self._waiting))):
            if not (waiter := self._waiting.popleft()).done():
                waiter.set_result(None)
        if self._waiting:
            self._waiting[0].get_loop().call_later(_PAUSE_SECONDS, self._wake_some)
