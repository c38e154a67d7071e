"""What waits to be written to one client's stream, and the writing of it.

Its size is bounded: a client that falls too far behind is cut off, and resumes from its last event.
One frame is written at a time, and holds all that piled up before it.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Protocol

from salvo.server.engine.refusal import Code, Refusal

MOST_UNSENT_BYTES = 3_500_000
"""Also the largest frame, so it stays under the 4 MiB that gRPC clients accept by default."""
_LONGEST_AT_ONCE = 0xFFFF


def too_slow() -> Refusal:
    return Refusal(Code.TOO_SLOW, "You fell behind in reading this stream. Reconnect and resume.")


class Outlet(Protocol):
    def send_at_once(self, frame: bytes, /) -> bool:
        """Write a frame of under 64 KiB if that needs no wait, and say whether it was. It never raises."""

    async def send(self, frame: bytes) -> None:
        """Write a frame, and wait while the client is behind. Raises ConnectionError if it has gone."""


class Feed:
    __slots__ = (
        *("_idle", "_outlet", "_parts", "_schedule", "_send_at_once", "_writer"),
        *("closed", "finished", "following", "idle_rounds", "on_new_match", "room", "unsent"),
    )

    def __init__(self, outlet: Outlet, schedule: Callable[[Callable[[], None]], None]) -> None:
        """`schedule` chooses when to write, which must be after it has returned."""
        self.following: set[str] = set()
        self.on_new_match: Callable[[str], None] | None = None  # Told of a match's first assignment.
        self.finished: Callable[[], bool] | None = None  # Asked when all is written: will no more come?
        self.room = asyncio.Event()  # Set after each write that was too long, or too early, to go at once.
        self.unsent = 0
        self.idle_rounds = 0
        self.closed: asyncio.Future[Exception | None] = asyncio.get_running_loop().create_future()
        self._outlet = outlet
        self._send_at_once = outlet.send_at_once
        self._schedule = schedule
        self._parts: list[bytes] = []
        self._idle = True  # No write scheduled or under way.
        self._writer: asyncio.Task[None] | None = None

    def push(self, part: bytes) -> None:
        """Add serialised fields to the next frame. Empty bytes make a heartbeat."""
        self.unsent += len(part)
        if self.unsent > MOST_UNSENT_BYTES:
            self.close(too_slow())
            return
        self._parts.append(part)
        if self._idle:
            self._idle = False
            self._schedule(self._write)

    def start(self, work: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
        """Start a part of the stream's work, whose failure closes the feed."""
        return self.closed.get_loop().create_task(self._close_if_fails(work))

    def close(self, cause: Exception | None = None) -> None:
        """Nothing more is written: once a part has been dropped, any later one would leave a gap."""
        self._parts.clear()
        self.unsent = MOST_UNSENT_BYTES + 1  # There is no room for anything.
        self.on_new_match = self.finished = None  # They would hold their stream in a cycle.
        if self._writer is not None:
            self._writer.cancel()
            self._writer = None
        if not self.closed.done():
            self.closed.set_result(cause)

    def _write(self) -> None:
        if not self._parts:  # It has been closed.
            return
        try:
            sent = self.unsent <= _LONGEST_AT_ONCE and self._send_at_once(b"".join(self._parts))
        except Exception as failure:  # Other feeds are written in the same turn.
            self.close(failure)
            return
        if sent:
            self._parts.clear()
            self.unsent = self.idle_rounds = 0
            self._rest()
        else:
            self._writer = self.start(self._write_and_wait)

    async def _write_and_wait(self) -> None:
        while self._parts:
            frame = b"".join(self._parts)
            self._parts.clear()
            self.unsent = self.idle_rounds = 0
            await self._outlet.send(frame)
            self.room.set()
        self._writer = None
        self._rest()

    def _rest(self) -> None:
        self._idle = True
        if self.finished is not None and self.finished():
            self.close()

    async def _close_if_fails(self, work: Callable[[], Awaitable[None]]) -> None:
        try:
            await work()
        except ConnectionError:  # The client has gone.
            self.close()
        except Refusal as refusal:  # A copy has no traceback, which would hold the stream in a cycle.
            self.close(Refusal(refusal.code, refusal.message, refusal.retry_after))
        except Exception as failure:
            self.close(failure)
