"""Carrying out the commands of one Play stream, and answering them.

Whatever goes wrong with a command is that command's refusal. It never ends the stream.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from salvo._wire.errors import encode_refusal
from salvo.server.api.gate import as_refusal, check_scope
from salvo.server.api.quotas import HEAVY_COST, Allowance
from salvo.server.api.requests import fire_response, fleet_of
from salvo.server.caller import Caller, Scope
from salvo.server.chores import in_background
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches import seats
from salvo.server.matches.cached import CachedMatch
from salvo.server.matches.commits import no_events
from salvo.server.matches.feed import Feed
from salvo.server.replica import Replica
from salvo.v1 import matches_pb2 as pb

MOST_FOLLOWED = 10_000
MOST_WORK = 4096
_HEAVY = 16  # The work of a command that can answer with a whole log; a move's is 1.
_BYTES_FOR_A_COMMAND = 1000
_CLIENT_ID = re.compile(r"[A-Za-z0-9]{8,64}")

Unary = Callable[..., Awaitable[Any]]


class PlayCommands:
    def __init__(
        self, replica: Replica, caller: Caller, feed: Feed, unary: Mapping[str, Unary], room: asyncio.Event
    ) -> None:
        """`unary` holds the commands that their unary twins answer. `room` is set when more can be taken."""
        self.client = ""
        self.work = 0
        """How much has been taken and not yet answered. `heavy_work` is the part that is not moves."""
        self.heavy_work = 0
        self._replica = replica
        self._caller = caller
        self._hosted = caller.player.hosted
        self._feed = feed
        self._unary = unary
        self._room = room

    def leave(self) -> None:
        if self.client:
            self._replica.attendance.leave(self._caller.player, self.client, self._feed)

    def fire(self, tag: int, request: pb.FireRequest, arrived: int) -> None:
        match_id = request.match_id
        answer = partial(self._fired, tag, request.shot_number) if tag else self._landed
        try:
            if self._hosted:
                ask = seats.fire_as_host(self._caller, request)
                self._replica.commits.submit(match_id, ask, answer).hosted = True
            else:
                ask = seats.fire(self._caller, match_id, request, arrived)
                self._replica.commits.submit(match_id, ask, answer)
            self.work += 1
        except Exception as error:
            self._refuse(tag, match_id, error)

    def take(self, command: pb.Command, paid_from: Allowance | None = None) -> None:
        """Anything but a shot that the token may fire. A follow's true cost is settled with `paid_from`."""
        caller, tag, kind = self._caller, command.id, command.WhichOneof("request")
        request: Any = getattr(command, kind) if kind else None
        match_id: str = getattr(request, "match_id", "")
        try:
            if kind is None:
                raise Refusal(Code.BAD_REQUEST, "The command holds no request that this server knows.")
            if kind not in ("follow", "unfollow"):
                check_scope(caller, Scope.PLAY)
            if kind == "confirm_fleet":
                ask = seats.confirm_fleet(caller, match_id, fleet_of(request.fleet), request.thought_ms)
                reply = pb.Reply(id=tag, confirm_fleet=pb.ConfirmFleetResponse())
            elif kind == "resign":
                ask, reply = seats.resign(caller, match_id), pb.Reply(id=tag, resign=pb.ResignResponse())
            else:
                self._take_heavy(tag, kind, request, match_id, paid_from)
                return
            self._replica.commits.submit(match_id, ask, partial(self._moved, reply))
            self.work += 1
        except Exception as error:
            self._refuse(tag, match_id, error)

    def _take_heavy(
        self, tag: int, kind: str, request: Any, match_id: str, paid_from: Allowance | None
    ) -> None:
        if kind == "follow":
            if len(self._feed.following) >= MOST_FOLLOWED and not self._caller.unlimited:
                raise Refusal(Code.LIMIT_REACHED, f"A stream follows at most {MOST_FOLLOWED} matches.")
            tell = partial(self._followed, tag, match_id, paid_from)
            self._replica.reading.follow(self._caller, request, self._feed, tell)
        elif kind == "unfollow":
            self._replica.commits.submit(match_id, no_events, partial(self._unfollowed, tag))
        elif kind == "attend":
            if not _CLIENT_ID.fullmatch(request.client_id) or self.client not in ("", request.client_id):
                raise Refusal(Code.BAD_REQUEST, "A stream has one client_id, of 8 to 64 letters and digits.")
            self.client = request.client_id
            in_background(self._answer(tag, kind, "", self._attend()))
        else:
            method = self._unary[kind]
            in_background(self._answer(tag, kind, match_id, method(self._caller, request, self.client)))
        self.work += _HEAVY
        self.heavy_work += _HEAVY

    async def _attend(self) -> pb.AttendResponse:
        if self._feed.closed.done():
            return pb.AttendResponse()
        elsewhere = await self._replica.attendance.attend(self._caller, self.client, self._feed)
        return pb.AttendResponse(held_elsewhere=elsewhere)

    async def _answer(self, tag: int, kind: str, match_id: str, response: Awaitable[Any]) -> None:
        try:
            self._reply(pb.Reply(id=tag, **{kind: await response}))
        except Exception as error:
            self._refuse(tag, match_id, error)
        finally:
            self._release_heavy()

    def _landed(self, cached: CachedMatch, refusal: Refusal | None) -> None:
        if self.work >= MOST_WORK:
            self._room.set()
        self.work -= 1
        if refusal is not None:
            self._refuse(0, cached.id, refusal)

    def _fired(self, tag: int, number: int, cached: CachedMatch, refusal: Refusal | None) -> None:
        try:
            fired = None if refusal else fire_response(cached, self._caller, number)
        except Exception as error:
            self._moved(pb.Reply(id=tag), cached, error)
        else:
            self._moved(pb.Reply(id=tag, fire=fired), cached, refusal)

    def _moved(self, reply: pb.Reply, cached: CachedMatch, failure: Exception | None) -> None:
        self._landed(cached, None)
        self._conclude(reply, cached.id, failure)

    def _unfollowed(self, tag: int, cached: CachedMatch, refusal: Refusal | None) -> None:
        self._release_heavy()
        self._replica.commits.unfollow(cached.id, self._feed)
        self._conclude(pb.Reply(id=tag, unfollow=pb.UnfollowResponse()), cached.id, refusal)

    def _followed(
        self,
        tag: int,
        match_id: str,
        paid_from: Allowance | None,
        past: bytes,
        standing: pb.FollowResponse | Refusal,
    ) -> None:
        self._release_heavy()
        if isinstance(standing, Refusal):
            self._refuse(tag, match_id, standing)
            if standing.code is Code.NOT_FOUND and self.client:
                in_background(self._replica.attendance.disown(self._caller.player, match_id))
            return
        if paid_from is not None:
            # Resuming one's own match is cheap, so that it is quick after a crash. Reading others is not.
            resuming = standing.HasField("seat") and standing.HasField("clock")
            paid_from.adjust(len(past) / _BYTES_FOR_A_COMMAND - (HEAVY_COST - 1 if resuming else 0))
        self._feed.push(past)
        self._reply(pb.Reply(id=tag, follow=standing))

    def _release_heavy(self) -> None:
        self.work -= _HEAVY
        self.heavy_work -= _HEAVY
        self._room.set()

    def _conclude(self, reply: pb.Reply, match_id: str, failure: Exception | None) -> None:
        if failure is None:
            self._reply(reply)
        else:
            self._refuse(reply.id, match_id, failure)

    def _reply(self, reply: pb.Reply) -> None:
        if reply.id or reply.HasField("error"):
            self._feed.push(pb.PlayResponse(replies=[reply]).SerializeToString())

    def _refuse(self, tag: int, match_id: str, error: Exception) -> None:
        refusal = as_refusal(error, "Play", self._caller, match_id)
        self._reply(pb.Reply(id=tag, match_id=match_id[:64], error=encode_refusal(refusal)))
