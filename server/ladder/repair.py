"""What an operator does to ladders. Each act is logged before it takes effect, and can be repeated."""

import asyncio
from collections.abc import Callable, Sequence

from salvo.server.engine.events import Ended, Reason
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.ladder.games import Games
from salvo.server.ladder.standings import Standings
from salvo.server.matches.arranging import Arranging
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.ids import no_such_match
from salvo.server.store.acts import Act, Acts, checked_reason
from salvo.server.store.competitions.ladders import Ladder, LadderId, Ladders, SeasonId
from salvo.server.store.competitions.results import RatedResult, Results
from salvo.server.store.competitions.rulings import Ruling, Rulings
from salvo.server.store.competitions.tickets import Tickets
from salvo.server.store.damage import contained
from salvo.server.store.redis.connection import Store


class Repair:
    def __init__(
        self, store: Store, games: Games, standings: Standings, arranging: Arranging, clock: ServiceClock
    ) -> None:
        self._ladders, self._tickets, self._results = Ladders(store), Tickets(store), Results(store)
        self._acts, self._rulings = Acts(store), Rulings(store)
        self._games = games
        self._standings = standings
        self._arranging = arranging
        self._clock = clock

    async def change(
        self, ladder_id: LadderId, change: Callable[[Ladder, int], Ladder], by: str, reason: str
    ) -> Ladder:
        """Apply `change` to the ladder and the time, and log what it altered."""
        reason, logged = checked_reason(reason), set[tuple[str, str]]()
        while True:
            before = await self._ladders.get(ladder_id)
            after = change(before, self._clock.now())
            for act in _acts(before, after):
                if act not in logged:
                    logged.add(act)
                    await self._log(by, *act, reason)
            if after == before or await self._ladders.save(after):
                return after

    async def rule(self, name: str, ruling: Ruling | None, by: str, reason: str, *, account: bool) -> None:
        """Bench or ban a player or an account, or with None readmit it."""
        reason = checked_reason(reason)
        if account and ruling:
            self._clock.require_upgrade("A ruling on a whole account")
        if await self._rulings.on([name], accounts=account) != [ruling]:
            act = "readmit" if ruling is None else "ban" if ruling.banned else "bench"
            await self._log(by, f"{act}_account" if account else act, name, reason)
            await self._rulings.set(name, ruling, account=account)

    async def void_match(self, match_id: str, by: str, reason: str) -> int:
        reason = checked_reason(reason)
        # A result is kept before its arrangement is dropped, so in this order a rated match is always found.
        if await self._tickets.live(match_id):
            await self._log(by, "void", match_id, reason)
            # The mark comes first: if the match ends before it is stopped, its result is not counted.
            voided = await self._results.void_ahead(match_id)
            await self._games.stop(match_id)
            return int(voided)
        if results := await self._results.of([match_id]):
            if not results[0].voided:
                await self._log(by, "void", match_id, reason)
            count = await self._void_results(results)
            await self._arranging.void(match_id)  # Its log may be damaged, or have lost its end.
            return count
        return await self._stop_unrated(match_id, by, reason)

    async def void_player(self, player: str, by: str, reason: str, season: SeasonId | None = None) -> int:
        await self._log(by, "void", f"{player} {season or ''}".strip(), checked_reason(reason))
        voided = sum(await asyncio.gather(*map(self._void_live, await self._tickets.live_of(player, season))))
        async for results in self._results.all_of(player, season):
            voided += await self._void_results(results, player)
        return voided

    async def _void_live(self, match_id: str) -> int:
        """Once it is marked, a match counts for no one, even if it cannot be stopped."""
        voided = await self._results.void_ahead(match_id)
        with contained(f"match {match_id}"):
            await self._games.stop(match_id)
        return int(voided)

    async def _void_results(self, results: Sequence[RatedResult], player: str = "") -> int:
        """Those that are void already gain a further ground."""
        done = await asyncio.gather(*(self._results.void(result, player) for result in results))
        for season in {result.season for result in results}:
            self._standings.note_change(season)
        return sum(done)

    async def _stop_unrated(self, match_id: str, by: str, reason: str) -> int:
        try:
            match = await self._arranging.state(match_id)
        except Refusal as refusal:
            if refusal.code is Code.UNAVAILABLE:
                raise
            await self._log(by, "void", match_id, reason)  # Its log cannot be read, but can be voided.
            await self._arranging.void(match_id)
            return 1
        if match is None:
            raise no_such_match(match_id)
        if live := match.outcome is None:
            await self._log(by, "void", match_id, reason)
            match = await self._arranging.void(match_id) or match
        if isinstance(match.outcome, Ended) and match.outcome.reason is not Reason.VOIDED:
            raise Refusal(
                Code.MATCH_OVER, "This match is over and counts on no ladder, so it cannot be voided."
            )
        return int(live)

    async def _log(self, by: str, act: str, subject: str, reason: str) -> None:
        await self._acts.add(Act(self._clock.now(), by, act, subject, reason))


def _acts(before: Ladder, after: Ladder) -> list[tuple[str, str]]:
    """The acts, and their subjects, that lead from one state of a ladder to another."""
    acts = []
    if before.paused != after.paused:
        acts.append(("pause" if after.paused else "resume", str(after.id)))
    if before.time_control != after.time_control:
        acts.append(("set_clock", str(after.id)))
    openings = {(season.name, season.opens_ms) for season in before.seasons}
    for season in after.seasons:
        if season not in before.seasons:
            act = "close_season" if (season.name, season.opens_ms) in openings else "open_season"
            acts.append((act, f"{after.id} {season.name}"))
    return acts
