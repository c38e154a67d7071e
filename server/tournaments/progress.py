"""A tournament's steps, as pure functions: its start, the call to each game, and the next round."""

from collections import Counter
from collections.abc import Collection

from salvo.server.tournaments import pairing
from salvo.server.tournaments.corrections import with_annulments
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
    gone = tuple(seat for seat, seed in seats if seed in left)
    missing = tuple(seat for seat, seed in seats if seed not in present and seat not in (*series.seen, *gone))
    if not missing:
        return series._replace(forfeited=gone, playing=not gone)
    if late and series.since:
        return series._replace(forfeited=tuple(sorted((*gone, *missing))))
    seen = tuple(seat for seat, _ in seats if seat not in missing)
    return series._replace(since=series.since or now, seen=seen)


def moved_on(tournament: Tournament, schedule: Schedule) -> tuple[Tournament, Schedule]:
    """Once a round is over, pair the next one or finish."""
    current = (series for index in tournament.open_rounds(schedule) for series in schedule[index])
    if tournament.paused or any(it.playing or not tournament.terms.score(it).finished for it in current):
        return tournament, schedule
    came = _turned_up(schedule)
    schedule = tuple(tuple(_bye_if_earned(series, came) for series in pairings) for pairings in schedule)
    pairs = _next_pairs(tournament, schedule) if len(schedule) < tournament.rounds else []
    if all(len(pair) == 1 for pair in pairs):
        winner = _winner(tournament, schedule)
        return tournament._replace(stage=Stage.FINISHED, rounds=len(schedule), winner=winner), schedule
    lead: Counter[int] = Counter()  # The series that each has opened, less those opened against it.
    for series in (series for pairings in schedule for series in pairings if len(series.players) == 2):
        lead[series.players[series.opener]] += 1
        lead[series.players[1 - series.opener]] -= 1
    pairings = tuple(
        Series(pair, int(lead[pair[-1]] < lead[pair[0]]))
        if len(pair) == 2 or pair[0] in came
        else Series(pair, forfeited=(0,))
        for pair in pairs
    )
    return tournament._replace(round=len(schedule) + 1), with_annulments(tournament, (*schedule, pairings))


def _turned_up(schedule: Schedule) -> set[int]:
    return {
        seed
        for pairings in schedule
        for series in pairings
        for seat, seed in enumerate(series.players)
        if series.games
        or (series.awarded[seat] if series.awarded else not series.annulled and seat not in series.forfeited)
    }


def _bye_if_earned(series: Series, came: Collection[int]) -> Series:
    """A bye counts as forfeited until its entrant has turned up, in that round or any other."""
    earned = len(series.players) == 1 and series.players[0] in came
    return series._replace(forfeited=()) if earned else series


def _winner(tournament: Tournament, schedule: Schedule) -> str:
    best = table(tournament, schedule)[0]
    deserted = len({*tournament.left, *tournament.disqualified}) == len(tournament.entrants)
    earned = best.wins or (tournament.disqualified and best.points)
    return tournament.entrants[best.seed] if earned and not deserted else ""


def _next_pairs(tournament: Tournament, schedule: Schedule) -> list[pairing.Pair]:
    terms, entrants = tournament.terms, len(tournament.entrants)
    earlier = [series.players for pairings in schedule for series in pairings]
    if tournament.late:
        return next(pairing.catching_up(entrants, earlier), [])
    if terms.format is Format.ROUND_ROBIN:
        return pairing.round_robin(entrants, len(schedule))
    if terms.format is Format.SWISS:
        points = {line.seed: line.points for line in table(tournament, schedule) if not line.out}
        return pairing.swiss(points, earlier)
    if not schedule:
        return pairing.bracket(entrants)
    winners = [series.players[terms.score(series).points.index(1)] for series in schedule[-1]]
    return list(zip(winners[::2], winners[1::2], strict=True))
