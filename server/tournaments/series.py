"""One pairing's series of games. Its score follows from the games played and the seats that forfeited."""

from typing import NamedTuple

VOID = "-"
MOST_FURTHER_GAMES = 5
"""A level knockout series gets two more pairs of games, and then a single one, which cannot be drawn."""


class Series(NamedTuple):
    """`players` are seeds, counted from 0, by seat; a bye has one.

    `games` has a mark for each game that has ended: the winning seat, or VOID. The next game is either
    `playing`, or has waited `since` then, and `seen` are the seats that have turned up for it.

    Two things overrule the games: `awarded` wins, and before those the points of an `annulled` series.
    Each is a pair by seat, or empty.
    """

    players: tuple[int, ...]
    opener: int = 0
    games: str = ""
    playing: bool = False
    since: int = 0
    seen: tuple[int, ...] = ()
    forfeited: tuple[int, ...] = ()
    awarded: tuple[int, ...] = ()
    annulled: tuple[int, ...] = ()

    def first(self) -> int:
        """The seat that fires first in the next game. A voided game does not use up a first shot."""
        return (self.opener + len(self.games) - self.games.count(VOID)) % 2

    def after(self, mark: str) -> "Series":
        return self._replace(games=self.games + mark, playing=False, since=0, seen=())


class Score(NamedTuple):
    """Pairs are indexed by seat, and `wins` includes forfeited games."""

    wins: tuple[int, int]
    finished: bool
    points: tuple[float, float] = (0, 0)

    @property
    def winner(self) -> int | None:
        return self.points.index(1) if 1 in self.points else None


def score(series: Series, games: int, *, knockout: bool) -> Score:
    if series.annulled:
        return Score((0, 0), True, (series.annulled[0], series.annulled[1]))
    if len(series.players) == 1:
        return Score((0, 0), True, (int(knockout or not series.forfeited), 0))
    won = list(series.awarded) or [series.games.count("0"), series.games.count("1")]
    while len(series.forfeited) == 1 and not _decided(won, games, knockout):
        won[1 - series.forfeited[0]] += 1
    wins = won[0], won[1]
    if not (series.forfeited or series.awarded) and not _decided(won, games, knockout):
        return Score(wins, False)
    if wins[0] != wins[1]:
        return Score(wins, True, (1, 0) if wins[0] > wins[1] else (0, 1))
    if knockout:  # Both have forfeited, and the bracket needs one of them.
        return Score(wins, True, (1, 0) if series.players[0] < series.players[1] else (0, 1))
    return Score(wins, True, (0.5, 0.5) if any(wins) else (0, 0))


def _decided(wins: list[int], games: int, knockout: bool) -> bool:
    left, lead = games - sum(wins), abs(wins[0] - wins[1])
    if not knockout:
        return left <= 0
    if left >= 0:
        return lead > left
    return lead >= 2 or (lead > 0 and -left >= MOST_FURTHER_GAMES)
