"""The faults that need a match of their own: a crash loop, damage, and a flood of challenges.

The pair plays that match on replicas of today's code, while the crowd plays on everywhere.
"""

import asyncio
import time
from contextlib import aclosing

from salvo.load.chaos.checker import Violation, check_crash_loop, check_set_aside
from salvo.load.chaos.clients import STRANGER
from salvo.load.chaos.crowd import PATIENCE_SECONDS, Crowd
from salvo.load.chaos.schedule import FaultKind, PlannedFault
from salvo.load.chaos.service import ServiceUnderTest
from salvo.sdk import Client
from salvo.sdk._connection.client import connection_of
from salvo.sdk._connection.rpcs import Rpcs
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.credit import MOST_DOUBT_MS

_LONGEST_LOOP_SECONDS = MOST_DOUBT_MS / 1000
"""A seat that is wrongly given the benefit of the doubt outlasts this."""
_FEWEST_CRASHES = 2
_LIFE_SECONDS = 0.3  # Long enough for a heartbeat to say that the replica has served.
_FLOODERS = 8
_CHALLENGES_A_SECOND = 200
_NOTICE_SECONDS = 15
_POLL_SECONDS = 0.05


class Ordeals:
    def __init__(self, service: ServiceUnderTest, crowd: Crowd, violations: list[Violation]) -> None:
        self.by_kind = {
            FaultKind.CRASH_LOOP: self._crash_loop,
            FaultKind.DAMAGE_AND_VOID: self._damage,
            FaultKind.DAMAGE_AND_RETRY: self._damage,
            FaultKind.FLOOD: self._flood,
        }
        self._service = service
        self._crowd = crowd
        self._pair = crowd.pair
        self._operator = Rpcs(connection_of(crowd.operator))
        self._violations = violations

    async def check_nothing_is_set_aside(self) -> None:
        self._violations += check_set_aside(await self._set_aside(), damaged=set())

    async def _crash_loop(self, fault: PlannedFault) -> None:
        """The guest stalls on a healthy replica, and the loop goes on until it has lost."""
        pair, healthy = self._pair, self._service.other_than(fault.replica)[0]
        pair.guest.stall()
        async with pair.in_battle(healthy, healthy) as match_id:
            began, crashes = time.monotonic(), 0
            while time.monotonic() - began < _LONGEST_LOOP_SECONDS and not (
                pair.is_over() and crashes >= _FEWEST_CRASHES
            ):
                await self._visit(fault.replica, match_id)
                await self._service.crash(fault.replica)
                crashes += 1
            self._violations += check_crash_loop(match_id, crashes, lost=pair.is_over())

    async def _visit(self, place: int, match_id: str) -> None:
        """Have the staller's opponent heard there, since a replica that never served credits nobody."""
        host, address = self._pair.host, self._service.relays[place].address
        async with (
            Client(address, self._pair.tokens[host], player=host.name) as client,
            aclosing(client.follow(match_id)) as updates,
        ):
            await anext(updates)
            await asyncio.sleep(_LIFE_SECONDS)

    async def _damage(self, fault: PlannedFault) -> None:
        pair, voiding = self._pair, fault.kind is FaultKind.DAMAGE_AND_VOID
        async with pair.in_battle(*self._service.other_than(fault.replica)) as match_id:
            for player in (pair.host, pair.guest):
                player.expect_damage(match_id, voided=voiding)
            await self._service.damage(match_id)
            give_up = time.monotonic() + _NOTICE_SECONDS
            while match_id not in await self._set_aside() and time.monotonic() < give_up:
                await asyncio.sleep(_POLL_SECONDS)
            await asyncio.sleep(fault.seconds)
            await anext(self._crowd.operator.list_matches(pair.host.name), None)  # It must not fail.
            self._violations += check_set_aside(await self._set_aside(), damaged={match_id})
            if voiding:
                await self._operator.void_matches(match_id=match_id, reason="a chaos run")
            else:
                await self._service.repair(match_id)
                await self._operator.retry_set_aside(name=match_id, reason="a chaos run")

    async def _set_aside(self) -> set[str]:
        return {each.name for each in (await self._operator.get_status()).set_aside}

    async def _flood(self, fault: PlannedFault) -> None:
        """For the whole of a match, a stranger challenges the guest and cancels at once."""
        address = self._service.other_than(fault.replica)[0]
        async with (
            self._pair.in_battle(address, address),
            Client(address, self._crowd.strangers_token, player=STRANGER) as stranger,
            asyncio.timeout(PATIENCE_SECONDS),
        ):
            await asyncio.gather(*(self._pester(stranger) for _ in range(_FLOODERS)))

    async def _pester(self, stranger: Client) -> None:
        while not self._pair.is_over():
            pause = asyncio.create_task(asyncio.sleep(_FLOODERS / _CHALLENGES_A_SECOND))
            try:
                await stranger.cancel((await stranger.challenge(self._pair.guest.name)).id)
            except Refusal as refusal:
                if refusal.code not in (Code.LIMIT_REACHED, Code.OVERLOADED):
                    raise
            await pause
