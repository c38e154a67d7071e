"""Charts for a page, as inline SVG. A `tone` is 0 or 1, one of the page's two colours."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from salvo.cli.reports.page import Html, tag
from salvo.server.engine.cell import LATIN_COLUMNS

_WIDTH, _HEIGHT = 1000, 260
_LEFT, _RIGHT, _TOP, _FLOOR = 56, 980, 12, 216
_SQUARE, _EDGE = 24, 20


class Square(NamedTuple):
    """`shade` runs from 0 to 1, and `hint` shows under the pointer."""

    text: str
    shade: float
    hint: str


def histogram(counts: Mapping[str, Mapping[int, int]], across: str, up: str) -> Html:
    """Bars side by side for one or two named counts of whole numbers, none of them negative."""
    values = [value for count in counts.values() for value in count]
    if not values:
        return tag("p", "There is nothing to draw.", class_="note")
    low, high = min(values), max(values)
    parts, scale = _axes(max(height for count in counts.values() for height in count.values()), across)
    slot = (_RIGHT - _LEFT) / (high - low + 1)
    stride = _step(high - low, 20)
    for value in range(math.ceil(low / stride) * stride, high + 1, stride):
        parts.append(tag("text", f"{value:,}", x=_LEFT + (value - low + 0.5) * slot, y=_FLOOR + 14))
    width, legend = slot * 0.86 / len(counts), []
    for tone, (name, count) in enumerate(counts.items()):
        legend += [tag("span", "■ ", class_=f"tone{tone}"), f"{name}  "]
        for value, height in sorted(count.items()):
            x, y = _LEFT + (value - low + 0.07) * slot + tone * width, _FLOOR - height * scale
            hint = tag("title", f"{name}: {height:,} {up} at {value:,}")
            parts.append(tag("rect", hint, x=x, y=y, width=width, height=_FLOOR - y, class_=f"tone{tone}"))
    return _figure(parts, _WIDTH, _HEIGHT, f"{up} by {across}", *legend, f"(height: {up})")


def over_time(
    title: str,
    lines: Mapping[str, Sequence[float | None]],
    spans: Sequence[tuple[float, float]],
    measured: tuple[float, float],
) -> Html:
    """Each value is a level step from its span's start to its end, in seconds. None leaves a gap."""
    tallest = math.ceil(max(value or 0 for line in lines.values() for value in line)) or 1
    parts, up = _axes(tallest, "seconds from the start")
    length = spans[-1][1]
    across = (_RIGHT - _LEFT) / length
    window = {"x": _LEFT + measured[0] * across, "width": (measured[1] - measured[0]) * across}
    parts.insert(0, tag("rect", y=_TOP, height=_FLOOR - _TOP, fill_opacity=0.08, class_="tone0", **window))
    for second in range(0, int(length) + 1, _step(int(length), 15)):
        parts.append(tag("text", f"{second:,}", x=_LEFT + second * across, y=_FLOOR + 14))
    legend = []
    for tone, (name, line) in enumerate(lines.items()):
        path, pen = "", "M"
        for (start, end), value in zip(spans, line, strict=True):
            if value is not None:
                path += f"{pen}{_LEFT + start * across:.1f} {_FLOOR - value * up:.1f}"
                path += f"H{_LEFT + end * across:.1f}"
            pen = "M" if value is None else "L"
        style = "fill: none; stroke: currentColor; stroke-width: 2"
        parts.append(tag("path", d=path, style=style, class_=f"tone{tone}"))
        legend += [tag("span", "■ ", class_=f"tone{tone}"), f"{name}  "]
    return _figure(parts, _WIDTH, _HEIGHT, f"{title} over time", *legend, "(shaded: the measured time)")


def sea_grid(squares: Sequence[Square], columns: int, tone: int, caption: str) -> Html:
    """A sea with its letters and numbers, from squares in reading order."""
    rows, middle = len(squares) // columns, _EDGE + _SQUARE / 2
    parts = [tag("text", LATIN_COLUMNS[at], x=middle + at * _SQUARE, y=10) for at in range(columns)]
    parts += [tag("text", str(at + 1), x=9, y=middle + at * _SQUARE) for at in range(rows)]
    for index, (text, shade, hint) in enumerate(squares):
        x, y = _EDGE + index % columns * _SQUARE, _EDGE + index // columns * _SQUARE
        size = _SQUARE - 1
        box = tag("rect", x=x, y=y, width=size, height=size, fill_opacity=0.06 + 0.94 * shade)
        label = tag("text", text, x=x + size / 2, y=y + size / 2, class_="paper" if shade > 0.65 else "ink")
        parts.append(tag("g", tag("title", hint), box, label, class_=f"tone{tone}"))
    return _figure(parts, _EDGE + columns * _SQUARE, _EDGE + rows * _SQUARE, caption, caption)


def _axes(tallest: int, across: str) -> tuple[list[Html], float]:
    """Level rules up to `tallest` over a caption, and the height at which they draw one unit."""
    rise = _step(tallest, 5)
    ceiling = rise * math.ceil(tallest / rise)
    scale = (_FLOOR - _TOP) / ceiling
    parts = [tag("text", across, x=(_RIGHT + _LEFT) / 2, y=_HEIGHT - 10)]
    for level in range(0, ceiling + 1, rise):
        y = _FLOOR - level * scale
        parts.append(tag("line", x1=_LEFT, x2=_RIGHT, y1=y, y2=y, class_="rule"))
        parts.append(tag("text", f"{level:,}", x=_LEFT - 8, y=y, class_="end"))
    return parts, scale


def _figure(parts: list[Html], width: int, height: int, label: str, *caption: str) -> Html:
    drawing = tag("svg", *parts, viewBox=f"0 0 {width} {height}", role="img", aria_label=label)
    return tag("figure", drawing, tag("figcaption", *caption))


def _step(span: int, most: int) -> int:
    """The smallest round step that covers `span` in at most `most` steps."""
    steps = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
    return int(next(step for step in steps if step * most >= span))
