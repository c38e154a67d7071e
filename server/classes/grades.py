"""One grade for each person of the roster. Places count those people alone, and each of them once."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from salvo.server.classes.entries import chosen_bots
from salvo.server.classes.roster import Person, Roster
from salvo.server.ladder.ranking import Ranking
from salvo.server.matches.arranging import Arranging
from salvo.server.store.competitions.rulings import Rulings
from salvo.server.store.damage import contained
from salvo.server.store.submissions.bots import Bots
from salvo.server.tournaments.director import Director
from salvo.server.tournaments.table import table
from salvo.server.tournaments.tournament import Schedule, Tournament


class Outcome(NamedTuple):
    """How a player did. The higher `merit` has the better place, and without any there is no place."""

    player: str = ""
    version: str = ""
    games: int = 0
    wins: int = 0
    merit: tuple[float, ...] = ()
    rating: float | None = None
    low: float | None = None
    high: float | None = None
    points: float | None = None


class Grade(NamedTuple):
    person: Person
    outcome: Outcome
    place: int


class Grades:
    def __init__(
        self, roster: Roster, bots: Bots, rulings: Rulings, director: Director, arranging: Arranging
    ) -> None:
        self._roster = roster
        self._bots = bots
        self._rulings = rulings
        self._director = director
        self._arranging = arranging

    async def on_ladder(self, rules: str, ranking: Ranking) -> list[Grade]:
        outcomes = {
            row.name: Outcome(row.name, row.version, row.games, row.wins)
            for row in ranking.table.rows
            if row.current
        }
        for row in ranking.rows:
            rated = outcomes[row.name]._replace(rating=row.rating, low=row.low, high=row.high)
            outcomes[row.name] = rated._replace(merit=(row.low,))
        return await self._graded(outcomes, rules, Outcome())

    async def in_tournament(self, name: str) -> list[Grade]:
        tournament, schedule, *_ = await self._director.storage.read(name)
        banned, outcomes = await self._rulings.banned(), {}
        for line in table(tournament, schedule):
            player = tournament.entrants[line.seed]
            placed = schedule and not line.disqualified and player.lower() not in banned
            merit = (line.points, line.opponent_points, line.wins - line.losses) if placed else ()
            version = await self._last_version(tournament, schedule, line.seed)
            games = line.wins + line.losses
            outcomes[player] = Outcome(player, version, games, line.wins, merit, points=line.points)
        return await self._graded(outcomes, tournament.terms.rules, Outcome(points=0))

    async def _last_version(self, tournament: Tournament, schedule: Schedule, seed: int) -> str:
        """Its last game says so, since the bot may have had new versions after the tournament."""
        for round in range(len(schedule), 0, -1):
            for place, series in enumerate(schedule[round - 1]):
                if series.games and seed in series.players:
                    match_id = self._director.match_id(tournament, round, place, len(series.games) - 1)
                    with contained(f"match {match_id}"):
                        if match := await self._arranging.state(match_id):
                            return match.terms.versions[series.players.index(seed)]
                    return ""
        return ""

    async def _graded(self, outcomes: Mapping[str, Outcome], rules: str, absent: Outcome) -> list[Grade]:
        people, bots = await self._roster.people(), chosen_bots(await self._bots.all(), rules)

        def best(person: Person) -> Outcome:
            if own := [outcomes[name] for name in (person.account, *person.players) if name in outcomes]:
                return max(own, key=lambda outcome: outcome.merit)
            bot = bots.get(person.account)
            return absent._replace(player=bot.name, version=bot.version) if bot else absent

        found = list(map(best, people))
        return list(map(Grade, people, found, _places([outcome.merit for outcome in found])))


def _places(merits: Sequence[tuple[float, ...]]) -> list[int]:
    """Equal merits share a place, so that the order of entry decides no one's grade."""
    places: dict[tuple[float, ...], int] = {(): 0}
    for place, merit in enumerate(sorted(merits, reverse=True), 1):
        places.setdefault(merit, place)
    return [places[merit] for merit in merits]
