"""A load run in words, the same on a terminal and in its report."""

from salvo.load.generator.plan import Plan
from salvo.load.generator.tally import LoadTally

LOAD_SCOPE_ADVICE = (
    "This token lacks the load scope, so its account's limits on matches, streams and commands a second "
    "apply. An operator can issue one that has it."
)


def progress(plan: Plan, tally: LoadTally) -> str:
    latest = tally.timeline.latest
    stage = tally.stage
    if stage == "measuring":
        stage += f", {tally.seconds:.0f} of {plan.seconds:g} s"
    speed = latest.shots / latest.seconds if latest.seconds else 0
    return (
        f"{stage}: {tally.live:,} of {plan.matches:,} matches live\n"
        f"{speed:,.0f} shots a second, p99 {latest.p99_ms:,.1f} ms, errors: {tally.error_list() or 'none'}"
    )


def figures(plan: Plan, tally: LoadTally) -> list[str]:
    resigned = f", {tally.matches_resigned:,} of them resigned when time was up" if plan.resign else ""
    latency = ", ".join(f"{name} {value:,.2f} ms" for name, value in tally.summary()["latency_ms"].items())
    start = "when a shot was due" if plan.rate else "firing"
    watched = [f"events seen by spectators: {tally.events_watched:,}"] if plan.spectators else []
    return [
        f"{tally.matches_finished:,} matches finished{resigned}",
        f"{tally.shots:,} shots in all; {tally.shots_per_second:,.0f} a second over {tally.seconds:.1f} s",
        f"from {start} to the result: {latency.replace('p999', 'p99.9')}",
        *watched,
        f"reconnects: {tally.reconnects:,}",
        f"errors: {tally.error_list() or 'none'}",
    ]


def warnings(tally: LoadTally) -> list[str]:
    """What a reader must know before trusting the figures."""
    lines = [f"{code}: {message}" for code, message in tally.refusals.items()]
    if tally.limited:
        lines.append(LOAD_SCOPE_ADVICE)
    if tally.shots_owed:
        lines.append(
            f"{tally.shots_owed:,} shots were due but not fired when time was up: every match was waiting "
            "for an answer. Their wait counts as latency. More --matches let more shots be in flight."
        )
    if cause := tally.bottleneck():
        lines.append(
            f"The generator was the bottleneck: {cause}. The server may do better than this. "
            "Use more --workers, on cores that the server does not need."
        )
    return lines
