"""The replica's open streams: opening them, choosing when they are written to, and ending them."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from salvo.server import metrics
from salvo.server.api.keep_alive import KeepAlive
from salvo.server.caller import Caller
from salvo.server.chores import in_background
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.feed import Feed, Outlet
from salvo.server.matches.turns import Turns
from salvo.server.replica import Replica
from salvo.server.store.redis.link import unavailable
from salvo.server.store.replicas.beats import Beat

_PAUSE_SECONDS = 0.45


class Streams:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._open: dict[Feed, Caller] = {}
        self._draining = False
        self._turns = Turns(8, 0.002)  # A thousand spectators are at most a quarter of a second behind.
        self._writes: list[Callable[[], None]] = []
        self._loop, clock = asyncio.get_running_loop(), replica.clock
        self._keep_alive = KeepAlive(lambda: not clock.may_have_missed_an_outage(clock.now()))
        replica.store.on_break.append(lambda: self._close_all(unavailable()))
        replica.clock.on_beat.append(self._notice_revocations)
        self._revocations = -1
        self._scan: asyncio.Task[None] | None = None
        metrics.STREAMS.set_function(lambda: len(self._open))

    def __len__(self) -> int:
        return len(self._open)

    @contextmanager
    def feed(self, caller: Caller, outlet: Outlet) -> Iterator[Feed]:
        if self._draining:
            raise _stopping()
        if not self._replica.clock.beating.is_set():
            raise unavailable()
        feed = Feed(outlet, self._turns.call_in_turn if caller.anonymous else self._write_soon)
        self._open[feed] = caller
        self._keep_alive.add(feed)
        try:
            yield feed
        finally:
            del self._open[feed]
            self._keep_alive.remove(feed)
            feed.close()
            for match_id in list(feed.following):
                self._replica.commits.unfollow(match_id, feed)

    def _write_soon(self, write: Callable[[], None]) -> None:
        """All the feeds that one commit has added to are written in one turn of the event loop."""
        if not self._writes:
            self._loop.call_soon(self._write_all)
        self._writes.append(write)

    def _write_all(self) -> None:
        writes, self._writes = self._writes, []
        for write in writes:
            write()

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


async def until_closed(feed: Feed) -> None:
    """Wait for a stream's end, and raise the cause if there is one."""
    cause = await feed.closed
    if isinstance(cause, Refusal):  # Many streams can share one cause, and each needs its own traceback.
        raise Refusal(cause.code, cause.message, cause.retry_after)
    if cause is not None:
        raise cause


def _stopping() -> Refusal:
    return Refusal(Code.UNAVAILABLE, "This replica is stopping. Reconnect and resume.")
