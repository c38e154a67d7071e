"""Moving tournaments on. There is no scheduler: any replica takes the next step from what is stored.

A game is saved as playing before its match is made, and the match's id follows from its place in the
schedule. So whoever finds a step half done repeats it, and no game is made or counted twice.
"""

import asyncio

from salvo.server.chores import in_background
from salvo.server.engine.clock import credit
from salvo.server.engine.events import Created, Ended
from salvo.server.engine.match import Match
from salvo.server.matches.arranging import Arranging
from salvo.server.matches.attendance import Attendance
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.credit import outages_of_absentee
from salvo.server.matches.ids import Ids
from salvo.server.matches.rulebook import Rulebook
from salvo.server.store.accounts.directory import Directory
from salvo.server.store.acts import Act, Acts
from salvo.server.store.competitions.rulings import Rulings
from salvo.server.store.competitions.tournaments import Tournaments
from salvo.server.store.damage import contained
from salvo.server.store.redis.connection import Store
from salvo.server.store.replicas.beats import Beat
from salvo.server.store.submissions.bots import Bots
from salvo.server.tournaments import progress
from salvo.server.tournaments.series import VOID, Series
from salvo.server.tournaments.storage import SavedTournament, TournamentStorage
from salvo.server.tournaments.tournament import Schedule, Stage, Tournament

_COMPETITION = "tournament:"
_LOOK_EVERY_MS = 1000


