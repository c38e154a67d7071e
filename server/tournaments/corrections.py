"""An organiser's corrections, as pure functions. None forgets a game, so each can be corrected in turn."""

from itertools import pairwise

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.tournaments import pairing
from salvo.server.tournaments.series import MOST_FURTHER_GAMES, VOID, Series
from salvo.server.tournaments.tournament import Format, Schedule, Stage, Tournament

_MOST_GAMES_WITH_REPLAYS = 400


def disqualified(it: Tournament, schedule: Schedule, player: str, undo: bool) -> tuple[Tournament, Schedule]:
    others = set(it.disqualified) - {seed := _seed(it, player)}
    changed = it._replace(disqualified=tuple(sorted(others if undo else {*others, seed})))
    if changed == it:
        return it, schedule
    changed = changed._replace(corrected=True)
    return _reopened(changed, with_annulments(changed, schedule))


def awarded(
    it: Tournament, schedule: Schedule, players: tuple[str, str], wins: tuple[int, int]
) -> tuple[Tournament, Schedule]:
    knockout = it.terms.format is Format.SINGLE_ELIMINATION
    if sum(wins) > (most := it.terms.games + knockout * MOST_FURTHER_GAMES):
        raise Refusal(Code.BAD_REQUEST, f"That is {sum(wins)} games, and a series here has at most {most}.")
    if knockout and wins[0] == wins[1]:
        raise Refusal(Code.BAD_REQUEST, "A knockout series needs a winner, so its score cannot be level.")
    series = _series_of(it, schedule, players)
    by_seat = wins if series.players[0] == _seed(it, players[0]) else wins[::-1]
    return _replaced(it, schedule, series, series._replace(awarded=by_seat, forfeited=()))


def replayed(
    it: Tournament, schedule: Schedule, players: tuple[str, str], game: int
) -> tuple[Tournament, Schedule]:
    """Strike out one `game`, counted from 1, or with 0 all of them, so that as many are played again."""
    series = _series_of(it, schedule, players)
    ended = len(series.games)
    if game > ended:
        raise Refusal(Code.NOT_FOUND, f"Game {game} of that series has not ended; {ended} have.")
    if ended >= _MOST_GAMES_WITH_REPLAYS:
        raise Refusal(Code.LIMIT_REACHED, f"That series has had {ended} games. Set its result instead.")
    marks = "".join(VOID if game in (0, number) else mark for number, mark in enumerate(series.games, 1))
    if marks == series.games and (game or not it.terms.score(series).finished):
        return it, schedule
    again = Series(series.players, series.opener, marks, series.playing)
    return _replaced(it, schedule, series, again)


def joined_late(it: Tournament, schedule: Schedule, newcomers: int) -> tuple[Tournament, Schedule]:
    """The newcomers are already the last of the entrants."""
    earlier = [series.players for pairings in schedule for series in pairings]
    rounds = len(schedule) + sum(1 for _ in pairing.catching_up(len(it.entrants), earlier))
    it = it._replace(late=it.late + newcomers, rounds=rounds, corrected=True)
    return it, with_annulments(it, schedule)


def with_annulments(it: Tournament, schedule: Schedule) -> Schedule:
    """Annul the series of the disqualified, and the byes of a round robin that no longer gives one to all."""
    if not it.corrected:
        return schedule

    def points(series: Series, index: int) -> tuple[int, ...]:
        clean = [seed not in it.disqualified for seed in series.players]
        if all(clean) and not (it.late and len(clean) == 1):
            return ()
        if it.terms.format is Format.ROUND_ROBIN:
            return 0, 0
        if it.terms.format is Format.SINGLE_ELIMINATION:
            if index + 1 < len(schedule):  # The bracket has moved on, and no one comes back into it.
                through = {seed for later in schedule[index + 1] for seed in later.players}
                clean = [seed in through and seed not in it.disqualified for seed in series.players]
            elif not any(clean):  # The bracket needs someone, whose next series is annulled too.
                return 1, 0
        return int(clean[0]), int(any(clean[1:]))

    return tuple(
        tuple(series._replace(annulled=points(series, index)) for series in pairings)
        for index, pairings in enumerate(schedule)
    )


def _seed(it: Tournament, player: str) -> int:
    names = [name.lower() for name in it.entrants]
    if player.lower() not in names:
        raise Refusal(Code.NOT_FOUND, f"{player[:40]!r} is not an entrant of {it.terms.name}.")
    return names.index(player.lower())


def _series_of(it: Tournament, schedule: Schedule, players: tuple[str, str]) -> Series:
    seeds = sorted(_seed(it, player) for player in players)
    found = next((each for pairings in schedule for each in pairings if sorted(each.players) == seeds), None)
    both = " and ".join(it.entrants[seed] for seed in seeds)
    if found is None:
        raise Refusal(Code.NOT_FOUND, f"{both} have not been paired in {it.terms.name}.")
    if found.annulled:
        raise Refusal(Code.WRONG_PHASE, f"The series of {both} is annulled. Undo the disqualification first.")
    return found


def _replaced(it: Tournament, schedule: Schedule, old: Series, new: Series) -> tuple[Tournament, Schedule]:
    if new == old:
        return it, schedule
    schedule = tuple(tuple(new if each is old else each for each in pairings) for pairings in schedule)
    return _reopened(it._replace(corrected=True), schedule)


def _reopened(it: Tournament, schedule: Schedule) -> tuple[Tournament, Schedule]:
    """Even a finished tournament runs again, until its next step finds nothing left to play."""
    if it.terms.format is Format.SINGLE_ELIMINATION:
        for number, (pairings, following) in enumerate(pairwise(schedule), 2):
            through = (seed for series in following for seed in series.players)
            for series, seed in zip(pairings, through, strict=True):
                if not series.annulled and it.terms.score(series).winner != series.players.index(seed):
                    raise Refusal(
                        Code.WRONG_PHASE,
                        f"{it.entrants[seed]} has gone through to round {number} of this knockout, which "
                        "cannot be paired again. Correct the latest round instead.",
                    )
    return it._replace(stage=Stage.RUNNING, winner=""), schedule
