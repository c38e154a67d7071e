"""Trying again: which failures another try can cure, which replica it goes to, and when to give up."""

import asyncio
import random
import time
from collections.abc import Callable

import grpc

from salvo._wire.statuses import refusal_of
from salvo.sdk._connection.channel import FIRST_CONTACT_SECONDS, SILENCE_SECONDS, Replicas
from salvo.sdk._connection.hints import hint_for
from salvo.server.engine.refusal import Code, Refusal

LONGEST_PAUSE_SECONDS = 0.5
"""Clocks run again 2 s after an outage. This and gRPC's own backoff must fit in that together."""
PASSING = frozenset({Code.UNAVAILABLE, Code.TOO_SLOW, Code.OVERLOADED})


def pause_before(retry: int) -> float:
    """Seconds to wait before a retry, counted from 0: none at first, then doubling, with jitter."""
    return random.uniform(0.5, 1) * min(LONGEST_PAUSE_SECONDS, 0.025 * (1 << min(retry, 8))) if retry else 0


class Attempts:
    """The tries of one call or stream. They move round the replicas until patience runs out.

    Each try of a stream is an `async with` block, which is given the channel. If the stream breaks and
    another could help, `on_break` hears why, and the block ends quietly when the next try is due.
    """

    def __init__(self, replicas: Replicas, on_break: Callable[[Refusal], object] = lambda _: None) -> None:
        self._replicas = replicas
        self._on_break = on_break
        self._using = replicas.current
        self._began = self._tried = self._failing_since = time.monotonic()
        self._failures = 0
        self._retry = 0

    async def __aenter__(self) -> grpc.aio.Channel:
        return self.channel()

    async def __aexit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if not isinstance(error, grpc.aio.AioRpcError | TimeoutError | Refusal):
            return False
        refusal = breakage(error)
        self._on_break(refusal)
        await self.failed(refusal)
        return True

    def channel(self) -> grpc.aio.Channel:
        self._using, self._tried = self._replicas.current, time.monotonic()
        return self._replicas.channel()

    def answered(self) -> None:
        self._replicas.reached, self._replicas.lost_at = True, None
        self._failures = 0

    async def failed(self, refusal: Refusal) -> None:
        """Wait until the next try is due, or raise if there is to be none."""
        replicas, now = self._replicas, time.monotonic()
        if replicas.current == self._using:  # Another call may have moved on already.
            replicas.current = (self._using + 1) % len(replicas.addresses)
        if not self._failures:
            self._failing_since = now
        self._failures += 1
        replicas.lost_at = replicas.lost_at or now
        spent = now - self._failing_since >= replicas.patience
        absent = not replicas.reached and now - self._began >= FIRST_CONTACT_SECONDS
        if (spent or absent) and self._failures >= len(replicas.addresses):
            if refusal.code is not Code.UNAVAILABLE:
                raise refusal
            where = ", ".join(replicas.addresses)
            hint = await hint_for(replicas, replicas.addresses[self._using], refusal.message)
            raise Refusal(
                Code.UNAVAILABLE, f"Cannot reach a Salvo server at {where} ({refusal.message}).{hint}"
            )
        # A stream that answers and breaks at once must still back off, so only a long try starts afresh.
        self._retry = 0 if now - self._tried > LONGEST_PAUSE_SECONDS else self._retry
        self._retry += 1
        # Only a whole round of failures earns a pause, so dead addresses do not delay reaching a live one.
        rounds, within_round = divmod(self._retry, len(replicas.addresses))
        await asyncio.sleep(refusal.retry_after or (0 if within_round else pause_before(rounds - 1)))


def breakage(error: grpc.aio.AioRpcError | TimeoutError | Refusal) -> Refusal:
    """Why a stream broke, if opening another can help. Any other refusal is raised."""
    if isinstance(error, TimeoutError):
        return Refusal(Code.UNAVAILABLE, f"no answer for {SILENCE_SECONDS:g} s")
    refusal = error if isinstance(error, Refusal) else refusal_of(error)
    if refusal.retry_after or refusal.code in PASSING:
        return refusal
    raise refusal from None
