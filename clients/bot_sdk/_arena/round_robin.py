"""Three or more bots, each against every other, rated by the ladder's own fit.

The pairings take turns, a series each, so a run that is stopped has played them about equally.
Games are numbered through the whole run, so no two share their luck or their id.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from salvo._analysis.ratings import fit
from salvo.sdk._arena.series import SERIES_GAMES, ArenaGame, ArenaSeries
from salvo.sdk._arena.tally import BotTally

Pairing = tuple[int, int]


class RatedBot(NamedTuple):
    """`low` and `high` end the rating's 95% interval. The mean of those that have played is 1500."""

    tally: BotTally
    rating: float
    low: float
    high: float


class RoundRobin:
    """`field` has all the bots, and each pairing of them plays `games` games."""

    def __init__(self, field: ArenaSeries, games: int) -> None:
        self._field, self._games = field, games
        self._pairings = list(combinations(range(len(field.bots)), 2))
        self.total = games * len(self._pairings)
        self.tallies = [BotTally(name, field.rules) for name in field.names]
        self._due = ((pairing, numbers) for pairing, numbers in self._schedule() for _ in numbers)
        # For each pairing, how many of its series had so many games and so many wins for its first bot.
        self._results: dict[Pairing, Counter[tuple[int, int]]] = defaultdict(Counter)
        self._so_far = 0, 0

    def series(self) -> Iterator[ArenaSeries]:
        for pairing, numbers in self._schedule():
            yield self._field.between(pairing)._replace(numbers=numbers)

    def add(self, game: ArenaGame) -> None:
        """Count the next game of `series`."""
        pairing, numbers = next(self._due)
        for seat, bot in enumerate(pairing):
            self.tallies[bot].add(game, seat)
        if game.number == numbers.start:
            self._so_far = 0, 0
        else:
            self._results[pairing][self._so_far] -= 1
        self._so_far = self._so_far[0] + 1, self._so_far[1] + (game.winner == 0)
        self._results[pairing][self._so_far] += 1

    def wins(self, bot: BotTally, against: BotTally) -> int:
        one, other = self.tallies.index(bot), self.tallies.index(against)
        games, wins = _totals(self._results.get((min(one, other), max(one, other)), Counter()))
        return wins if one < other else games - wins

    def ratings(self) -> list[RatedBot]:
        """Best first."""
        winners, losers, counts = [], [], []
        for (one, other), results in self._results.items():
            (games, wins), worth = _totals(results), _worth_of_a_game(results)
            winners += [one, other]
            losers += [other, one]
            counts += [wins * worth, (games - wins) * worth]
        owners: Sequence[str] = [str(bot) for bot in range(len(self.tallies))]
        found = fit(owners, winners, losers, counts, None, limited=False)
        rated = map(RatedBot, self.tallies, found.rating.tolist(), found.low.tolist(), found.high.tolist())
        return sorted(rated, key=lambda bot: -bot.rating)

    def _schedule(self) -> Iterator[tuple[Pairing, range]]:
        start, left = 0, self._games
        while left:
            # An odd game comes last and alone, since a pair of games begins on an even number.
            length = min(SERIES_GAMES, left - left % 2) or 1
            for pairing in self._pairings:
                yield pairing, range(start, start + length)
                start += length
            left -= length


def _totals(results: Counter[tuple[int, int]]) -> tuple[int, int]:
    """The games, and the first bot's wins."""
    return sum(games * n for (games, _), n in results.items()), sum(
        wins * n for (_, wins), n in results.items()
    )


def _worth_of_a_game(results: Counter[tuple[int, int]]) -> float:
    """The fit takes games as independent. Where series vary more than that allows, a game counts for less."""
    (games, wins), series = _totals(results), results.total()
    rate = wins / games
    scatter = sum(n * (won - rate * played) ** 2 for (played, won), n in results.items())
    if series < 2 or not 0 < rate < 1 or not scatter:
        return 1
    return min(1, games * rate * (1 - rate) / (scatter * series / (series - 1)))
