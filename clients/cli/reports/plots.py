"""Where everything in a plot lies, in SVG's units. `templates/plots.html` draws it.

A plot shows one or two named sets of figures, each in one of the page's two colours, which are called tones.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple


@dataclass(frozen=True)
class Axes:
    """`tallest` is the highest value to be drawn. `ticks` has the x of each number along the bottom."""

    tallest: int
    ticks: Mapping[int, float]

    width: ClassVar[int] = 1000
    height: ClassVar[int] = 260
    left: ClassVar[int] = 56
    right: ClassVar[int] = 980
    top: ClassVar[int] = 12
    floor: ClassVar[int] = 216

    @property
    def levels(self) -> dict[int, float]:
        """The y of each round value that has a rule across the plot."""
        return {value: self.y(value) for value in self._round_values()}

    def y(self, value: float) -> float:
        return self.floor - value * ((self.floor - self.top) / self._round_values()[-1])

    def _round_values(self) -> range:
        rise = _step(self.tallest, 5)
        return range(0, self.tallest + rise, rise)


class Bar(NamedTuple):
    value: int
    times: int
    x: float
    y: float


class Histogram(NamedTuple):
    axes: Axes
    bar_width: float
    bars: dict[str, list[Bar]]


class StepPlot(NamedTuple):
    axes: Axes
    shaded_x: float
    shaded_width: float
    paths: dict[str, str]


class ShadedSquare(NamedTuple):
    """`shade` runs from 0 to 1, and `hint` shows under the pointer."""

    text: str
    shade: float
    hint: str


class ShadedSea(NamedTuple):
    """`squares` are in reading order, under the column `letters`."""

    caption: str
    letters: str
    squares: Sequence[ShadedSquare]
    tone: int


def histogram(counts: Mapping[str, Mapping[int, int]], span: Sequence[int] = ()) -> Histogram | None:
    """Bars side by side for counts of whole numbers, none of them negative. None if nothing was counted.

    The axis takes in the values of `span` too, so that several plots can share it.
    """
    values = [value for count in counts.values() for value in count]
    if not values:
        return None
    low, high = min([*values, *span]), max([*values, *span])
    slot = (Axes.right - Axes.left) / (high - low + 1)
    stride = _step(high - low, 20)
    labelled = range(math.ceil(low / stride) * stride, high + 1, stride)
    axes = Axes(
        max(times for count in counts.values() for times in count.values()),
        {value: Axes.left + (value - low + 0.5) * slot for value in labelled},
    )
    width = slot * 0.86 / len(counts)
    bars = {
        name: [
            Bar(value, times, Axes.left + (value - low + 0.07) * slot + tone * width, axes.y(times))
            for value, times in sorted(count.items())
        ]
        for tone, (name, count) in enumerate(counts.items())
    }
    return Histogram(axes, width, bars)


def step_plot(
    lines: Mapping[str, Sequence[float | None]],
    spans: Sequence[tuple[float, float]],
    shaded: tuple[float, float],
) -> StepPlot:
    """Each value is a level step from its span's start to its end, in seconds. None leaves a gap."""
    length = spans[-1][1]
    across = (Axes.right - Axes.left) / length
    labelled = range(0, int(length) + 1, _step(int(length), 15))
    axes = Axes(
        math.ceil(max(value or 0 for line in lines.values() for value in line)) or 1,
        {second: Axes.left + second * across for second in labelled},
    )
    paths = {}
    for name, line in lines.items():
        path, pen = "", "M"
        for (start, end), value in zip(spans, line, strict=True):
            if value is not None:
                path += f"{pen}{Axes.left + start * across:.1f} {axes.y(value):.1f}"
                path += f"H{Axes.left + end * across:.1f}"
            pen = "M" if value is None else "L"
        paths[name] = path
    return StepPlot(axes, Axes.left + shaded[0] * across, (shaded[1] - shaded[0]) * across, paths)


def _step(span: int, most: int) -> int:
    """The smallest round step that covers `span` in at most `most` steps."""
    steps = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
    return int(next(step for step in steps if step * most >= span))
