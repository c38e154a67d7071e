"""A rating over time, in a square of 100 by 100 whose y runs downward."""

from collections.abc import Sequence
from typing import NamedTuple

from salvo.server.site.figures.scale import Scale
from salvo.v1.ladder_pb2 import RatingPoint


class VersionLine(NamedTuple):
    """One version's stretch. `line` and `band` are SVG points: its rating, and the interval round it."""

    version: str
    start: float
    line: str
    band: str


class HistoryChart(NamedTuple):
    scale: Scale
    stretches: list[VersionLine]


def history_chart(history: Sequence[RatingPoint]) -> HistoryChart | None:
    """None until there are two times to join."""
    if not history or history[-1].time_ms <= history[0].time_ms:
        return None
    began, latest = history[0].time_ms, history[-1]
    # The first intervals are so wide that they would flatten the rest, and are cut off instead.
    scale = Scale([latest.standing.low, latest.standing.high, *(it.standing.rating for it in history)])

    def x(point: RatingPoint) -> float:
        return round(100 * (point.time_ms - began) / (latest.time_ms - began), 1)

    def points(stretch: Sequence[RatingPoint], level: str) -> list[str]:
        return [f"{x(it)},{100 - scale.at(getattr(it.standing, level)):.1f}" for it in stretch]

    versions = [it.standing.version for it in history]
    starts = [index for index, version in enumerate(versions) if not index or version != versions[index - 1]]
    stretches = []
    for start, end in zip(starts, [*starts[1:], len(history)], strict=True):
        stretch = history[start : end + 1]  # It runs on to the next version's first point.
        band = points(stretch, "high") + points(stretch, "low")[::-1]
        line = points(stretch, "rating")
        stretches.append(VersionLine(versions[start], x(stretch[0]), " ".join(line), " ".join(band)))
    return HistoryChart(scale, stretches)
