"""`salvo load`: its options, and the refusal of a plan that could not work, before any match starts."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from salvo.cli.failure import Failure
from salvo.cli.options import (
    DEFAULT_RULES,
    DEFAULT_SERVER,
    JsonOption,
    RulesOption,
    ServerOption,
    TlsCaOption,
    TlsOption,
    TokenOption,
    duration_option,
    names_a_file,
    rules_of,
)
from salvo.cli.reports.destinations import check_writable

if TYPE_CHECKING:
    from salvo.load.generator.plan import Plan

_MOST_MATCHES = 200_000
_MOST_WATCHING = 2_000_000
_LONGEST_RUN = 86_400
_SHORTEST_SHOT = 0.05
_LONGEST_SHOT = 3_600
_LONGEST_PAUSE = 1_800


class Profile(StrEnum):
    LADDER = "ladder"
    CROWD = "crowd"


def _number(least: int, most: int, help: str) -> Any:
    return typer.Option(min=least, max=most, metavar="N", help=help)


def load(
    server: ServerOption = DEFAULT_SERVER,
    profile: Annotated[
        Profile,
        typer.Option(help="ladder: many matches on a few streams. crowd: a connection for each seat."),
    ] = Profile.LADDER,
    matches: Annotated[int, _number(1, _MOST_MATCHES, "How many to keep going.")] = 100,
    seconds: Annotated[
        float, duration_option("--seconds", "How long to keep them going, after ramp-up.")
    ] = 10,
    rules: RulesOption = DEFAULT_RULES,
    think_time: Annotated[float, duration_option("--think-time", "Mean pause before each turn.")] = 0,
    rate: Annotated[float, _number(0, 1_000_000, "Fire N shots a second, timed from when each was due.")] = 0,
    ramp_up: Annotated[
        float, duration_option("--ramp-up", "Start the matches over this time, unmeasured.")
    ] = 0,
    resign: Annotated[
        bool, typer.Option("--resign", help="Resign what is left when the time is up.")
    ] = False,
    spectators: Annotated[int, _number(0, 1000, "Spectators for each match.")] = 0,
    churn: Annotated[float, _number(0, 10_000, "Drop and reopen N connections a second.")] = 0,
    workers: Annotated[int, _number(1, 64, "Processes that share the load.")] = 1,
    shot_time: Annotated[
        float | None, duration_option("--shot-time", "Time for each shot, with no reserve.")
    ] = None,
    max_p99: Annotated[float | None, duration_option("--max-p99", "Exit 1 if p99 latency is higher.")] = None,
    max_errors: Annotated[int, _number(0, 10**9, "Exit 1 if there are more errors.")] = 0,
    min_rate: Annotated[int, _number(0, 10**9, "Exit 1 if fewer shots a second land.")] = 0,
    capacity: Annotated[
        bool, typer.Option("--capacity", help="Search from --matches for the most that keep --max-p99.")
    ] = False,
    records: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each match's record here, one to a line.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an HTML page with charts.")
    ] = None,
    token: TokenOption = None,
    tls: TlsOption = False,
    tls_ca: TlsCaOption = None,
    as_json: JsonOption = False,
) -> None:
    """Keep many matches going, and report speed and errors.

    The matches that are running when the time is up are played out. An error is a refusal, a wrong or
    missing event, or a match that ends with both fleets afloat. A token without the load scope is held
    to its account's limits.

    Example: salvo load --matches 1000 --think-time 1s --seconds 30 --resign --max-p99 50ms
    """
    from salvo.cli.commands.operating.load_run import LoadRun
    from salvo.load.generator.plan import Plan
    from salvo.load.generator.thresholds import Thresholds

    session = LoadRun(server, token, tls, tls_ca, Thresholds(max_p99, max_errors, min_rate), report, as_json)
    plan = Plan(
        rules_of(rules) if names_a_file(rules) else session.rules_named(rules.strip().lower()),
        matches,
        seconds,
        shot_time,
        profile=profile.value,
        think_time=think_time,
        rate=rate,
        ramp_up=ramp_up,
        spectators=spectators,
        churn=churn,
        workers=workers,
        resign=resign or capacity,
    )
    if capacity and max_p99 is None:
        raise Failure("--capacity needs a limit to search under, such as --max-p99 50ms.")
    if capacity and (rate or min_rate or records):
        raise Failure("--capacity cannot be combined with --rate, --min-rate or --records.")
    _check(plan)
    check_writable(records, report)
    if capacity:
        session.search(plan, min(_MOST_MATCHES, _MOST_WATCHING // max(spectators, 1)))
    else:
        session.run(plan, records)


def _check(plan: "Plan") -> None:
    if max(plan.seconds, plan.ramp_up) > _LONGEST_RUN:
        raise Failure("--seconds and --ramp-up are at most 24h each.")
    if not plan.rate >= 0 or not plan.churn >= 0:
        raise Failure("--rate and --churn must be numbers.")
    if plan.rate and plan.think_time:
        raise Failure("--rate and --think-time each set the pace. Give one of them.")
    if not plan.seconds and (plan.rate or plan.resign):
        raise Failure("--rate, --resign and --capacity need --seconds above 0.")
    if plan.longest_pause > _LONGEST_PAUSE:
        raise Failure("A match must fire at least every 20m. Lower --think-time, or raise --rate.")
    if plan.matches * plan.spectators > _MOST_WATCHING:
        raise Failure(f"--matches times --spectators is at most {_MOST_WATCHING:,}.")
    if plan.shot_time is not None and not _SHORTEST_SHOT <= plan.shot_time <= _LONGEST_SHOT:
        raise Failure("--shot-time is from 50ms to 1h.")
    if plan.shot_time is not None and plan.shot_time <= plan.longest_pause:
        raise Failure(
            f"At this pace a seat may wait {plan.longest_pause:g} s. Give a longer --shot-time, or none."
        )
