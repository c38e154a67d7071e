"""A tournament's steps, as pure functions: its start, the call to each game, and the next round."""

from collections import Counter
from collections.abc import Collection

from salvo.server.tournaments import pairing
from salvo.server.tournaments.series import Series
from salvo.server.tournaments.table import table
from salvo.server.tournaments.tournament import Format, Schedule, Stage, Tournament

FEWEST_ENTRANTS = 2


def started(tournament: Tournament) -> Tournament:
    terms = tournament.terms
    rounds = pairing.count_rounds(terms.format, len(tournament.entrants), terms.rounds)
    return tournament._replace(stage=Stage.RUNNING, rounds=rounds)


def called(series: Series, present: Collection[int], left: Collection[int], now: int, late: bool) -> Series:
    """A series that waits for its next game, given the seeds that are here and those that have left.

    Turning up once is enough, so two entrants cannot hold up a round by taking turns to be away.
    """
    seats = list(enumerate(series.players))
    if gone := tuple(seat for seat, seed in seats if seed in left):
        return series._replace(forfeited=gone)
    missing = tuple(seat for seat, seed in seats if seed not in present and seat not in series.seen)
    if not missing:
        return series._replace(playing=True)
    if late and series.since:
        return series._replace(forfeited=missing)
    seen = tuple(seat for seat, _ in seats if seat not in missing)
    return series._replace(since=series.since or now, seen=seen)


def moved_on(tournament: Tournament, schedule: Schedule) -> tuple[Tournament, Schedule]:
    """Once a round is over, pair the next one or finish."""
    if schedule and not all(tournament.terms.score(series).finished for series in schedule[-1]):
        return tournament, schedule
    pairs = _next_pairs(tournament, schedule) if len(schedule) < tournament.rounds else []
    if all(len(pair) == 1 for pair in pairs):
        best = table(tournament, schedule)[0]
        winner = tournament.entrants[best.seed] if best.wins else ""
        return tournament._replace(stage=Stage.FINISHED, rounds=len(schedule), winner=winner), schedule
    lead: Counter[int] = Counter()  # The series that each has opened, less those opened against it.
    for series in (series for pairings in schedule for series in pairings if len(series.players) == 2):
        lead[series.players[series.opener]] += 1
        lead[series.players[1 - series.opener]] -= 1
    pairings = tuple(Series(pair, int(lead[pair[-1]] < lead[pair[0]])) for pair in pairs)
    return tournament._replace(round=len(schedule) + 1), (*schedule, pairings)


def _next_pairs(tournament: Tournament, schedule: Schedule) -> list[pairing.Pair]:
    terms, entrants = tournament.terms, len(tournament.entrants)
    if terms.format is Format.ROUND_ROBIN:
        return pairing.round_robin(entrants, len(schedule))
    if terms.format is Format.SWISS:
        points = {line.seed: line.points for line in table(tournament, schedule) if not line.out}
        return pairing.swiss(points, [series.players for pairings in schedule for series in pairings])
    if not schedule:
        return pairing.bracket(entrants)
    winners = [series.players[terms.score(series).points.index(1)] for series in schedule[-1]]
    return list(zip(winners[::2], winners[1::2], strict=True))
