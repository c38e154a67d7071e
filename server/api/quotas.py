"""How much of a replica one account, or one address without a token, may take.

Moves, the rest of playing, and reading each have an allowance, and none can spend another's.
Work is counted in commands, of which a shot on a stream is one. A caller that
is a little ahead of its rate waits, so that no sequential client is ever
refused; one that is far ahead is refused, and told when it would not be.
"""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import Enum, auto
from typing import NamedTuple

from salvo.server.caller import Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.cached import CachedMatch
from salvo.server.settings import Settings

CALL_COST = 4
HEAVY_COST = 16
"""For what makes a match, or can read a whole log."""

_BURST_SECONDS = 2
_PLAYERS_SHARE = 1 / 20
_LONGEST_WAIT_SECONDS = 0.25
_QUICK_REFUSALS_A_SECOND = 25
_LONGEST_DELAY_SECONDS = 10
_MOST_REMEMBERED = 50_000
_MOST_STREAMS = 20_000
_MOST_ANONYMOUS_STREAMS = 5000
_MOST_STREAMS_OF_AN_ADDRESS = 2000  # A school, or everyone behind a proxy, has one address.


class Work(Enum):
    MOVE = auto()
    PLAY = auto()
    READ = auto()
    MANAGE = auto()
    """Tokens and administration. A flood with a leaked token must not stop its owner from revoking it."""
    FOLLOW = auto()
    """Reading one match, which is part of playing unless the caller is known to have no seat in it."""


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

    def covers(self, key: str, cost: float) -> bool:
        """Take `cost` only if that needs no wait."""
        if self._paid_by.get(key, 0) + cost * self._seconds_each > time.monotonic():
            return False
        return cost * self._seconds_each <= _BURST_SECONDS and self.spend(key, cost) <= 0


class Allowance(NamedTuple):
    """What pays for one kind of a caller's work: its player's own share, and then its account's pool."""

    key: str = ""
    pool: Rate | None = None  # With none, there is no limit.
    share_key: str = ""
    share: Rate | None = None

    def spend(self, cost: float) -> float:
        """Take `cost`, and return how long the caller must wait to be within its allowance."""
        if self.pool is None or (self.share is not None and self.share.covers(self.share_key, cost)):
            return 0
        return self.pool.spend(self.key, cost)

    def adjust(self, cost: float) -> None:
        """Take more, or give some back, once the true cost is known."""
        if self.pool is not None:
            self.pool.spend(self.key, cost)


class Quotas:
    def __init__(self, settings: Settings, matches: Mapping[str, CachedMatch]) -> None:
        self._settings = settings
        self._matches = matches
        self._pools = Rate(settings.account_commands)
        self._shares = Rate(settings.account_commands * _PLAYERS_SHARE)
        self._anonymous_pool = Rate(settings.anonymous_commands)
        self._anonymous_shares = Rate(settings.anonymous_commands * _PLAYERS_SHARE)
        self._anonymous_streams = 0
        self._refusals = Rate(_QUICK_REFUSALS_A_SECOND)
        self._streams: Counter[tuple[str, bool]] = Counter()
        self._all_streams = 0

    def allowance(self, caller: Caller, work: Work, match_id: str = "") -> Allowance:
        if caller.unlimited:
            return Allowance()
        if caller.anonymous:
            kind = "streams" if work in (Work.MOVE, Work.PLAY) else "calls"
            return Allowance(kind, self._anonymous_pool, f"{kind} {caller.account}", self._anonymous_shares)
        if work is Work.MANAGE:
            return Allowance(f"manage {caller.account}", self._pools)
        if Scope.PLAY not in caller.scopes:
            return Allowance(f"watch {caller.account}", self._pools)
        if work is Work.READ or (work is Work.FOLLOW and self._is_spectator(caller, match_id)):
            return Allowance(f"read {caller.account}", self._pools)
        kind = "move" if work is Work.MOVE else "play"
        return Allowance(
            f"{kind} {caller.account}", self._pools, f"{kind} {caller.player.name}", self._shares
        )

    def strangers_allowance(self, network: str) -> Allowance:
        return Allowance(f"address {network}", self._pools)

    def _is_spectator(self, caller: Caller, match_id: str) -> bool:
        cached = self._matches.get(match_id)
        return bool(cached and cached.state and caller.player.name not in cached.state.terms.players)

    async def pace(self, allowance: Allowance, cost: int) -> None:
        wait = allowance.spend(cost)
        if wait > _LONGEST_WAIT_SECONDS:
            allowance.adjust(-cost)
            delay = await self._slow_a_flood(allowance.key)
            message = f"You are over {self._settings.account_commands} commands a second. Slow down."
            if allowance.pool is self._anonymous_pool:
                message = "Too many are reading without a token just now. Try again shortly, or sign in."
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
        """Tokens that cannot play are counted apart, so that they cannot lock a bot out."""
        account, most = (caller.account, Scope.PLAY in caller.scopes), self._settings.account_streams
        if self._all_streams >= _MOST_STREAMS:
            raise Refusal(Code.UNAVAILABLE, f"This replica has its {_MOST_STREAMS} streams. Use another.")
        if caller.anonymous:
            if (
                self._anonymous_streams >= _MOST_ANONYMOUS_STREAMS
                or self._streams[account] >= _MOST_STREAMS_OF_AN_ADDRESS
            ):
                raise Refusal(Code.LIMIT_REACHED, "Too many are watching without a token just now. Sign in.")
        elif self._streams[account] >= most and not caller.unlimited:
            message = (
                f"An account has at most {most} streams on a replica. One Play stream carries many matches."
            )
            raise Refusal(Code.LIMIT_REACHED, message)
        self._streams[account] += 1
        self._all_streams += 1
        self._anonymous_streams += caller.anonymous
        try:
            yield
        finally:
            self._all_streams -= 1
            self._anonymous_streams -= caller.anonymous
            self._streams[account] -= 1
            if not self._streams[account]:
                del self._streams[account]
