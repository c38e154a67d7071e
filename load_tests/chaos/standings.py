"""Promise 5, as pure functions: what the ladder and the tournaments publish, against the matches' logs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from salvo.load.chaos.checker import Log, Violation
from salvo.sdk import Standing
from salvo.v1.ladder_pb2 import RatedResult
from salvo.v1.tournaments_pb2 import TOURNAMENT_PHASE_FINISHED, Entrant, Pairing, Tournament

CHECK = "results"


class CountedGame(NamedTuple):
    """What the log of a finished match says that a competition must count."""

    competition: str
    rated: bool
    winner: str
    loser: str


class PublishedTournament(NamedTuple):
    tournament: Tournament
    entrants: Sequence[Entrant]
    pairings: Sequence[Pairing]


class _WinsAndLosses(NamedTuple):
    name: str
    wins: int
    losses: int


@dataclass
class Published:
    results: Sequence[RatedResult] = ()
    standings: Sequence[Standing] = ()
    tables: list[PublishedTournament] = field(default_factory=list)


def game_of(log: Log) -> CountedGame | None:
    """None unless the match has a winner."""
    if not log or not log[-1].ended.HasField("winner"):
        return None
    created, winner = log[0].created, log[-1].ended.winner
    return CountedGame(
        created.competition, created.rated, created.players[winner], created.players[1 - winner]
    )


def check_published(games: Mapping[str, CountedGame], published: Published) -> list[Violation]:
    """`games` is every finished match in the store, by id."""
    rated = {match_id: game for match_id, game in games.items() if game.rated}
    breaches = {"the ladder": [*_results(rated, published.results), *_standings(rated, published.standings)]}
    for table in published.tables:
        name = table.tournament.terms.name
        own = {match_id: game for match_id, game in games.items() if game.competition == f"tournament:{name}"}
        breaches[f"tournament {name}"] = list(_tournament(own, table))
    return [Violation(CHECK, where, what) for where, found in breaches.items() for what in found]


def _listed_once(games: Mapping[str, CountedGame], listed: Sequence[str]) -> Iterator[str]:
    times = Counter(listed)
    for match_id in sorted(games.keys() | times.keys()):
        if match_id not in games:
            yield f"it lists match {match_id}, which is no finished match of its own"
        elif times[match_id] != 1:
            yield f"it lists match {match_id} {times[match_id]} times"


def _results(games: Mapping[str, CountedGame], results: Sequence[RatedResult]) -> Iterator[str]:
    yield from _listed_once(games, [result.match_id for result in results if not result.voided])
    for result in results:
        told = result.players[result.winner], result.players[1 - result.winner]
        if (game := games.get(result.match_id)) and told != (game.winner, game.loser):
            yield f"it has {told[0]} beating {told[1]} in match {result.match_id}, and the log does not"


def _standings(games: Mapping[str, CountedGame], standings: Sequence[Standing]) -> Iterator[str]:
    return _records(
        games, [_WinsAndLosses(line.name, line.wins, line.games - line.wins) for line in standings]
    )


def _records(games: Mapping[str, CountedGame], lines: Sequence[_WinsAndLosses]) -> Iterator[str]:
    wins, losses = Counter(game.winner for game in games.values()), Counter(g.loser for g in games.values())
    unlisted = (wins | losses).keys() - {line.name for line in lines}
    for name, won, lost in (*lines, *(_WinsAndLosses(name, 0, 0) for name in sorted(unlisted))):
        if (won, lost) != (wins[name], losses[name]):
            yield f"its table has {name} at {won}-{lost}, and the logs at {wins[name]}-{losses[name]}"


def _tournament(games: Mapping[str, CountedGame], table: PublishedTournament) -> Iterator[str]:
    """These entrants always attend, so a game that is won without being played is a breach too."""
    if table.tournament.phase != TOURNAMENT_PHASE_FINISHED or not table.tournament.winner:
        yield "it did not finish with a winner"
    yield from _listed_once(games, [match_id for series in table.pairings for match_id in series.match_ids])
    for series in table.pairings:
        winners = Counter(games[match_id].winner for match_id in series.match_ids if match_id in games)
        if (logged := [winners[name] for name in series.players]) != list(series.wins):
            yield f"{' v '.join(series.players)} stands at {list(series.wins)}, and its logs at {logged}"
    yield from _records(games, [_WinsAndLosses(line.name, line.wins, line.losses) for line in table.entrants])
