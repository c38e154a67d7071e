"""The page that `salvo load --report` writes: the verdict, the figures, and the run over time."""

from collections.abc import Sequence

from salvo.cli.reports.load_words import figures, warnings
from salvo.cli.reports.plots import step_plot
from salvo.cli.reports.rendering import render
from salvo.load.generator.plan import Plan
from salvo.load.generator.tally import LoadTally


def load_report(server: str, plan: Plan, tally: LoadTally, verdict: str, trials: Sequence[str]) -> bytes:
    spans = tally.timeline.spans
    subjects: dict[str, dict[str, Sequence[float | None]]] = {
        "Throughput": {"shots a second": [span.shots / span.seconds for span in spans]},
        "Latency": {
            "p50 in ms": [span.p50_ms or None for span in spans],
            "p99 in ms": [span.p99_ms or None for span in spans],
        },
        "Errors": {"errors a second": [span.errors / span.seconds for span in spans]},
        "Matches": {"live matches": [span.live for span in spans]},
    }
    times = [(span.end - span.seconds, span.end) for span in spans]
    measured = tally.timeline.window_start, tally.timeline.window_start + tally.seconds
    return render(
        "load_report.html",
        title=f"Load test of {server}",
        verdict=verdict,
        settings=_settings(plan),
        warnings=warnings(tally),
        figures=figures(plan, tally),
        trials=trials,
        plots={subject: step_plot(lines, times, measured) for subject, lines in subjects.items() if spans},
    )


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
