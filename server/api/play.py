"""One Play stream: reading its frames, and choosing when each command is taken.

A move is taken as it is read, and so is the answer to a match that the service has just assigned.
Every other command goes through the backlog, at the pace of its own allowance, so it delays no move.

Reading stops while the player is over its allowance for moves, the backlog is full, too much work is
under way, or the client is behind. So a flood waits in the client's own connection, not in the replica.
"""

import asyncio
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

from salvo.server.api.backlog import Backlog
from salvo.server.api.gate import Receive, parse
from salvo.server.api.play_commands import PlayCommands, Unary
from salvo.server.api.quotas import CALL_COST, HEAVY_COST, Allowance, Quotas, Work
from salvo.server.caller import Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.feed import Feed
from salvo.server.replica import Replica
from salvo.v1 import matches_pb2 as pb

MOST_COMMANDS_IN_FRAME = 1000
# The backlog stops at half of each bound, which leaves the other half to moves.
_MOST_WORK = 4096
_BEHIND_BYTES = 1_000_000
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
        self._room = asyncio.Event()
        self._commands = PlayCommands(replica, caller, feed, unary, self._room)
        self._backlog = Backlog()
        self._prepaid: OrderedDict[str, list[str]] = OrderedDict()
        self._reading = True
        feed.on_new_match = self._prepay

    def finished(self) -> bool:
        """Asked after each write. A client that has closed its side is served until all is sent."""
        self._room.set()
        commands = self._commands
        return not (
            self._reading or self._backlog or commands.work or self._feed.following or commands.client
        )

    def leave(self) -> None:
        self._feed.on_new_match = None  # It would hold this stream in a cycle.
        self._commands.leave()

    async def read(self, receive: Receive) -> None:
        backlog, taken = self._backlog, self._commands
        while (data := await receive()) is not None:
            commands = parse(pb.PlayRequest, data).commands
            if len(commands) > MOST_COMMANDS_IN_FRAME:
                raise Refusal(Code.BAD_REQUEST, f"A frame holds at most {MOST_COMMANDS_IN_FRAME} commands.")
            # Every shot of the frame was chosen by now, so whatever it waits for from here on is credited.
            arrived = self._now()
            for command in commands:
                while taken.work >= _MOST_WORK or self._feed.unsent > _BEHIND_BYTES or backlog.full:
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
        self._reading = False
        self._feed.push(b"")

    async def work_off_backlog(self) -> None:
        backlog = self._backlog
        while True:
            await backlog.wait()
            if self._commands.heavy_work >= _MOST_WORK // 2 or self._feed.unsent > _BEHIND_BYTES // 2:
                await self._wait_for_room()
                continue
            command = backlog.pop()
            self._room.set()
            # A crowd of anonymous spectators must not spend what the site's pages are read with.
            work = Work.FOLLOW if command.HasField("follow") and not self._caller.anonymous else Work.PLAY
            await self._take_paid(
                command, self._quotas.allowance(self._caller, work, command.follow.match_id)
            )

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
