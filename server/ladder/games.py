"""A rated game, from its arrangement to its result.

Every step can be repeated. An arrangement stays in the store until the result
is kept, so any replica takes up a game that another left half made.
"""

import asyncio

from salvo.server.caller import HOUSE
from salvo.server.chores import in_background
from salvo.server.engine.events import Created, Ended, Reason
from salvo.server.engine.match import Match
from salvo.server.ladder.standings import Standings
from salvo.server.matches.arranging import Arranging
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.rulebook import Rulebook
from salvo.server.store.accounts.directory import Directory
from salvo.server.store.competitions.ladders import SeasonId
from salvo.server.store.competitions.results import FORFEITS_TO_BENCH, Conduct, RatedResult, Results
from salvo.server.store.competitions.tickets import Arrangement, Tickets
from salvo.server.store.damage import contained
from salvo.server.store.matches.logs import Logs
from salvo.server.store.redis.connection import Store
from salvo.server.store.replicas.beats import Beat
from salvo.v1 import events_pb2

_CHECK_MS = 1000
_CHECKED_AT_ONCE = 100
_FEW_GAMES = 64


class Games:
    def __init__(
        self,
        store: Store,
        standings: Standings,
        arranging: Arranging,
        directory: Directory,
        clock: ServiceClock,
        rulebook: Rulebook,
    ) -> None:
        self._tickets, self._results, self._logs = Tickets(store), Results(store), Logs(store)
        self._standings = standings
        self._arranging = arranging
        self._directory = directory
        self._clock = clock
        self._rulebook = rulebook
        self._checked_ms = 0
        self._checking: asyncio.Task[None] | None = None
        clock.on_beat.append(self._on_beat)

    async def start(self, game: Arrangement) -> None:
        terms = Created(
            game.match_id,
            await self._rulebook.named(game.season.ladder.rules),
            game.time_control,
            game.players,
            first=0,
            rated=True,
            competition=str(game.season),
            versions=game.versions,
        )
        await self._arranging.start(terms, dict(zip(game.players, game.clients, strict=True)))
        await self._tickets.started(game.match_id, self._clock.now())

    async def ensure_started(self, match_id: str) -> None:
        """No one is told of a match that they could not yet follow."""
        started, game = await asyncio.gather(
            self._tickets.has_started(match_id), self._tickets.live(match_id)
        )
        if game and not started:
            await self.start(game)

    async def note_over(self, match: Match, ended_ms: int) -> None:
        terms, outcome = match.terms, match.outcome
        if not (terms.rated and terms.competition.startswith("ladder:") and isinstance(outcome, Ended)):
            return
        game, season = await self._tickets.live(terms.id), SeasonId.parse(terms.competition)
        if outcome.winner is not None:
            players = [await self._directory.player(name) for name in terms.players]
            owners = [
                player.account if player else name
                for player, name in zip(players, terms.players, strict=True)
            ]
            result = RatedResult(
                terms.id,
                season,
                terms.players,
                terms.versions,
                terms.first or 0,
                outcome.winner,
                outcome.reason,
                ended_ms,
            )
            conduct = _conduct(
                match, outcome, may_bench=not season.ladder.people and owners[1 - outcome.winner] != HOUSE
            )
            paired_ms = game.paired_ms if game else ended_ms
            if await self._results.record(result, owners, paired_ms, conduct, self._clock.now()):
                self._standings.note_change(season)
            else:
                await self._follow_log(result, outcome)
        await self._tickets.release(terms.id, season.ladder, terms.players)

    async def _follow_log(self, result: RatedResult, outcome: Ended) -> None:
        """A failover can lose a match's end and keep its result. The match then goes on to another end."""
        for kept in await self._results.of([result.match_id]):
            if (kept.winner, kept.reason) != (result.winner, result.reason):
                match = await self._arranging.state(result.match_id)
                if match and match.outcome == outcome:  # Otherwise this is the end that was lost.
                    await self._results.amend(result)
                    self._standings.note_change(result.season)

    async def stop(self, match_id: str) -> None:
        """End a live game as voided, even if its log is damaged."""
        with contained(f"match {match_id}"):
            await self.ensure_started(match_id)
        if await self._arranging.void(match_id) is None and (game := await self._tickets.live(match_id)):
            await self._tickets.release(match_id, game.season.ladder, game.players)

    async def record_finished(self) -> None:
        """Players hear of an end before it is filed. While games are few, what they read next has it."""

        async def record(match_id: str) -> None:
            with contained(f"match {match_id}"):
                ends = await self._logs.ends(match_id)
                latest = events_pb2.Event.FromString(ends[-1] if ends else b"")
                if latest.HasField("ended") and (match := await self._arranging.state(match_id)):
                    await self.note_over(match, latest.time_ms)

        await asyncio.gather(*map(record, await self._tickets.few_live(_FEW_GAMES)))

    def _on_beat(self, beat: Beat) -> None:
        if abs(beat.now - self._checked_ms) >= _CHECK_MS and (
            self._checking is None or self._checking.done()
        ):
            self._checked_ms, self._checking = beat.now, in_background(self._check_all(beat.now))

    async def _check_all(self, now: int) -> None:
        async def check(match_id: str) -> None:
            with contained(f"match {match_id}"):
                return await self._check(match_id)
            await self._tickets.put_off(match_id, now)

        await asyncio.gather(*map(check, await self._tickets.due(now, _CHECKED_AT_ONCE)))

    async def _check(self, match_id: str) -> None:
        started, game = await asyncio.gather(
            self._tickets.has_started(match_id), self._tickets.live(match_id)
        )
        if game is None:
            await self._tickets.put_off(match_id, self._clock.now())
        elif not started:
            await self.start(game)
        elif (match := await self._arranging.state(match_id)) is None:  # A failover has lost its log.
            await self._tickets.release(match_id, game.season.ladder, game.players)
        elif match.outcome is not None:
            await self.note_over(match, self._clock.now())
        else:
            await self._tickets.started(match_id, self._clock.now())


def _conduct(match: Match, outcome: Ended, *, may_bench: bool) -> Conduct:
    """A forfeit is a loss on time, or resigning with half the fleet afloat, as a crashing bot does."""
    if outcome.reason is Reason.FLEET_SUNK:
        return Conduct("played")
    early = 2 * outcome.ships_sunk[outcome.winner or 0] <= len(match.terms.rules.fleet)
    if not may_bench or (outcome.reason is Reason.RESIGNED and not early):
        return Conduct("")
    how = (
        "lost on time"
        if outcome.reason is Reason.TIMEOUT
        else "resigned early, as a bot does when it crashes"
    )
    return Conduct(
        "forfeit",
        f"It forfeited {FORFEITS_TO_BENCH} rated games in a row. In the last, {match.terms.id}, it {how}.",
    )
