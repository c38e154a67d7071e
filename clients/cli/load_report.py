"""The page that `salvo load --report` writes: the verdict, the figures, and the run over time."""

import math
from collections.abc import Mapping, Sequence

from salvo.cli.load_words import figures, warnings
from salvo.cli.page import Html, page, tag
from salvo.cli.plots import _BOTTOM, _HEIGHT, _LEFT, _TOP, _WIDTH, _figure, _step
from salvo.load.plan import Plan
from salvo.load.tally import Tally

_RIGHT = _WIDTH - 20


def load_report(server: str, plan: Plan, tally: Tally, verdict: str, trials: Sequence[str]) -> bytes:
    spans = tally.timeline.spans
    body = [
        tag("p", verdict, class_="lead"),
        tag("p", _settings(plan), class_="note"),
        *(tag("p", warning, class_="tone1") for warning in warnings(tally)),
        tag("ul", *(tag("li", line) for line in figures(plan, tally))),
    ]
    if trials:
        body += [tag("h2", "Trials"), tag("ol", *(tag("li", trial) for trial in trials))]
    charts: dict[str, dict[str, Sequence[float | None]]] = {
        "Throughput": {"shots a second": [span.shots / span.seconds for span in spans]},
        "Latency": {
            "p50 in ms": [span.p50_ms or None for span in spans],
            "p99 in ms": [span.p99_ms or None for span in spans],
        },
        "Errors": {"errors a second": [span.errors / span.seconds for span in spans]},
        "Matches": {"live matches": [span.live for span in spans]},
    }
    for title, lines in charts.items() if spans else ():
        body += [tag("h2", title), _over_time(title, lines, tally)]
    return page(f"Load test of {server}", *body)


def _settings(plan: Plan) -> str:
    options = {
        "think time {:g} s": plan.think_time,
        "{:g} shots a second": plan.rate,
        "ramp-up {:g} s": plan.ramp_up,
        "spectators for each match: {}": plan.spectators,
        "reconnects a second: {:g}": plan.churn,
        "workers: {}": plan.workers,
    }
    what = f"{plan.matches:,} {plan.rules.name} matches in the {plan.profile} profile for {plan.seconds:g} s"
    return "; ".join([what, *(text.format(value) for text, value in options.items() if value)])


def _over_time(title: str, lines: Mapping[str, Sequence[float | None]], tally: Tally) -> Html:
    """Each value is a level step across its span. A span with no value leaves a gap."""
    spans, floor = tally.timeline.spans, _HEIGHT - _BOTTOM
    tallest = math.ceil(max(value or 0 for line in lines.values() for value in line)) or 1
    rise, length = _step(tallest, 5), spans[-1].end
    ceiling = rise * math.ceil(tallest / rise)
    across, up = (_RIGHT - _LEFT) / length, (floor - _TOP) / ceiling
    window = {"x": _LEFT + tally.timeline.window_start * across, "width": tally.seconds * across}
    parts = [
        tag("rect", y=_TOP, height=floor - _TOP, fill_opacity=0.08, class_="tone0", **window),
        tag("text", "seconds from the start", x=(_RIGHT + _LEFT) / 2, y=_HEIGHT - 10),
    ]
    for level in range(0, ceiling + 1, rise):
        y = floor - level * up
        parts.append(tag("line", x1=_LEFT, x2=_RIGHT, y1=y, y2=y, class_="rule"))
        parts.append(tag("text", f"{level:,}", x=_LEFT - 8, y=y, class_="end"))
    for second in range(0, int(length) + 1, _step(int(length), 15)):
        parts.append(tag("text", f"{second:,}", x=_LEFT + second * across, y=floor + 14))
    legend = []
    for tone, (name, line) in enumerate(lines.items()):
        path, pen = "", "M"
        for span, value in zip(spans, line, strict=True):
            if value is not None:
                end = _LEFT + span.end * across
                path += f"{pen}{end - span.seconds * across:.1f} {floor - value * up:.1f}H{end:.1f}"
            pen = "M" if value is None else "L"
        style = "fill: none; stroke: currentColor; stroke-width: 2"
        parts.append(tag("path", d=path, style=style, class_=f"tone{tone}"))
        legend += [tag("span", "■ ", class_=f"tone{tone}"), f"{name}  "]
    return _figure(parts, _WIDTH, _HEIGHT, f"{title} over time", *legend, "(shaded: the measured time)")
