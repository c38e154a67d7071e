"""Carrying out a plan: stop its players' matches, then go through the store until no old name is left.

Every step can be repeated, so a plan that a crash cut short is simply carried out again.
"""

import asyncio

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.erasure.match_names import MatchNames
from salvo.server.ladder.games import Games
from salvo.server.matches.arranging import Arranging
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.packing import NewerFormat
from salvo.server.store import keys
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.classes.people import People
from salvo.server.store.competitions.tickets import Tickets
from salvo.server.store.erasure.items import Items
from salvo.server.store.erasure.plans import Plan, Plans
from salvo.server.store.erasure.sweep import Sweep
from salvo.server.store.matches.inboxes import Inboxes
from salvo.server.store.redis.connection import Store

_NOTICE_MS = 400  # Two heartbeats.
_POLL_SECONDS = 0.05
_MOST_PASSES = 10


class Replacing:
    def __init__(
        self, store: Store, clock: ServiceClock, games: Games, arranging: Arranging, inboxes: Inboxes
    ) -> None:
        self._items, self._plans, self._tickets = Items(store), Plans(store), Tickets(store)
        self._people = People(store)
        self._clock = clock
        self._games = games
        self._arranging = arranging
        self._inboxes = inboxes

    async def carry_out(self, plan: Plan) -> None:
        sweep, names = Sweep(self._items, plan), MatchNames(self._items, plan)
        if plan.erasing:
            await self._people.remove(plan.account)
        for _ in range(_MOST_PASSES):
            await self._until_noticed()
            await self._stop_matches(plan, sweep, names)
            changed = False
            async for found in self._items.all_keys():
                if await self._plans.unfinished() != plan:
                    return  # Another replica has finished it, and the old names may be someone's again.
                changed |= any(await asyncio.gather(*(self._clear(key, sweep, names) for key in found)))
            if not changed:
                await self._plans.finish(plan)
                return await self._until_noticed()
            # A replica can write an old name from memory, which the next pass then finds.
            await self._items.have_replicas_forget()
        raise Refusal(Code.INTERNAL, "The old names keep coming back into the store. Run this again.")

    async def _until_noticed(self) -> None:
        until = self._clock.now() + _NOTICE_MS
        while self._clock.settled < until:
            await asyncio.sleep(_POLL_SECONDS)

    async def _stop_matches(self, plan: Plan, sweep: Sweep, names: MatchNames) -> None:
        """A match is filed under the names that it began with, so that must be over before they change."""
        async for found in self._items.all_keys():
            await asyncio.gather(*map(sweep.leave_queue, found))
        for player in plan.names:
            for match_id in await self._tickets.live_of(player):
                await self._games.stop(match_id)
        async for found in self._items.all_keys():
            logs = [key for key in found if keys.match_of(key, "log")]
            for key, opening in zip(logs, await asyncio.gather(*map(self._items.opening, logs)), strict=True):
                if players := names.players_in(opening):
                    match_id = keys.match_of(key, "log")
                    await self._arranging.void(match_id)
                    while await self._items.is_unfiled(match_id):
                        await asyncio.sleep(_POLL_SECONDS)
                    for player in players:  # Filing passes over a player that is out of the directory.
                        await self._inboxes.take_back(StoredPlayer(player, plan.account, False), match_id)

    async def _clear(self, key: bytes, sweep: Sweep, names: MatchNames) -> bool:
        if keys.match_of(key, "log"):
            return await names.clear_log(key, await self._items.opening(key))
        if keys.is_damaged(key):
            return await names.clear_damaged(key)
        if not (match_id := keys.match_of(key, "archive")):
            return await sweep.clear(key)
        try:
            return await names.clear_record(key, await self._items.record(key))
        except NewerFormat:
            message = f"Match {match_id} was stored by a newer Salvo. Upgrade this server."
            raise Refusal(Code.NEWER_FORMAT, message) from None
