"""What waits to be written to one client's stream.

Its size is bounded: a client that falls too far behind is cut off, and resumes
from its last event. Only a feed that takes turns waits for a timer.
"""

import asyncio
from collections.abc import Callable

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.turns import Turns

MOST_UNSENT_BYTES = 3_500_000
"""Also the largest frame, so it stays under the 4 MiB that gRPC clients accept by default."""


def too_slow() -> Refusal:
    return Refusal(Code.TOO_SLOW, "You fell behind in reading this stream. Reconnect and resume.")


class Feed:
    __slots__ = (
        "_parts",
        "_turns",
        "_waiter",
        "closed",
        "following",
        "idle_rounds",
        "on_new_match",
        "unsent",
    )

    def __init__(self, turns: Turns | None = None) -> None:
        self._turns = turns
        self.following: set[str] = set()
        self.on_new_match: Callable[[str], None] | None = None  # Told of a match's first assignment.
        self.unsent = 0
        self.idle_rounds = 0
        self.closed: asyncio.Future[Refusal | None] = asyncio.get_running_loop().create_future()
        self._parts: list[bytes] = []
        self._waiter: asyncio.Future[None] | None = None

    def push(self, part: bytes) -> None:
        """Add serialised fields to the next frame. Empty bytes make a heartbeat."""
        self.unsent += len(part)
        if self.unsent > MOST_UNSENT_BYTES:
            self.discard(too_slow())
            return
        self._parts.append(part)
        if (waiter := self._waiter) is not None:
            self._waiter = None
            if self._turns is not None:
                self._turns.wake_in_turn(waiter)
            elif not waiter.done():
                waiter.set_result(None)

    async def next_frame(self) -> bytes:
        # Once a part has been dropped, sending any later one would leave a gap.
        while not self._parts or self.unsent > MOST_UNSENT_BYTES:
            self._waiter = self.closed.get_loop().create_future()  # Asking asyncio costs a system call.
            await self._waiter
        frame = b"".join(self._parts)
        self._parts.clear()
        self.unsent = self.idle_rounds = 0
        return frame

    def discard(self, cause: Refusal | None = None) -> None:
        self._parts.clear()
        self.close(cause)

    def close(self, cause: Refusal | None = None) -> None:
        if not self.closed.done():
            self.closed.set_result(cause)
