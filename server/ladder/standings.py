"""Keeping each season's table up with its results.

A small table is refitted whenever it is read stale. Otherwise one replica at a
time refits in the background, and rests in proportion to what the fit cost.
"""

import asyncio
import time

from salvo.server.chores import in_background
from salvo.server.ladder.fitting import fitted, with_history
from salvo.server.ladder.ranking import Ranking
from salvo.server.store.competitions.ladders import SeasonId
from salvo.server.store.competitions.leases import Lease
from salvo.server.store.competitions.rulings import Rulings
from salvo.server.store.competitions.tables import StandingsTable, StandingsTables
from salvo.server.store.redis.connection import Store

_SMALL_ENTRIES = 200
_LEASE_SECONDS = 10
_LEAST_REST_SECONDS = 1.0
_REST_PER_WORK = 10
_MOST_REMEMBERED = 32


class Standings:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._tables, self._rulings = StandingsTables(store), Rulings(store)
        self._remembered: dict[SeasonId, StandingsTable] = {}
        self._rankings: dict[SeasonId, Ranking] = {}
        self._fitting: dict[SeasonId, asyncio.Task[None]] = {}
        self._stale: dict[SeasonId, bool] = {}
        store.on_break.append(self.forget)

    def forget(self) -> None:
        self._remembered.clear()
        self._rankings.clear()

    async def table(self, season: SeasonId, *, wait: bool = True) -> StandingsTable:
        tally = await self._tables.tally(season)
        wanted = tally.changes
        if wait and (tally.entries <= _SMALL_ENTRIES or not tally.fitted):
            # A fit that is under way may have read the counts too early, so this can take two.
            while tally.fitted < min(wanted, tally.changes):
                await self._fit(season)
                tally = await self._tables.tally(season)
        elif tally.fitted < wanted:
            self.note_change(season)
        return await self._stored(season, tally.fitted)

    async def ranking(self, season: SeasonId) -> Ranking:
        return self._ranked(season, await self.table(season), await self._rulings.banned())

    async def published(self, season: SeasonId) -> Ranking:
        """The latest fit that is stored. This never writes or fits."""
        tally = await self._tables.tally(season)
        return self._ranked(season, await self._stored(season, tally.fitted), await self._rulings.banned())

    def _ranked(self, season: SeasonId, table: StandingsTable, banned: frozenset[str]) -> Ranking:
        ranking = self._rankings.get(season)
        if ranking is None or ranking.table is not table or ranking.banned != banned:
            ranking = Ranking(table, banned)
            if table.rows:
                if len(self._rankings) >= _MOST_REMEMBERED:
                    self._rankings.clear()
                self._rankings[season] = ranking
        return ranking

    def note_change(self, season: SeasonId) -> None:
        if season not in self._stale:
            in_background(self._catch_up(season))
        self._stale[season] = True

    async def _catch_up(self, season: SeasonId) -> None:
        lease = Lease(self._store, f"fit:{season}")
        try:
            while self._stale[season]:
                self._stale[season] = False
                tally = await self._tables.tally(season)
                if tally.fitted < tally.changes:
                    self._stale[season] = True
                    if await lease.take(_LEASE_SECONDS):
                        started = time.monotonic()
                        await self._fit(season)
                        await lease.end_in((time.monotonic() - started) * _REST_PER_WORK)
                    await asyncio.sleep(_LEAST_REST_SECONDS)
        finally:
            del self._stale[season]

    async def _stored(self, season: SeasonId, changes: int) -> StandingsTable:
        table = self._remembered.get(season, StandingsTable())
        if table.changes < changes:
            table = await self._tables.table(season)
            if len(self._remembered) >= _MOST_REMEMBERED:
                self._remembered.clear()
            self._remembered[season] = table
        return table

    async def _fit(self, season: SeasonId) -> None:
        """Start a fit, or wait for the one under way."""
        if season not in self._fitting:
            self._fitting[season] = in_background(self._publish(season))
        await asyncio.shield(self._fitting[season])

    async def _publish(self, season: SeasonId) -> None:
        try:
            tally = await self._tables.tally(season)
            rows = await asyncio.to_thread(fitted, *await self._tables.counts(season))
            rows, points = with_history(rows, (await self._stored(season, tally.fitted)).rows)
            await self._tables.publish(
                season, StandingsTable(tally.changes, int(time.time() * 1000), rows), points
            )
        finally:
            del self._fitting[season]
