"""What organisers and entrants ask of a tournament. Asking again changes nothing, and logs nothing."""

from collections.abc import Callable

from salvo.server.accounts.names import checked_word
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.clock import ServiceClock
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.competitions.acts import Act, Acts, checked_reason
from salvo.server.store.competitions.rulings import Rulings
from salvo.server.tournaments import progress
from salvo.server.tournaments.director import Director
from salvo.server.tournaments.tournament import Format, Schedule, Stage, Terms, Tournament

_MOST_ENTRANTS = {Format.ROUND_ROBIN: 64, Format.SWISS: 256, Format.SINGLE_ELIMINATION: 256}
_MOST_UNFINISHED = 100
_DAY_MS = 86_400_000
_RANGES = {"games": (1, 100), "rounds": (0, 20), "no_show_ms": (1000, _DAY_MS)}
_STANDS = {Stage.RUNNING: "has started", Stage.FINISHED: "has finished", Stage.CANCELLED: "was cancelled"}


class TournamentRequests:
    def __init__(self, director: Director, clock: ServiceClock, acts: Acts, rulings: Rulings) -> None:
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
        def change(it: Tournament) -> Tournament:
            if it.stage is Stage.CANCELLED:
                raise _too_late(it, "started")
            if it.stage is not Stage.REGISTRATION:
                return it
            if len(it.entrants) < progress.FEWEST_ENTRANTS:
                raise Refusal(
                    Code.WRONG_PHASE, f"{it.terms.name} needs two entrants, and has {len(it.entrants)}."
                )
            return progress.started(it)

        return await self._change(name, change, by, "start_tournament")

    async def cancel(self, by: str, name: str, reason: str) -> Tournament:
        def change(it: Tournament) -> Tournament:
            if it.stage is Stage.FINISHED:
                raise _too_late(it, "cancelled")
            return it._replace(stage=Stage.CANCELLED)

        return await self._change(name, change, by, "cancel_tournament", checked_reason(reason))

    async def enter(self, name: str, player: StoredPlayer, organiser: str) -> Tournament:
        """`organiser` is empty when a player acts for itself, here and in `leave`."""
        (ruling,) = await self._rulings.of([player.name])
        if ruling and ruling.holds(self._clock.now(), player.version):
            how = "banned" if ruling.banned else "benched"
            raise Refusal(Code.BENCHED, f"{player.name} is {how}, and cannot enter: {ruling.reason}")

        def change(it: Tournament) -> Tournament:
            if player.name in it.entrants and it.entrants.index(player.name) not in it.left:
                return it
            if it.stage is not Stage.REGISTRATION:
                raise _too_late(it, "entered")
            if len(it.entrants) >= (most := _MOST_ENTRANTS[it.terms.format]):
                raise Refusal(Code.LIMIT_REACHED, f"{it.terms.name} is full: its format takes {most}.")
            return it._replace(entrants=(*it.entrants, player.name))

        return await self._change(name, change, organiser, "enter_player", player.name)

    async def leave(self, name: str, player: StoredPlayer, organiser: str) -> Tournament:
        def change(it: Tournament) -> Tournament:
            if it.stage is Stage.REGISTRATION:
                return it._replace(entrants=tuple(each for each in it.entrants if each != player.name))
            if it.stage is not Stage.RUNNING or player.name not in it.entrants:
                return it
            return it._replace(left=tuple(sorted({*it.left, it.entrants.index(player.name)})))

        return await self._change(name, change, organiser, "remove_player", player.name)

    async def _change(
        self, name: str, change: Callable[[Tournament], Tournament], by: str, act: str, reason: str = ""
    ) -> Tournament:
        async with self._storage.turn(name):
            while True:
                read = await self._storage.read(name)
                tournament = change(read.tournament)
                if tournament == read.tournament:
                    return tournament
                if by:
                    await self._acts.add(Act(self._clock.now(), by, act, tournament.terms.name, reason))
                    by = ""
                schedule: Schedule | None = None
                if tournament.stage is Stage.RUNNING and not read.schedule:
                    tournament, schedule = progress.moved_on(tournament, ())
                if await self._storage.save(read, tournament, schedule):
                    break
        if tournament.stage is not Stage.REGISTRATION:
            self._director.nudge(tournament.terms.name)
        return tournament


def _too_late(tournament: Tournament, what: str) -> Refusal:
    name, stands = tournament.terms.name, _STANDS[tournament.stage]
    return Refusal(Code.WRONG_PHASE, f"{name} {stands}, and cannot be {what}.")
