"""What one player asks and hears on its Play stream, however often that is reopened.

Nothing queued outlives its connection: after a break, calls are sent again and each
match is followed again from its last event. Only then is it `caught_up`, and moved in.
"""

import asyncio
import itertools
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from salvo._wire.errors import decode_refusal
from salvo.sdk._connection.attempts import breakage, pause_before
from salvo.sdk._connection.connection import Connection
from salvo.sdk._connection.feed import FeedReader
from salvo.sdk._connection.play import stay_connected
from salvo.server.engine.events import Ended, Event, FleetConfirmed, Shot
from salvo.server.engine.match import Phase
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1 import matches_pb2 as pb

_ATTEND_ID = 1


class MatchOnStream:
    """A match on the stream.

    `epoch` grows whenever a shot that was sent may have been lost. `interrupted`
    is set when what the bot knows of the match no longer holds: the log was
    rewound, or another client has the seat or gives it back.

    `aside` is true from when the server refuses the match as damaged, which
    `on_aside` hears each time, until there is news of the match.
    """

    def __init__(self, match_id: str, on_aside: Callable[[Refusal], object]) -> None:
        self.aside = False
        self._on_aside = on_aside
        self._restored = asyncio.Event()
        self.feed = FeedReader(match_id)
        self.caught_up = False
        self.epoch = 0
        self.refused_shot: Refusal | None = None
        self.changed = asyncio.Event()
        self.stopped = asyncio.Event()
        self.interrupted = asyncio.Event()
        self.charged_ms = [0, 0]

    async def wait_out(self, refusal: Refusal, retry: int) -> None:
        """Wait until a refused command is worth sending again."""
        if refusal.code is Code.INTERNAL and refusal.retry_after:
            self._on_aside(refusal)
            self.aside = True
            self._restored.clear()
            with suppress(TimeoutError):  # A retried match's clock runs, so news of it ends the wait.
                async with asyncio.timeout(refusal.retry_after):
                    await self._restored.wait()
        else:
            await asyncio.sleep(refusal.retry_after or pause_before(retry))

    def restore(self) -> None:
        self.aside = False
        self._restored.set()

    def charge(self, event: Event) -> None:
        fact = event.fact
        if isinstance(fact, Shot | FleetConfirmed):
            self.charged_ms[fact.seat] += event.charged_ms
        elif isinstance(fact, Ended) and fact.winner is not None:
            self.charged_ms[1 - fact.winner] += event.charged_ms


class PlayerStream:
    def __init__(self, connection: Connection, on_assigned: Callable[[str], object]) -> None:
        self.attending = asyncio.Event()
        self.broken = asyncio.Event()
        self.held_elsewhere: set[str] = set()
        self._connection = connection
        self._on_assigned = on_assigned
        self.client_id = secrets.token_hex(16)
        self._ids = itertools.count(_ATTEND_ID + 1)
        self.unsent: list[pb.Command] = []
        self.ready = asyncio.Event()
        self._asked: dict[int, tuple[asyncio.Future[pb.Reply | None], MatchOnStream | None]] = {}
        self._followed: dict[str, MatchOnStream] = {}

    def send(self, command: pb.Command) -> None:
        """Queue a command for this connection only."""
        self.unsent.append(command)
        self.ready.set()

    async def call_once(self, command: pb.Command, following: MatchOnStream | None = None) -> pb.Reply | None:
        """A command's answer, or None if the connection breaks first."""
        command.id = next(self._ids)
        answered: asyncio.Future[pb.Reply | None] = asyncio.get_running_loop().create_future()
        self._asked[command.id] = answered, following
        self.send(command)
        reply = await answered
        if reply and reply.HasField("error"):
            raise decode_refusal(reply.error)
        return reply

    async def call(self, command: pb.Command, following: MatchOnStream | None = None) -> pb.Reply:
        """Send a command until it is answered, waiting out the refusals that waiting can cure.

        They are raised once the client's patience is spent, except that a running match is never given up.
        """
        retries, give_up = itertools.count(), 0.0
        while True:
            while not self.attending.is_set():
                await self.attending.wait()
            if following:
                command.follow.CopyFrom(following.feed.resume())
            try:
                if reply := await self.call_once(command, following):
                    return reply
            except Refusal as error:
                refusal = breakage(error)
                if following:
                    await following.wait_out(refusal, next(retries))
                    continue
                give_up = give_up or time.monotonic() + self._connection.replicas.patience
                if time.monotonic() > give_up:
                    raise
                await asyncio.sleep(refusal.retry_after or pause_before(next(retries)))

    async def follow(self, following: MatchOnStream) -> None:
        """Keep a match's feed coming until the match is over."""
        self._followed[following.feed.match_id] = following
        try:
            while not following.feed.over:
                await self.call(pb.Command(), following)
                if following.caught_up and not following.feed.over:
                    following.stopped.clear()
                    await following.stopped.wait()
        finally:
            del self._followed[following.feed.match_id]

    async def run(self) -> NoReturn:
        """Stay connected. Raises the refusal that makes that impossible."""
        try:
            await stay_connected(self._connection, self, lambda _: self._forget_connection())
        except Refusal:
            self._forget_connection()
            raise

    def resume(self, now: float) -> None:
        self.send(pb.Command(id=_ATTEND_ID, attend=pb.AttendRequest(client_id=self.client_id)))

    def receive(self, frame: pb.PlayResponse, now: float) -> None:
        for event in frame.events:
            following = self._followed.get(event.match_id)
            if following is None:
                continue
            if following.aside:
                following.restore()
            if event.rewound:
                following.epoch += 1
                following.charged_ms = [0, 0]
                following.interrupted.set()
            feed = following.feed
            if folded := feed.fold(event):
                following.charge(folded)
            if feed.over:
                following.stopped.set()
            elif feed.state and (feed.state.turn == feed.seat or feed.state.phase is not Phase.BATTLE):
                following.changed.set()
        for reply in frame.replies:
            self._answer(reply)
        if frame.assigned:
            self._change_hands(self.held_elsewhere.intersection(frame.assigned))
        for match_id in frame.assigned:
            if match_id in self._followed:
                self._followed[match_id].restore()
            self._on_assigned(match_id)

    def _change_hands(self, match_ids: set[str]) -> None:
        self.held_elsewhere ^= match_ids
        for match_id in match_ids & self._followed.keys():
            self._followed[match_id].interrupted.set()

    def _answer(self, reply: pb.Reply) -> None:
        if reply.id == _ATTEND_ID:
            if reply.HasField("error"):
                raise decode_refusal(reply.error)
            held = set(reply.attend.held_elsewhere)
            # A match that ended elsewhere is not listed, and stays another's until its end has been read.
            self._change_hands(
                (held - self.held_elsewhere) | (self.held_elsewhere - held - self._followed.keys())
            )
            self.broken.clear()
            self.attending.set()
        elif reply.id in self._asked:
            answered, following = self._asked.pop(reply.id)
            if following and reply.HasField("follow"):
                following.feed.catch_up(reply.follow)
                following.restore()
                following.caught_up = True
                following.epoch += 1
                following.changed.set()
            if not answered.done():
                answered.set_result(reply)
        elif reply.HasField("error") and (following := self._followed.get(reply.match_id)):
            following.refused_shot = decode_refusal(reply.error)
            following.changed.set()

    def _forget_connection(self) -> None:
        self.attending.clear()
        self.broken.set()
        self.unsent.clear()
        for answered, _ in self._asked.values():
            if not answered.done():
                answered.set_result(None)
        self._asked.clear()
        for following in self._followed.values():
            following.caught_up = False
            following.stopped.set()
