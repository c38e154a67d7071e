"""One Play stream: reading its frames, and answering its commands.

A stream has a bounded amount of work under way. Past that, over its account's
rate, or while its client is behind in reading, no more of its commands are
taken. So a flood waits in the client's own connection and not in the replica's memory.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from salvo._wire.errors import encode_refusal
from salvo.server.api.gate import Receive, as_refusal, check_scope, parse
from salvo.server.api.quotas import CALL_COST, HEAVY_COST, Rate
from salvo.server.api.requests import fleet_of, shot_event
from salvo.server.caller import Caller, Scope
from salvo.server.chores import in_background
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches import seats
from salvo.server.matches.cached import CachedMatch
from salvo.server.matches.commits import no_events
from salvo.server.matches.feed import Feed
from salvo.server.replica import Replica
from salvo.v1 import matches_pb2 as pb

MOST_COMMANDS_IN_FRAME = 1000
_MOST_WORK = 2048
_HEAVY = 16  # The work of a command that can answer with a whole log; a shot's is 1.
_BEHIND_BYTES = 1_000_000
MOST_FOLLOWED = 10_000
_BYTES_FOR_A_COMMAND = 1000
_COSTS: dict[str | None, int] = {"confirm_fleet": CALL_COST, "draw_fleet": CALL_COST}
_COSTS |= dict.fromkeys(("challenge", "accept", "rematch"), HEAVY_COST // 2)
_COSTS |= dict.fromkeys(("attend", "unfollow"), HEAVY_COST)
_LEAST_PAUSE_SECONDS = 0.008  # Commands let through a few at a time still share their commits.
_CLIENT_ID = re.compile(r"[A-Za-z0-9]{8,64}")

Unary = Callable[..., Awaitable[Any]]


class PlayStream:
    def __init__(
        self, replica: Replica, caller: Caller, feed: Feed, unary: Mapping[str, Unary], rate: Rate
    ) -> None:
        """`unary` holds the commands that are answered by their unary twins."""
        self._replica = replica
        self._caller = caller
        self._feed = feed
        self._unary = unary
        self._rate = None if caller.unlimited else rate
        self._may_play = Scope.PLAY in caller.scopes
        self._client = ""
        self._work = 0
        self._room = asyncio.Event()
        self._reading = True

    def finished(self) -> bool:
        """Asked after each write. A client that has closed its side is served until all is sent."""
        self._room.set()
        return not (self._reading or self._work or self._feed.following or self._client)

    async def read(self, receive: Receive) -> None:
        now = self._replica.clock.now
        while (data := await receive()) is not None:
            commands = parse(pb.PlayRequest, data).commands
            if len(commands) > MOST_COMMANDS_IN_FRAME:
                raise Refusal(Code.BAD_REQUEST, f"A frame holds at most {MOST_COMMANDS_IN_FRAME} commands.")
            arrived = now()
            for command in commands:
                while self._work >= _MOST_WORK or self._feed.unsent > _BEHIND_BYTES:
                    self._room.clear()
                    await self._room.wait()
                    arrived = now()
                kind = command.WhichOneof("request")
                if kind == "fire" and self._may_play:
                    self._take_shot(command.id, command.fire, arrived)
                else:
                    self._take(command.id, kind, getattr(command, kind) if kind else None)
                if self._rate is not None:
                    await self._pace(_COSTS.get(kind, 1))
                    arrived = now()
            if not commands:
                await self._pace(CALL_COST)
        self._reading = False
        self._feed.push(b"")

    def _spend(self, cost: float) -> float:
        return self._rate.spend(self._caller.account, cost) if self._rate else 0

    async def _pace(self, cost: int) -> None:
        if (wait := self._spend(cost)) > 0:
            await asyncio.sleep(max(wait, _LEAST_PAUSE_SECONDS))

    def leave(self) -> None:
        if self._client:
            self._replica.attendance.leave(self._caller.player, self._client, self._feed)

    def _take_shot(self, tag: int, request: pb.FireRequest, arrived: int) -> None:
        match_id, number, replica = request.match_id, request.shot_number, self._replica
        try:
            ask = seats.fire(self._caller, match_id, request.at, number, arrived)
            replica.commits.submit(match_id, ask, partial(self._fired, tag, number) if tag else self._landed)
            self._work += 1
        except Refusal as refusal:
            self._refuse(tag, match_id, refusal)

    def _take(self, tag: int, kind: str | None, request: Any) -> None:
        caller = self._caller
        match_id: str = getattr(request, "match_id", "")
        try:
            if request is None:
                raise Refusal(Code.BAD_REQUEST, "The command holds no request that this server knows.")
            if not self._may_play and kind not in ("follow", "unfollow"):
                check_scope(caller, Scope.PLAY)
            if kind == "confirm_fleet":
                ask = seats.confirm_fleet(caller, match_id, fleet_of(request.fleet))
                answer = partial(self._done, pb.Reply(id=tag, confirm_fleet=pb.ConfirmFleetResponse()))
            elif kind == "resign":
                ask = seats.resign(caller, match_id)
                answer = partial(self._done, pb.Reply(id=tag, resign=pb.ResignResponse()))
            elif kind == "unfollow":
                ask, answer = no_events, partial(self._unfollowed, tag)
            else:
                self._take_heavy(tag, kind or "", request, match_id)
                return
            self._replica.commits.submit(match_id, ask, answer)
            self._work += 1
        except Refusal as refusal:
            self._refuse(tag, match_id, refusal)

    def _take_heavy(self, tag: int, kind: str, request: Any, match_id: str) -> None:
        if kind == "follow":
            if len(self._feed.following) >= MOST_FOLLOWED and not self._caller.unlimited:
                raise Refusal(Code.LIMIT_REACHED, f"A stream follows at most {MOST_FOLLOWED} matches.")
            self._replica.reading.follow(
                self._caller, request, self._feed, partial(self._followed, tag, match_id)
            )
        elif kind == "attend":
            if not _CLIENT_ID.fullmatch(request.client_id) or self._client not in ("", request.client_id):
                raise Refusal(Code.BAD_REQUEST, "A stream has one client_id, of 8 to 64 letters and digits.")
            self._client = request.client_id
            in_background(self._answer(tag, kind, "", self._attend()))
        else:
            method = self._unary[kind]
            in_background(self._answer(tag, kind, match_id, method(self._caller, request, self._client)))
        self._work += _HEAVY

    async def _attend(self) -> pb.AttendResponse:
        if self._feed.closed.done():
            return pb.AttendResponse()
        elsewhere = await self._replica.attendance.attend(self._caller.player, self._client, self._feed)
        return pb.AttendResponse(held_elsewhere=elsewhere)

    async def _answer(self, tag: int, kind: str, match_id: str, response: Awaitable[Any]) -> None:
        try:
            self._reply(pb.Reply(id=tag, **{kind: await response}))
        except Exception as error:
            self._refuse(tag, match_id, error)
        finally:
            self._release(_HEAVY)

    def _landed(self, cached: CachedMatch, refusal: Refusal | None) -> None:
        self._release(1)
        if refusal is not None:
            self._refuse(0, cached.id, refusal)

    def _fired(self, tag: int, number: int, cached: CachedMatch, refusal: Refusal | None) -> None:
        fired = None if refusal else pb.FireResponse(event=shot_event(cached, self._caller, number))
        self._done(pb.Reply(id=tag, fire=fired), cached, refusal)

    def _unfollowed(self, tag: int, cached: CachedMatch, refusal: Refusal | None) -> None:
        self._replica.commits.unfollow(cached.id, self._feed)
        self._done(pb.Reply(id=tag, unfollow=pb.UnfollowResponse()), cached, refusal)

    def _done(self, reply: pb.Reply, cached: CachedMatch, refusal: Refusal | None) -> None:
        self._release(1)
        if refusal is None:
            self._reply(reply)
        else:
            self._refuse(reply.id, cached.id, refusal)

    def _followed(self, tag: int, match_id: str, past: bytes, standing: pb.FollowResponse | Refusal) -> None:
        self._release(_HEAVY)
        if not isinstance(standing, Refusal):
            # Resuming one's own match is cheap, so that it is quick after a crash. Reading others is not.
            resuming = standing.HasField("seat") and standing.HasField("clock")
            self._spend(len(past) / _BYTES_FOR_A_COMMAND + (0 if resuming else HEAVY_COST))
            self._feed.push(past)
            self._reply(pb.Reply(id=tag, follow=standing))
            return
        self._refuse(tag, match_id, standing)
        if standing.code is Code.NOT_FOUND and self._client:
            in_background(self._replica.attendance.disown(self._caller.player, match_id))

    def _release(self, work: int) -> None:
        if self._work >= _MOST_WORK:
            self._room.set()
        self._work -= work

    def _reply(self, reply: pb.Reply) -> None:
        if reply.id or reply.HasField("error"):
            self._feed.push(pb.PlayResponse(replies=[reply]).SerializeToString())

    def _refuse(self, tag: int, match_id: str, error: Exception) -> None:
        refusal = as_refusal(error, "Play", self._caller, match_id)
        self._reply(pb.Reply(id=tag, match_id=match_id[:64], error=encode_refusal(refusal)))