class Director:
    def __init__(
        self,
        store: Store,
        clock: ServiceClock,
        arranging: Arranging,
        attendance: Attendance,
        directory: Directory,
        ids: Ids,
        rulebook: Rulebook,
    ) -> None:
        self._stored, self._acts, self._rulings = Tournaments(store), Acts(store), Rulings(store)
        self._bots = Bots(store)
        self.storage = TournamentStorage(self._stored)
        self._clock = clock
        self._rulebook = rulebook
        self._arranging = arranging
        self._attendance = attendance
        self._directory = directory
        self._ids = ids
        self._looked_at = 0
        self._queued: set[tuple[str, bool]] = set()
        clock.on_beat.append(self._on_beat)

    def match_id(self, tournament: Tournament, round: int, place: int, game: int) -> str:
        numbers = tournament.created_ms, round, place, game
        return self._ids.match("tournament", tournament.terms.name, *map(str, numbers))

    async def note_result(self, match: Match, _ended_ms: int = 0) -> None:
        competition, outcome = match.terms.competition, match.outcome
        if competition.startswith(_COMPETITION) and isinstance(outcome, Ended):
            name = competition.removeprefix(_COMPETITION)
            mark = VOID if outcome.winner is None else str(outcome.winner)
            if await self._stored.note_result(name, match.terms.id, mark):
                self.nudge(name)

    def nudge(self, name: str, *, mend: bool = False) -> None:
        """Take the tournament's next steps soon. With `mend`, also look for steps left half done."""
        if (name, mend) not in self._queued:
            self._queued.add((name, mend))
            in_background(self._advance(name, mend))

    def _on_beat(self, beat: Beat) -> None:
        if abs(beat.now - self._looked_at) >= _LOOK_EVERY_MS:
            self._looked_at = beat.now
            in_background(self._look(beat.now))

    async def _look(self, now: int) -> None:
        for name in await self._stored.claim_due(now, now + _LOOK_EVERY_MS):
            self.nudge(name, mend=True)

    async def _advance(self, name: str, mend: bool) -> None:
        async with self.storage.turn(name):
            self._queued.discard((name, mend))
            while self._clock.beating.is_set():
                read = await self.storage.read(name)
                tournament, schedule = await self._step(read)
                if (tournament, schedule) == (read.tournament, read.schedule) and not read.results:
                    if mend:
                        await asyncio.gather(*(self._mend(tournament, *it) for it in self._playing(read)))
                    return
                if await self.storage.save(read, tournament, schedule):
                    saved = read._replace(tournament=tournament, schedule=schedule)
                    begun = set(self._playing(saved)) - set(self._playing(read))
                    await asyncio.gather(*(self._begin(tournament, *it) for it in begun))

    async def _step(self, read: SavedTournament) -> tuple[Tournament, Schedule]:
        tournament, schedule, terms = read.tournament, read.schedule, read.tournament.terms
        if tournament.stage is Stage.REGISTRATION and 0 < terms.starts_ms <= self._clock.now():
            if len(tournament.entrants) >= progress.FEWEST_ENTRANTS:
                return progress.moved_on(progress.started(tournament), schedule)
            reason = "It had fewer than two entrants at its start time."
            await self._acts.add(Act(self._clock.now(), "salvo", "cancel_tournament", terms.name, reason))
            return tournament._replace(stage=Stage.CANCELLED), schedule
        if not schedule:
            return tournament, schedule
        playing = {series: (match_id, round) for match_id, round, series in self._playing(read)}

        async def step(series: Series) -> Series:
            if series in playing:
                match_id, round = playing[series]
                # A damaged mark is dropped with the others, and then noted again from the match's log.
                if (mark := read.results.get(match_id, "")) in ("0", "1", VOID):
                    series = series.after(mark)
                elif tournament.stage is Stage.CANCELLED or series.awarded or series.annulled:
                    # Making it first leaves nothing for a replica that was just about to.
                    await self._begin(tournament, match_id, round, series)
                    with contained(f"match {match_id}"):
                        await self._arranging.void(match_id)
                        series = series.after(VOID)
            if tournament.stage is not Stage.RUNNING or series.playing:
                return series
            with contained(f"a series of the tournament {terms.name}"):
                if not terms.score(series).finished:
                    series = await self._call(tournament, series)
                elif len(series.players) == 1 and series.forfeited:
                    seed = series.players[0]
                    if seed not in tournament.left and await self._can_play(tournament, seed):
                        series = series._replace(forfeited=())
            return series

        rounds = list(schedule)
        for index in tournament.open_rounds(schedule):
            pairings = schedule[index]
            if pairings is schedule[-1] or any(it.playing or not terms.score(it).finished for it in pairings):
                rounds[index] = tuple(await asyncio.gather(*map(step, pairings)))
        schedule = tuple(rounds)
        if tournament.stage is Stage.RUNNING:
            return progress.moved_on(tournament, schedule)
        return tournament, schedule

    async def _call(self, tournament: Tournament, series: Series) -> Series:
        if tournament.paused:  # The wait for a no-show starts afresh afterwards.
            return series._replace(since=0, seen=())
        # Time counts only as far as every replica has vouched for it, and never within an outage.
        clock, since = self._clock, series.since
        waited = (
            clock.settled - since - credit(outages_of_absentee(since, clock.troubles), since, clock.settled)
        )
        answers = [await self._can_play(tournament, seed) for seed in series.players]
        present = [seed for seed, can in zip(series.players, answers, strict=True) if can]
        series = series._replace(seen=tuple(seat for seat in series.seen if answers[seat] is not None))
        late = waited >= tournament.terms.no_show_ms
        return progress.called(series, present, tournament.left, clock.now(), late)

    async def _can_play(self, tournament: Tournament, seed: int) -> bool | None:
        """Whether the entrant is attending; None if it may not play even so."""
        name = tournament.entrants[seed]
        player, (ruling,) = await asyncio.gather(
            self._directory.current_player(name), self._rulings.of([name])
        )
        if player is None or (ruling and ruling.holds(self._clock.now(), player.version)):
            return None
        if player.hosted:  # A game waits for a host, whose absence is not the bot's fault.
            bot = await self._bots.get(name)
            return True if bot and bot.version and not bot.stopped else None
        return await self._attendance.is_present(player, tournament.terms.rules)

    def _playing(self, saved: SavedTournament) -> list[tuple[str, int, Series]]:
        return [
            (self.match_id(saved.tournament, index + 1, place, len(series.games)), index + 1, series)
            for index in saved.tournament.open_rounds(saved.schedule)
            for place, series in enumerate(saved.schedule[index])
            if series.playing
        ]

    async def _begin(self, tournament: Tournament, match_id: str, round: int, series: Series) -> None:
        terms, names = tournament.terms, [tournament.entrants[seed] for seed in series.players]
        with contained(f"match {match_id}"):
            players = await asyncio.gather(*map(self._directory.current_player, names))
            versions = [player.version if player else "" for player in players]
            await self._arranging.start(
                Created(
                    match_id,
                    await self._rulebook.named(terms.rules),
                    terms.time_control,
                    (names[0], names[1]),
                    first=series.first(),
                    competition=_COMPETITION + terms.name,
                    versions=(versions[0], versions[1]),
                    round=round,
                )
            )

    async def _mend(self, tournament: Tournament, match_id: str, round: int, series: Series) -> None:
        """A replica can die before it makes a match, and a failover can lose a match or its result."""
        with contained(f"match {match_id}"):
            if match := await self._arranging.state(match_id):
                await self.note_result(match)
            else:
                await self._begin(tournament, match_id, round, series)
