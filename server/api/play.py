"""One Play stream: reading its frames, and choosing when each command is taken.

A move is taken as it is read, and so is the answer to a match that the service has just assigned.
Every other command goes through the backlog, at the pace of its own allowance, so it delays no move.

Reading stops while the player is over its allowance for moves, the backlog is full, too much work is
under way, or the client is behind. So a flood waits in the client's own connection, not in the replica.
"""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Mapping
from functools import partial
from typing import Any

from google.protobuf.message import DecodeError

from salvo.server.api.backlog import Backlog
from salvo.server.api.carrier import Carrier
from salvo.server.api.gate import parse
from salvo.server.api.play_commands import MOST_WORK, PlayCommands, Unary
from salvo.server.api.quotas import CALL_COST, HEAVY_COST, Allowance, Quotas, Work
from salvo.server.api.streams import until_closed
from salvo.server.caller import Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.feed import Feed
from salvo.server.replica import Replica
from salvo.v1 import matches_pb2 as pb

MOST_COMMANDS_IN_FRAME = 1000
# The backlog stops at half of each bound, which leaves the other half to moves.
_BEHIND_BYTES = 1_000_000
_LONGEST_LONE_SHOT_BYTES = 128  # A longer frame is not parsed just to see whether it is one.
_MOVES = frozenset(("fire", "confirm_fleet", "resign"))
_COSTS: dict[str | None, int] = {"confirm_fleet": CALL_COST, "draw_fleet": CALL_COST}
_COSTS |= dict.fromkeys(("challenge", "accept", "rematch"), HEAVY_COST // 2)
_COSTS |= dict.fromkeys(("attend", "follow", "unfollow"), HEAVY_COST)
_PREPAID = ("follow", "accept", "decline")
_MOST_PREPAID_MATCHES = 1000
_LEAST_PAUSE_SECONDS = 0.008  # Commands let through a few at a time still share their commits.


class PlayStream:
    def __init__(
        self, replica: Replica, caller: Caller, feed: Feed, unary: Mapping[str, Unary], quotas: Quotas
    ) -> None:
        self._now = replica.clock.now
        self._caller = caller
        self._feed = feed
        self._quotas = quotas
        self._moves = quotas.allowance(caller, Work.MOVE)
        self._may_play = Scope.PLAY in caller.scopes
        self._room = feed.room
        self._commands = PlayCommands(replica, caller, feed, unary, self._room)
        self._backlog = Backlog()
        self._prepaid: OrderedDict[str, list[str]] = OrderedDict()
        self._backlog_task: asyncio.Task[None] | None = None
        self._paused_until = 0.0  # Set when a shot that was taken at once has overdrawn the allowance.

    async def serve(self, carrier: Carrier) -> None:
        self._feed.on_new_match = self._prepay
        reader = self._feed.start(partial(self._read, carrier))
        try:
            await until_closed(self._feed)
        finally:
            reader.cancel()
            if self._backlog_task is not None:
                self._backlog_task.cancel()
                self._backlog_task = None
            self._commands.leave()

    def _take_lone_shot(self, data: bytes) -> bool:
        """What `_read` would do with the commonest frame, if it need not wait. It saves waking a task."""
        if len(data) > _LONGEST_LONE_SHOT_BYTES or self._paused_until or not self._may_play:
            return False
        try:
            commands = pb.PlayRequest.FromString(data).commands
        except DecodeError:
            return False
        if len(commands) != 1 or self._backlog.follows or self._is_full():
            return False
        command = commands[0]
        if not command.HasField("fire"):
            return False
        self._commands.fire(command.id, command.fire, self._now())
        if (wait := self._moves.spend(1)) > 0:
            self._paused_until = time.monotonic() + max(wait, _LEAST_PAUSE_SECONDS)
        return True

    async def _read(self, carrier: Carrier) -> None:
        backlog, taken = self._backlog, self._commands
        while (data := await carrier.receive(self._take_lone_shot)) is not None:
            if self._paused_until:
                await asyncio.sleep(self._paused_until - time.monotonic())
                self._paused_until = 0.0
            commands = parse(pb.PlayRequest, data).commands
            if len(commands) > MOST_COMMANDS_IN_FRAME:
                raise Refusal(Code.BAD_REQUEST, f"A frame holds at most {MOST_COMMANDS_IN_FRAME} commands.")
            # Every shot of the frame was chosen by now, so whatever it waits for from here on is credited.
            arrived = self._now()
            for command in commands:
                while self._is_full():
                    await self._wait_for_room()
                kind = command.WhichOneof("request")
                if kind == "fire" and self._may_play and not backlog.follows:
                    taken.fire(command.id, command.fire, arrived)
                    wait = self._moves.spend(1)
                else:
                    wait = await self._take_or_defer(command, kind, arrived)
                if wait > 0:
                    await _pause(wait)
            if not commands:
                await _pause(self._moves.spend(CALL_COST))
        self._feed.finished = self._has_nothing_to_come
        self._feed.push(b"")

    def _is_full(self) -> bool:
        return self._commands.work >= MOST_WORK or self._feed.unsent > _BEHIND_BYTES or self._backlog.full

    def _has_nothing_to_come(self) -> bool:
        """A client that has closed its side is served until all is sent."""
        return not (self._backlog or self._commands.work or self._feed.following or self._commands.client)

    async def _work_off_backlog(self) -> None:
        backlog = self._backlog
        while backlog:
            if self._commands.heavy_work >= MOST_WORK // 2 or self._feed.unsent > _BEHIND_BYTES // 2:
                await self._wait_for_room()
                continue
            command = backlog.pop()
            self._room.set()
            # A crowd of anonymous spectators must not spend what the site's pages are read with.
            work = Work.FOLLOW if command.HasField("follow") and not self._caller.anonymous else Work.PLAY
            await self._take_paid(
                command, self._quotas.allowance(self._caller, work, command.follow.match_id)
            )
        self._backlog_task = None

    async def _take_or_defer(self, command: pb.Command, kind: str | None, arrived: int) -> float:
        """Returns how long to wait before the next command."""
        request: Any = getattr(command, kind) if kind else None
        match_id = getattr(request, "match_id", "")
        if kind in _MOVES and self._may_play:
            while match_id in self._backlog.follows:  # The API promises that these keep their order.
                await self._take_paid(self._backlog.pop(match_id), self._moves)
            if kind == "fire":
                self._commands.fire(command.id, request, arrived)
            else:
                self._commands.take(command)
            return self._moves.spend(_COSTS.get(kind, 1))
        if kind and kind in self._prepaid.get(match_id, ()) and match_id not in self._backlog.follows:
            self._prepaid[match_id].remove(kind)
            self._commands.take(command)
        else:
            self._backlog.add(command)
            self._backlog_task = self._backlog_task or self._feed.start(self._work_off_backlog)
        return 0

    async def _take_paid(self, command: pb.Command, allowance: Allowance) -> None:
        wait = allowance.spend(_COSTS.get(command.WhichOneof("request"), 1))
        self._commands.take(command, allowance)
        await _pause(wait)

    def _prepay(self, match_id: str) -> None:
        """Whoever made the match has paid for it, so a player's first look and its answer are free."""
        self._prepaid[match_id] = list(_PREPAID)
        if len(self._prepaid) > _MOST_PREPAID_MATCHES:
            self._prepaid.popitem(last=False)

    async def _wait_for_room(self) -> None:
        self._room.clear()
        await self._room.wait()


async def _pause(seconds: float) -> None:
    if seconds > 0:
        await asyncio.sleep(max(seconds, _LEAST_PAUSE_SECONDS))
