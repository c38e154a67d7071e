"""How much of a replica one account, or one address without a token, may take.

Work is counted in commands, of which a shot on a stream is one. A caller that
is a little ahead of its rate waits, so that no sequential client is ever
refused; one that is far ahead is refused, and told when it would not be.
"""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from salvo.server.caller import Caller
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.settings import Settings

CALL_COST = 4
HEAVY_COST = 16
"""For what makes a match, or can read a whole log."""

_BURST_SECONDS = 2
_LONGEST_WAIT_SECONDS = 0.25
_QUICK_REFUSALS_A_SECOND = 25
_LONGEST_DELAY_SECONDS = 10
_MOST_REMEMBERED = 50_000
_MOST_STREAMS = 20_000


class Rate:
    """A token bucket for each key, kept as the time by which the key's work is paid for."""

    def __init__(self, per_second: float) -> None:
        self._seconds_each = 1 / per_second
        self._paid_by: dict[str, float] = {}
        self._prune_at = _MOST_REMEMBERED

    def spend(self, key: str, cost: float) -> float:
        """Take `cost`, and return how long the key must wait for it to be within its rate."""
        now = time.monotonic()
        if len(self._paid_by) > self._prune_at:
            self._paid_by = {other: due for other, due in self._paid_by.items() if due > now - _BURST_SECONDS}
            self._prune_at = max(_MOST_REMEMBERED, 2 * len(self._paid_by))
        due = self._paid_by[key] = (
            max(self._paid_by.get(key, 0), now - _BURST_SECONDS) + cost * self._seconds_each
        )
        return due - now


class Quotas:
    def __init__(self, settings: Settings) -> None:
        self.commands = Rate(settings.account_commands)
        self._settings = settings
        self._refusals = Rate(_QUICK_REFUSALS_A_SECOND)
        self._streams: Counter[str] = Counter()
        self._all_streams = 0

    async def pace(self, key: str, cost: int) -> None:
        wait = self.commands.spend(key, cost)
        if wait > _LONGEST_WAIT_SECONDS:
            self.commands.spend(key, -cost)
            delay = await self._slow_a_flood(key)
            message = f"You are over {self._settings.account_commands} commands a second. Slow down."
            raise Refusal(Code.LIMIT_REACHED, message, max(0.001, wait - delay))
        if wait > 0:
            await asyncio.sleep(wait)

    async def _slow_a_flood(self, key: str) -> float:
        """A refusal costs as much as a call, so one who ignores them gets them late."""
        delay = self._refusals.spend(key, 1)
        if delay > _LONGEST_DELAY_SECONDS:
            self._refusals.spend(key, -1)
            delay = random.uniform(0.5, 1) * _LONGEST_DELAY_SECONDS
        if delay > 0:
            await asyncio.sleep(delay)
        return max(0, delay)

    @contextmanager
    def stream(self, caller: Caller) -> Iterator[None]:
        account, most = caller.account, self._settings.account_streams
        if self._all_streams >= _MOST_STREAMS:
            raise Refusal(Code.UNAVAILABLE, f"This replica has its {_MOST_STREAMS} streams. Use another.")
        if self._streams[account] >= most and not caller.unlimited:
            message = (
                f"An account has at most {most} streams on a replica. One Play stream carries many matches."
            )
            raise Refusal(Code.LIMIT_REACHED, message)
        self._streams[account] += 1
        self._all_streams += 1
        try:
            yield
        finally:
            self._all_streams -= 1
            self._streams[account] -= 1
            if not self._streams[account]:
                del self._streams[account]
