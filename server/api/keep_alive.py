"""Heartbeats for the streams that have nothing else to say, and an end for those that are not read.

The feeds lie in the slots of a wheel, and one timer visits the slots in turn. So a stream costs no timer,
and thousands of heartbeats do not leave in one burst.
"""

import asyncio
import itertools
from collections.abc import Callable

from salvo.server.matches.feed import Feed, too_slow

_ROUND_SECONDS = 0.95
_IDLE_ROUNDS = 2  # Heartbeats are promised every 2 s.
_STALLED_ROUNDS = 11  # A write has been blocked for 10 s.
_SLOTS = 38
_SLOT_SECONDS = _ROUND_SECONDS / _SLOTS


class KeepAlive:
    def __init__(self, could_take_a_shot: Callable[[], bool]) -> None:
        self._could_take_a_shot = could_take_a_shot
        self._loop = asyncio.get_running_loop()
        slots: list[set[Feed]] = [set() for _ in range(_SLOTS)]
        self._to_fill, self._to_visit = itertools.cycle(slots), itertools.cycle(slots)
        self._slot_of: dict[Feed, set[Feed]] = {}
        self._turning = False

    def add(self, feed: Feed) -> None:
        slot = self._slot_of[feed] = next(self._to_fill)
        slot.add(feed)
        if not self._turning:
            self._turning = True
            self._turn(self._loop.time())

    def remove(self, feed: Feed) -> None:
        self._slot_of.pop(feed).remove(feed)

    def _turn(self, due: float) -> None:
        now = self._loop.time()
        # A replica that cannot take a shot must not look alive, or its clients would stay.
        if self._could_take_a_shot():
            due = max(due, now - _ROUND_SECONDS)  # However long the replica stood still, it is one round.
            while due <= now:
                due += _SLOT_SECONDS
                _visit(next(self._to_visit))
        self._turning = bool(self._slot_of)
        if self._turning:
            self._loop.call_later(_SLOT_SECONDS, self._turn, due)


def _visit(slot: set[Feed]) -> None:
    for feed in slot:
        feed.idle_rounds += 1
        if feed.idle_rounds == _IDLE_ROUNDS:
            feed.push(b"")
        elif feed.idle_rounds == _STALLED_ROUNDS:
            feed.close(too_slow())
