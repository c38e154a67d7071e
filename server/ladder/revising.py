"""Undoing a voiding, and showing what a voiding or its undoing would do.

A result stays void while any ground for that stands: the match itself, or either of its players.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import NamedTuple

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.ladder.forecast import Move, moves
from salvo.server.ladder.standings import Standings
from salvo.server.matches.arranging import Arranging
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.ids import no_such_match
from salvo.server.store.accounts.directory import Directory
from salvo.server.store.acts import Act, Acts, checked_reason
from salvo.server.store.competitions.ladders import Ladders, Season, SeasonId
from salvo.server.store.competitions.results import RatedResult, Results
from salvo.server.store.competitions.rulings import Rulings
from salvo.server.store.competitions.tables import StandingsTables
from salvo.server.store.competitions.tickets import Tickets
from salvo.server.store.redis.connection import Store
from salvo.server.worker import Worker


class Selection(NamedTuple):
    """One match, or else a player's rated matches, in one season or in all."""

    match_id: str = ""
    player: str = ""
    season: SeasonId | None = None


class SeasonEffect(NamedTuple):
    id: SeasonId
    season: Season
    results: int
    moves: list[Move]


class Revising:
    def __init__(
        self,
        store: Store,
        standings: Standings,
        arranging: Arranging,
        directory: Directory,
        clock: ServiceClock,
    ) -> None:
        self._results, self._tickets, self._tables = Results(store), Tickets(store), StandingsTables(store)
        self._acts, self._rulings, self._ladders = Acts(store), Rulings(store), Ladders(store)
        self._standings = standings
        self._arranging = arranging
        self._directory = directory
        self._clock = clock

    async def restore(self, which: Selection, by: str, reason: str) -> int:
        reason, restored = checked_reason(reason), 0
        if which.match_id:
            await self._check_has_result(which.match_id)
        subject = which.match_id or f"{which.player} {which.season or ''}".strip()
        await self._acts.add(Act(self._clock.now(), by, "undo_void", subject, reason))
        async for results in self._chosen(which):
            owners = await self._owners(results)
            done = (self._results.restore(each, which.player, owners) for each in results if each.voided)
            restored += sum(await asyncio.gather(*done))
            for season in {result.season for result in results}:
                self._standings.note_change(season)
        return restored

    async def effects(self, which: Selection, worker: Worker, *, undo: bool) -> list[SeasonEffect]:
        if which.match_id and undo:
            await self._check_has_result(which.match_id)
        by_season: dict[SeasonId, list[RatedResult]] = {}
        async for results in self._chosen(which):
            counted = [result for result in results if not result.voided]
            for result in await self._results.restorable(results, which.player) if undo else counted:
                by_season.setdefault(result.season, []).append(result)
        banned, effects = await self._rulings.banned(), []
        for season_id, results in sorted(by_season.items()):
            season = (await self._ladders.get(season_id.ladder)).seasons[season_id.number - 1]
            entries, chunks = await self._tables.counts(season_id)
            moved = await worker.run(moves, entries, chunks, banned, results, await self._owners(results))
            effects.append(SeasonEffect(season_id, season, len(results), moved))
        return effects

    async def live(self, which: Selection) -> int:
        """How many live matches a voiding would stop."""
        if which.player:
            return len(await self._tickets.live_of(which.player, which.season))
        if await self._results.of([which.match_id]):
            return 0
        if (match := await self._arranging.state(which.match_id)) is None:
            raise no_such_match(which.match_id)
        return int(match.outcome is None)

    async def _chosen(self, which: Selection) -> AsyncIterator[list[RatedResult]]:
        if which.match_id:
            yield await self._results.of([which.match_id])
        else:
            async for results in self._results.all_of(which.player, which.season):
                yield results

    async def _check_has_result(self, match_id: str) -> None:
        if not await self._results.of([match_id]):
            message = f"No ladder has a result of {match_id}. A stopped match cannot be restored."
            raise Refusal(Code.NOT_FOUND, message)

    async def _owners(self, results: Sequence[RatedResult]) -> dict[str, str]:
        names = {name for result in results for name in result.players}
        players = {name: await self._directory.player(name) for name in names}
        return {name: player.account if player else name for name, player in players.items()}
