"""The replica's open streams: writing to them, keeping them alive, and ending them."""

import asyncio
import random
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from salvo.server import metrics
from salvo.server.api.gate import Send
from salvo.server.caller import Caller
from salvo.server.chores import in_background
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.feed import Feed, too_slow
from salvo.server.matches.turns import Turns
from salvo.server.replica import Replica
from salvo.server.store.redis.link import unavailable
from salvo.server.store.replicas.beats import Beat

_ROUND_SECONDS = 0.9
_IDLE_ROUNDS = 2  # Heartbeats are promised every 2 s.
_STALLED_ROUNDS = 11  # A write has been blocked for 10 s.
_PAUSE_SECONDS = 0.45


class Streams:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._open: dict[Feed, Caller] = {}
        self._draining = False
        self._turns = Turns(8, 0.002)  # A thousand spectators are at most a quarter of a second behind.
        replica.store.on_break.append(lambda: self._close_all(unavailable()))
        replica.clock.on_beat.append(self._notice_revocations)
        self._revocations = -1
        self._scan: asyncio.Task[None] | None = None
        metrics.STREAMS.set_function(lambda: len(self._open))

    def __len__(self) -> int:
        return len(self._open)

    @contextmanager
    def feed(self, caller: Caller) -> Iterator[Feed]:
        if self._draining:
            raise _stopping()
        if not self._replica.clock.beating.is_set():
            raise unavailable()
        feed = Feed(self._turns if caller.anonymous else None)
        self._open[feed] = caller
        # Each stream keeps its own time, so that thousands of heartbeats do not leave in one burst.
        asyncio.get_running_loop().call_later(random.uniform(0, _ROUND_SECONDS), self._keep_alive, feed)
        try:
            yield feed
        finally:
            del self._open[feed]
            feed.discard()
            for match_id in list(feed.following):
                self._replica.commits.unfollow(match_id, feed)

    def _keep_alive(self, feed: Feed) -> None:
        if feed.closed.done():
            return
        clock, later = self._replica.clock, asyncio.get_running_loop().call_later
        if clock.may_have_missed_an_outage(clock.now()):
            # A replica that cannot take a shot must not look alive, or its clients would stay.
            later(_PAUSE_SECONDS, self._keep_alive, feed)
            return
        later(_ROUND_SECONDS, self._keep_alive, feed)
        feed.idle_rounds += 1
        if feed.idle_rounds == _IDLE_ROUNDS:
            feed.push(b"")
        elif feed.idle_rounds == _STALLED_ROUNDS:
            feed.close(too_slow())

    def _notice_revocations(self, beat: Beat) -> None:
        if beat.revocations != self._revocations and (self._scan is None or self._scan.done()):
            self._revocations = beat.revocations
            for forget in self._replica.on_revocation:
                forget()
            self._scan = in_background(self._close_revoked())

    async def _close_revoked(self) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)  # A stream that was being admitted just now is open by then.
        for feed, caller in list(self._open.items()):
            try:
                if not caller.anonymous:
                    await self._replica.tokens.grant(caller.token_hash)
                    await self._check_player(caller)
            except Refusal as refusal:
                feed.close(refusal)

    async def _check_player(self, caller: Caller) -> None:
        """A stream must not go on as a player that has since been renamed, or become hosted."""
        player = await self._replica.directory.player(caller.player.name)
        if player is None:
            raise Refusal(Code.FORBIDDEN, f"An admin has renamed {caller.player.name}, or its account.")
        if player.hosted and not caller.player.hosted:
            raise Refusal(
                Code.FORBIDDEN, f"{player.name} has been handed in, so only a host plays as it now."
            )

    def drain(self) -> None:
        self._draining = True
        self._close_all(_stopping())

    def _close_all(self, cause: Refusal) -> None:
        for feed in self._open:
            feed.close(cause)


async def write_frames(feed: Feed, send: Send, finished: Callable[[], bool]) -> None:
    """Write what the feed has, until it has nothing and `finished` says that nothing more will come."""
    while True:
        await send(await feed.next_frame())
        if finished() and not feed.unsent:  # In this order: asking also wakes a paused reader.
            feed.close()
            return


async def until_closed(feed: Feed, *work: Coroutine[Any, Any, None]) -> None:
    """Run a stream's reader and writer until its feed closes, and raise the cause if there is one."""
    failures: list[BaseException] = []

    def close_if_failed(task: asyncio.Task[None]) -> None:
        if not task.cancelled() and (failure := task.exception()):
            if not isinstance(failure, ConnectionError):  # The client has gone.
                failures.append(failure)
            feed.close()

    tasks = [asyncio.create_task(coroutine) for coroutine in work]
    for task in tasks:
        task.add_done_callback(close_if_failed)
    try:
        cause = await feed.closed
    finally:
        for task in tasks:
            task.cancel()
    if cause is not None:
        raise Refusal(cause.code, cause.message, cause.retry_after)
    if failures:
        raise failures[0]


def _stopping() -> Refusal:
    return Refusal(Code.UNAVAILABLE, "This replica is stopping. Reconnect and resume.")
