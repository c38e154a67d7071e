"""An axis of ratings. Positions are percentages, so a drawing fits any width and its text keeps its size."""

import math
from collections.abc import Iterable

_MOST_STEPS = 6


class Scale:
    """It spans the values, from one round number to another."""

    def __init__(self, values: Iterable[float]) -> None:
        levels = list(values) or [1500]
        least, most = min(levels) - 5, max(levels) + 5
        power = 10 ** math.floor(math.log10((most - least) / _MOST_STEPS))
        step = next(power * each for each in (1, 2, 5, 10) if power * each * _MOST_STEPS >= most - least)
        self.ticks = range(math.floor(least / step) * step, math.ceil(most / step) * step + 1, step)

    def at(self, value: float) -> float:
        """A value beyond an end stands at that end."""
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(100 * min(max(share, 0), 1), 1)
