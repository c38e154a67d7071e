"""`salvo load`: read the plan, run it, and report. What was counted is printed even if the server dies."""

import json
from contextlib import AsyncExitStack
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from salvo.cli.failure import Failure, Status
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
    preset,
)

if TYPE_CHECKING:
    from salvo.load.tally import Tally

_MOST_MATCHES = 200_000
_LONGEST_RUN = 86_400
_LONGEST_SHOT = 3_600


class Profile(StrEnum):
    LADDER = "ladder"
    CROWD = "crowd"


def load(
    server: ServerOption = DEFAULT_SERVER,
    profile: Annotated[Profile, typer.Option(help="ladder: many matches on a few streams.")] = Profile.LADDER,
    matches: Annotated[
        int, typer.Option(min=1, max=_MOST_MATCHES, metavar="N", help="How many to keep going.")
    ] = 100,
    seconds: Annotated[float, duration_option("--seconds", "How long to replace matches that end.")] = 10,
    rules: RulesOption = DEFAULT_RULES,
    think_time: Annotated[float, duration_option("--think-time", "Mean pause before each shot.")] = 0,
    ramp_up: Annotated[float, duration_option("--ramp-up", "Start the matches over this time.")] = 0,
    workers: Annotated[int, typer.Option(min=1, max=64, metavar="N", help="Generator processes.")] = 1,
    resign: Annotated[bool, typer.Option("--resign", help="Resign what is left when time is up.")] = False,
    shot_time: Annotated[
        float | None, duration_option("--shot-time", "Time for each shot, with no reserve.")
    ] = None,
    records: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each match's record here, one to a line.")
    ] = None,
    token: TokenOption = None,
    tls: TlsOption = False,
    tls_ca: TlsCaOption = None,
    as_json: JsonOption = False,
) -> None:
    """Keep many matches going for a time, play them out, and report speed and errors.

    The bots answer at once. An error is a refusal, an event out of order, or a match that ends with both
    fleets afloat; any error makes the exit status 1. The token needs the load scope.

    Example: salvo load --matches 1000 --seconds 30
    """
    import uvloop

    from salvo.cli.sign_in import signed_in
    from salvo.load.plan import Plan
    from salvo.load.run import run_load
    from salvo.load.squad import PATIENCE_SECONDS
    from salvo.load.tally import Tally
    from salvo.server.engine.match import Match
    from salvo.server.engine.record import match_record

    if seconds > _LONGEST_RUN:
        raise Failure("--seconds is at most 24h.")
    if shot_time is not None and not 0.001 <= shot_time <= _LONGEST_SHOT:
        raise Failure("--shot-time is from 1ms to 1h.")
    rule_set, tally = preset(rules), Tally()

    async def run() -> None:
        async with AsyncExitStack() as stack:
            client = await stack.enter_async_context(
                signed_in(server, token, scopes=["load"], tls=tls, ca_file=tls_ca)
            )
            # Opened only now, so that a server that cannot be reached costs no earlier records.
            file = stack.enter_context(records.open("w", encoding="utf-8")) if records else None

            def keep(match: Match) -> None:
                print(json.dumps(match_record(match)), file=file)

            plan = Plan(
                rule_set,
                matches,
                seconds,
                shot_time,
                keep if file else None,
                profile.value,
                think_time,
                ramp_up=ramp_up,
                workers=workers,
                resign=resign,
            )
            await run_load(server.split(","), client.token, plan, tally, tls=tls, ca_file=tls_ca)

    uvloop.run(run())
    print(json.dumps(tally.summary()) if as_json else _in_words(tally))
    if tally.abandoned:
        raise Failure(
            f"No event came from {server} for {PATIENCE_SECONDS:g} s, so the run stopped. "
            f"Errors: {tally.error_list()}.",
            Status.UNREACHABLE,
        )
    if tally.errors:
        raise Failure(f"The run had errors: {tally.error_list()}.", Status.NO)


def _in_words(tally: "Tally") -> str:
    return (
        f"{tally.matches_finished:,} matches finished in {tally.seconds:.1f} s\n"
        f"{tally.shots:,} shots, {tally.shots_per_second:,.0f} a second\n"
        f"from firing to the result: p50 {tally.latency_ms(50):.2f} ms, p99 {tally.latency_ms(99):.2f} ms\n"
        f"reconnects: {tally.reconnects:,}\n"
        f"errors: {tally.error_list() or 'none'}"
    )
