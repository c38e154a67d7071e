"""What a run of games says about the first bot's chance of winning.

Games are not independent: a pair may share its fleets, and a series shares the
bots' memories. Only whole series are, so no interval here counts lone games.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import Literal, NamedTuple

from salvo.sdk._arena.series import SERIES_GAMES

ERROR_RATE = 0.05
MARGIN = 0.02
MOST_GAMES = 20_000

_Z = NormalDist().inv_cdf(1 - ERROR_RATE / 2)
_STAKES = (0.99, 0.7, 0.35, 0.15)  # Shares of a bettor's wealth: bold for wide gaps, careful for narrow ones.


class Estimate(NamedTuple):
    """The first bot's win rate, and an interval that misses the true one at most ERROR_RATE of the time."""

    rate: float
    low: float
    high: float

    @property
    def verdict(self) -> Literal["first", "second", "undecided"]:
        return "first" if self.low > 0.5 else "second" if self.high < 0.5 else "undecided"


def elo(rate: float) -> float | None:
    """The rating difference that gives this win rate; None where it is infinite."""
    return 400 * math.log10(rate / (1 - rate)) if 0 < rate < 1 else None


def fixed_estimate(won: Sequence[int]) -> Estimate:
    """For a number of games chosen beforehand; `won` has 1 for each that the first bot won, in order.

    This is Bonett and Price's adjusted Wald interval for pairs, which adds one pair won and one lost.
    It is widened if whole series vary more than their pairs would explain, which takes some 20 to see.
    """
    games = len(won) + 4
    centre = (sum(won) + 2) / games

    def scatter(size: int) -> float:
        groups = (won[start : start + size] for start in range(0, len(won), size))
        return sum((sum(group) - centre * len(group)) ** 2 for group in groups)

    added = (2 * centre) ** 2 + (2 - 2 * centre) ** 2
    reach = _Z * math.sqrt(scatter(2) + added) / games
    if freedom := math.ceil(len(won) / SERIES_GAMES) - 1:
        student = _Z + (_Z**3 + _Z) / (4 * freedom)  # Fisher's expansion of Student's t, to its first term.
        reach = max(reach, student * math.sqrt(scatter(SERIES_GAMES) * (1 + 1 / freedom)) / games)
    rate = sum(won) / len(won)
    return Estimate(rate, max(0, min(rate, centre - reach)), min(1, max(rate, centre + reach)))


class SequentialTest:
    """A test that may be read after every series, by betting (Waudby-Smith and Ramdas, 2024).

    A bettor who stakes on a bot's beating a supposed win rate cannot expect to gain if that rate is true.
    By Ville's inequality the wealth then ever grows k-fold with a chance of at most 1/k.
    """

    def __init__(self) -> None:
        self._series: Counter[int] = Counter()

    def add(self, wins: int) -> None:
        """Count a whole series, of which the first bot won `wins` games."""
        self._series[wins] += 1

    @property
    def settled(self) -> bool:
        """Whether one bot is stronger, or neither is by as much as MARGIN, or MOST_GAMES are played."""
        return (
            self._above(0.5)
            or self._below(0.5)
            or (self._above(0.5 - MARGIN) and self._below(0.5 + MARGIN))
            or self._series.total() * SERIES_GAMES >= MOST_GAMES
        )

    def estimate(self, unfinished: Sequence[int] = ()) -> Estimate:
        """The games of an `unfinished` series, 1 for each win, count in the rate but narrow no interval."""
        wins = sum(wins * count for wins, count in self._series.items()) + sum(unfinished)
        rate = wins / (self._series.total() * SERIES_GAMES + len(unfinished))
        low, high = _edge(self._above), _edge(lambda rate: not self._below(rate))
        return Estimate(rate, min(low, rate), max(high, rate))

    def _above(self, rate: float) -> bool:
        return self._pays(lambda share: share / rate)

    def _below(self, rate: float) -> bool:
        return self._pays(lambda share: (1 - share) / (1 - rate))

    def _pays(self, payout: Callable[[float], float]) -> bool:
        payouts = [(payout(wins / SERIES_GAMES), count) for wins, count in self._series.items()]
        growths = (sum(n * math.log1p(stake * (paid - 1)) for paid, n in payouts) for stake in _STAKES)
        return sum(math.exp(min(growth, 50)) for growth in growths) / len(_STAKES) >= 2 / ERROR_RATE


def _edge(holds: Callable[[float], bool]) -> float:
    """The rate up to which `holds` is true."""
    low, high = 0.0, 1.0
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low if low == 0 else high if high == 1 else (low + high) / 2
