"""What a transport gives the gate for one stream.

Each direction has a way that waits, and a plain call for when nothing need wait, which wakes no task.
A transport may decline every plain call, and the stream then behaves the same.
"""

from collections.abc import Callable
from typing import Protocol

from salvo.server.engine.refusal import Refusal
from salvo.server.matches.feed import Outlet

TakeAtOnce = Callable[[bytes], bool]
"""Takes a message whole and returns True, or leaves it untouched. It never raises."""


class Carrier(Outlet, Protocol):
    async def receive(self, take_at_once: TakeAtOnce | None = None) -> bytes | None:
        """The client's next message, or None once it has closed its side.

        While this waits, messages may be offered to `take_at_once`. The first that it leaves is returned.
        Raises ConnectionError if the client has gone.
        """

    async def refuse(self, refusal: Refusal) -> None:
        """End the stream, and tell the client why."""
