"""What organisers and entrants ask of a tournament. Asking again changes nothing, and logs nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from salvo.server.accounts.names import checked_word
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.clock import ServiceClock
from salvo.server.store.accounts.directory import Directory, StoredPlayer
from salvo.server.store.acts import Act, Acts, checked_reason
from salvo.server.store.competitions.rulings import Rulings
from salvo.server.tournaments import corrections, progress
from salvo.server.tournaments.director import Director
from salvo.server.tournaments.tournament import Format, Schedule, Stage, Terms, Tournament

MOST_ENTRANTS = {Format.ROUND_ROBIN: 64, Format.SWISS: 256, Format.SINGLE_ELIMINATION: 256}
_MOST_UNFINISHED = 100
_DAY_MS = 86_400_000
_RANGES = {"games": (1, 100), "rounds": (0, 20), "no_show_ms": (1000, _DAY_MS)}
_STANDS = {
    Stage.REGISTRATION: "has not started",
    Stage.RUNNING: "has started",
    Stage.FINISHED: "has finished",
    Stage.CANCELLED: "was cancelled",
}

State = tuple[Tournament, Schedule]


class TournamentRequests:
    def __init__(
        self, director: Director, clock: ServiceClock, acts: Acts, rulings: Rulings, directory: Directory
    ) -> None:
        self._directory = directory
        self._director = director
        self._storage = director.storage
        self._clock = clock
        self._acts = acts
        self._rulings = rulings

    async def create(self, by: str, terms: Terms) -> Tournament:
        checked_word(terms.name, "tournament's name")
        for part, (least, most) in _RANGES.items():
            if not least <= (value := getattr(terms, part)) <= most:
                raise Refusal(Code.BAD_REQUEST, f"{part} is {value}, and must be from {least} to {most}.")
        if terms.rounds and terms.format is not Format.SWISS:
            raise Refusal(Code.BAD_REQUEST, "Only a Swiss tournament takes a number of rounds.")
        if terms.closed or terms.one_per_account:
            self._clock.require_upgrade("Restricting a tournament's entry")
        if await self._storage.find(terms.name) is None:
            now = self._clock.now()
            if terms.starts_ms and not now < terms.starts_ms < now + 366 * _DAY_MS:
                raise Refusal(Code.BAD_REQUEST, "The start time must be in the future, and within a year.")
            await self._acts.add(Act(now, by, "create_tournament", terms.name, ""), needs_room=True)
            if not await self._storage.add(Tournament(terms, now), _MOST_UNFINISHED):
                raise Refusal(
                    Code.LIMIT_REACHED,
                    f"At most {_MOST_UNFINISHED} tournaments can be open or running. Cancel one, or wait.",
                )
        tournament = await self._storage.get(terms.name)
        if tournament.terms != terms:
            raise Refusal(Code.NAME_TAKEN, f"There is already a tournament called {tournament.terms.name}.")
        return tournament

    async def start(self, by: str, name: str) -> Tournament:
        async def change(it: Tournament, schedule: Schedule) -> State:
            if it.stage is Stage.CANCELLED:
                raise _too_late(it, "started")
            if it.stage is not Stage.REGISTRATION:
                return it, schedule
            if len(it.entrants) < progress.FEWEST_ENTRANTS:
                raise Refusal(
                    Code.WRONG_PHASE, f"{it.terms.name} needs two entrants, and has {len(it.entrants)}."
                )
            return progress.moved_on(progress.started(it), schedule)

        return await self._change(name, change, by, "start_tournament")

    async def cancel(self, by: str, name: str, reason: str) -> Tournament:
        async def change(it: Tournament, schedule: Schedule) -> State:
            if it.stage is Stage.FINISHED:
                raise _too_late(it, "cancelled")
            return it._replace(stage=Stage.CANCELLED, paused=False), schedule

        return await self._change(name, change, by, "cancel_tournament", checked_reason(reason))

    async def pause(self, by: str, name: str, paused: bool) -> Tournament:
        async def change(it: Tournament, schedule: Schedule) -> State:
            if paused and it.stage is not Stage.RUNNING:
                raise _too_late(it, "paused")
            return it._replace(paused=paused), schedule

        self._clock.require_upgrade("Pausing a tournament")
        return await self._change(name, change, by, "pause_tournament" if paused else "resume_tournament")

    async def correct(
        self, by: str, name: str, correction: Callable[[Tournament, Schedule], State], act: str, note: str
    ) -> Tournament:
        """Apply one of `corrections`, and log it as `act` with the `note`."""

        async def change(it: Tournament, schedule: Schedule) -> State:
            if it.stage not in (Stage.RUNNING, Stage.FINISHED):
                raise _too_late(it, "corrected")
            corrected = correction(it, schedule)
            return corrected if corrected == (it, schedule) else progress.moved_on(*corrected)

        self._clock.require_upgrade("Correcting a tournament")
        return await self._change(name, change, by, act, note)

    async def enter(
        self, name: str, players: Sequence[StoredPlayer], organiser: str, *, late: bool = False
    ) -> Tournament:
        """All of them or none. `organiser` is empty when a player acts for itself, here and in `leave`."""
        await asyncio.gather(*map(self._check_eligible, players))
        names = list(dict.fromkeys(player.name for player in players))

        async def change(it: Tournament, schedule: Schedule) -> State:
            title, gone = it.terms.name, {it.entrants[seed] for seed in (*it.left, *it.disqualified)}
            if not (new := [each for each in names if each not in it.entrants or each in gone]):
                return it, schedule
            if it.stage is not Stage.REGISTRATION:
                takes_late = it.stage is Stage.RUNNING and it.terms.format is Format.ROUND_ROBIN
                if not (late and takes_late):
                    hint = " Its organiser can still enter a player, with --late." if takes_late else ""
                    raise _too_late(it, "entered", hint)
                if back := gone.intersection(new):
                    raise Refusal(Code.WRONG_PHASE, f"{min(back)} is out of {title}, and cannot enter again.")
                self._clock.require_upgrade("Entering a tournament late")
            if it.terms.closed and not organiser:
                raise Refusal(Code.FORBIDDEN, f"{title} is closed: only its organiser can enter players.")
            it = it._replace(entrants=(*it.entrants, *new))
            if len(it.entrants) > (most := MOST_ENTRANTS[it.terms.format]):
                raise Refusal(Code.LIMIT_REACHED, f"{title} would be too full: its format takes {most}.")
            if it.terms.one_per_account:
                await self._check_one_per_account(it)
            return corrections.joined_late(it, schedule, len(new)) if schedule else (it, schedule)

        return await self._change(name, change, organiser, "enter_player", *names)

    async def leave(self, name: str, players: Sequence[StoredPlayer], organiser: str) -> Tournament:
        names = list(dict.fromkeys(player.name for player in players))

        async def change(it: Tournament, schedule: Schedule) -> State:
            if it.stage is Stage.REGISTRATION:
                it = it._replace(entrants=tuple(each for each in it.entrants if each not in names))
            elif it.stage is Stage.RUNNING:
                seeds = (seed for seed, each in enumerate(it.entrants) if each in names)
                it = it._replace(left=tuple(sorted({*it.left, *seeds})))
            return it, schedule

        return await self._change(name, change, organiser, "remove_player", *names)

    async def _check_eligible(self, player: StoredPlayer) -> None:
        (ruling,) = await self._rulings.of([player.name])
        if ruling and ruling.holds(self._clock.now(), player.version):
            raise ruling.refusal(player.name, self._clock.now())

    async def _check_one_per_account(self, it: Tournament) -> None:
        entered: dict[str, str] = {}
        names = [each for seed, each in enumerate(it.entrants) if seed not in it.left]
        for player in await asyncio.gather(*map(self._directory.player, names)):
            if not player or player.name.startswith("house:"):
                continue
            if (first := entered.setdefault(player.account, player.name)) != player.name:
                raise Refusal(
                    Code.LIMIT_REACHED,
                    f"{it.terms.name} takes one player of each account, "
                    f"so {player.name} cannot enter beside {first}.",
                )

    async def _change(
        self,
        name: str,
        change: Callable[[Tournament, Schedule], Awaitable[State]],
        by: str,
        act: str,
        *notes: str,
    ) -> Tournament:
        """An organiser's change is logged as `act`, once for each of the `notes`."""
        async with self._storage.turn(name):
            while True:
                read = await self._storage.read(name)
                tournament, schedule = await change(read.tournament, read.schedule)
                if (tournament, schedule) == (read.tournament, read.schedule):
                    return tournament
                for note in (notes or ("",)) if by else ():
                    await self._acts.add(Act(self._clock.now(), by, act, tournament.terms.name, note))
                by = ""
                # The results that have come in are left for the director.
                if await self._storage.save(read._replace(results={}), tournament, schedule):
                    break
        if tournament.stage is not Stage.REGISTRATION:
            self._director.nudge(tournament.terms.name)
        return tournament


def _too_late(tournament: Tournament, what: str, hint: str = "") -> Refusal:
    name, stands = tournament.terms.name, _STANDS[tournament.stage]
    return Refusal(Code.WRONG_PHASE, f"{name} {stands}, and cannot be {what}.{hint}")
