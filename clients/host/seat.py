"""A hosted bot's seat in one match.

The bot is shown the whole of its time, however long the host kept it waiting, and each move says how
long it thought. Only a fault of the bot's own costs it the game.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from random import Random
from typing import Any

from salvo._wire.game import encode_fleet
from salvo.host.confined_bot import Move
from salvo.host.installed import InstalledVersion
from salvo.sdk._connection.stream import PlayerStream
from salvo.sdk._game.conduct import Faulted
from salvo.sdk._game.view import View
from salvo.sdk._running.admission import RunnerAdmission
from salvo.sdk._running.stream_seat import StreamSeat, fire_request
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.match import Match, Phase
from salvo.server.engine.refusal import Refusal
from salvo.v1 import matches_pb2 as pb


class HostedSeat(StreamSeat):
    """`choose` gives the version that a match names, or else the current one. It plays the whole match."""

    def __init__(
        self,
        stream: PlayerStream,
        match_id: str,
        admission: RunnerAdmission,
        choose: Callable[[str], Awaitable[InstalledVersion]],
    ) -> None:
        super().__init__(stream, match_id)
        self.installed: InstalledVersion | None = None
        self._admission = admission
        self._choose = choose
        self._stale = False
        self._thought: tuple[tuple[str, int], asyncio.Task[Move | None]] | None = None

    async def stop_thinking(self) -> None:
        if self._thought:
            self._thought[1].cancel()
            await asyncio.gather(self._thought[1], return_exceptions=True)

    def _forget_bot(self) -> None:
        self._stale = True

    def _notice(self, state: Match) -> None:
        if state.phase is not Phase.CHALLENGE:
            self._admission.places.add(self._id)

    def _stand_down(self) -> None:
        self._admission.release(self._id)

    async def _move(self, state: Match, seat: int) -> None:
        if state.phase is Phase.CHALLENGE:
            await self._answer_challenge(state)
            return
        if self._failed:
            await self._call(pb.Command(resign=pb.ResignRequest(match_id=self._id)))
            return
        epoch, placing = self._following.epoch, state.phase is Phase.PLACEMENT
        number = state.sides[seat].fired + 1
        move = await self._ask("place" if placing else "fire", number, state, seat)
        if move is None:
            self._failed = True
            self._following.changed.set()
        elif placing:
            fleet = encode_fleet(move.value)
            confirm = pb.ConfirmFleetRequest(match_id=self._id, fleet=fleet, thought_ms=move.thought_ms)
            await self._call(pb.Command(confirm_fleet=confirm))
        elif self._following.caught_up and self._following.epoch == epoch:
            fire = fire_request(self._id, move.value, number)
            fire.thought_ms = move.thought_ms
            self._stream.send(pb.Command(fire=fire))

    async def _answer_challenge(self, state: Match) -> None:
        if state.terms.rules.name in (await self._choose("")).version.rules:
            await self._admission.wait(self._id)
            if await self._accept() is None:
                return
        await self._call(pb.Command(decline=pb.DeclineRequest(match_id=self._id)))

    async def _ask(self, hook: str, number: int, state: Match, seat: int) -> Move | None:
        """The bot's move, or None if it has forfeited. It is asked once, however often it is sent."""
        if self.installed is None:
            self.installed = await self._choose(state.terms.versions[seat])
            self.installed.matches.add(self._id)
        if self._stale:
            if self._thought:
                await asyncio.wait([self._thought[1]])
                await self.installed.abandon(View(state, seat))
            self._thought, self._stale = None, False
        if self._thought is None or self._thought[0] != (hook, number):
            thinking = self._think(self.installed, hook, View(state, seat), state.allowed())
            self._thought = (hook, number), asyncio.create_task(thinking)
        # Cutting a thought short would end the process, and with it what the bot knows of its other games.
        try:
            return await asyncio.shield(self._thought[1])
        except Refusal:  # The bundle could not be fetched, which is to be tried again.
            self._thought = None
            raise

    async def _think(
        self, installed: InstalledVersion, hook: str, view: View, allowed_ms: int
    ) -> Move | None:
        try:
            return await installed.move(hook, view)
        except Faulted as fault:
            if fault.kind != "slow":
                return None
        # The server ignores a move that took too long, and applies the match's own timeout policy.
        unused: Any = (
            random_fleet(view.rules, Random()) if hook == "place" else view.open_cells[: view.shots_due]
        )
        return Move(unused, allowed_ms + 1)

    async def _conclude(self, view: View) -> None:
        if self.installed is None or self._thought is None:
            return
        if await self._thought[1] is None or self._stale:
            await self.installed.abandon(view)
        else:
            with suppress(Faulted):  # It is in the log, and the game is over.
                await self.installed.move("on_result", view)
