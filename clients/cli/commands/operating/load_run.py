"""Carrying out `salvo load`. What was counted is reported even if the server dies or the user interrupts."""

import asyncio
import json
import sys
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import uvloop
from rich.console import Console
from rich.live import Live
from rich.text import Text

from salvo.cli.failure import ExitStatus, Failure, end_as_on_ctrl_c
from salvo.cli.reports.load_report import load_report
from salvo.cli.reports.load_words import LOAD_SCOPE_ADVICE, figures, progress, warnings
from salvo.cli.session.sign_in import signed_in
from salvo.cli.text import tell
from salvo.load.generator.plan import Plan
from salvo.load.generator.run import run_load
from salvo.load.generator.search import most_matches
from salvo.load.generator.share import PATIENCE_SECONDS
from salvo.load.generator.tally import LoadTally
from salvo.load.generator.thresholds import Thresholds
from salvo.sdk import Client
from salvo.server.engine.match import Match
from salvo.server.engine.records.record import match_record
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import PRESETS, Rules

_REDRAW_SECONDS = 0.5


@dataclass(frozen=True)
class LoadRun:
    server: str
    token: str | None
    tls: bool
    tls_ca: Path | None
    thresholds: Thresholds
    report: Path | None
    as_json: bool

    def rules_named(self, name: str) -> Rules:
        """A preset, or else one of the server's own rule sets."""
        offered = PRESETS if name in PRESETS else {each.name: each for each in uvloop.run(self._list_rules())}
        if name not in offered:
            message = f"There is no rule set {name[:40]!r}. Choose {', '.join(offered)}, or give a TOML file."
            raise Refusal(Code.UNKNOWN_RULES, message)
        return offered[name]

    def run(self, plan: Plan, records: Path | None) -> None:
        end_as_on_ctrl_c()
        token, tally = uvloop.run(self._sign_in()), LoadTally()
        try:
            with ExitStack() as stack:
                # Opened only now, so that a server that cannot be reached costs no earlier records.
                file = stack.enter_context(records.open("w", encoding="utf-8")) if records else None

                def keep(match: Match) -> None:
                    print(json.dumps(match_record(match)), file=file)

                uvloop.run(self._play(token, replace(plan, keep=keep if file else None), tally))
        except (KeyboardInterrupt, Refusal) as error:
            if tally.shots:
                self._show(plan, tally, "The run was cut short.")
            if isinstance(error, Refusal) and error.code is Code.LIMIT_REACHED and tally.limited:
                raise Failure(f"{error} {LOAD_SCOPE_ADVICE}", ExitStatus.NO) from None
            raise
        missed = " ".join(self.thresholds.missed_by(tally))
        self._show(plan, tally, missed or "The run met its thresholds.")
        self._fail_if_abandoned(tally)
        if missed:
            raise Failure(missed, ExitStatus.NO)

    def search(self, plan: Plan, most: int) -> None:
        end_as_on_ctrl_c()
        token = uvloop.run(self._sign_in())
        tallies: dict[int, LoadTally] = {}
        trials: list[dict[str, Any]] = []
        lines: list[str] = []

        async def passes(matches: int) -> bool:
            tally = tallies[matches] = LoadTally()
            try:
                await self._play(token, replace(plan, matches=matches), tally)
                missed = self.thresholds.missed_by(tally)
            except Refusal as refusal:
                # A size that meets a limit of the account or of this machine has failed like any other.
                if refusal.code is not Code.LIMIT_REACHED:
                    raise
                missed = [refusal.message]
            self._fail_if_abandoned(tally)
            trials.append({"matches": matches, "passed": not missed, **tally.summary()})
            passed = (
                f"passed, p99 {tally.latency_ms(99):,.2f} ms at {tally.shots_per_second:,.0f} shots a second."
            )
            outcome = ["failed.", *missed, *warnings(tally)] if missed else [passed]
            lines.append(" ".join([f"{matches:,} matches:", *outcome]))
            tell(lines[-1])
            return not missed

        found = uvloop.run(most_matches(passes, plan.matches, most))
        failed = min((size for size in tallies if size > found), default=0)
        at_least = not failed or bool(tallies[failed].bottleneck())
        verdict = f"Capacity: {'at least ' if at_least else ''}{found:,} matches."
        capacity = {"matches": found, "lower_bound": at_least, "trials": trials}
        shown = found or failed
        if not self.as_json:
            print(verdict)
        self._show(replace(plan, matches=shown), tallies[shown], verdict, lines, capacity=capacity)
        if not found:
            raise Failure("Even one match missed the thresholds.", ExitStatus.NO)

    def _client(self) -> AbstractAsyncContextManager[Client]:
        return signed_in(self.server, self.token, scopes=["load"], tls=self.tls, ca_file=self.tls_ca)

    async def _list_rules(self) -> list[Rules]:
        async with self._client() as client:
            return await client.list_rules()

    async def _sign_in(self) -> str:
        async with self._client() as client:
            await client.get_account()
            return client.token

    async def _play(self, token: str, plan: Plan, tally: LoadTally) -> None:
        with ExitStack() as stack:
            if sys.stderr.isatty():
                display = Live(
                    console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
                )
                stack.callback(asyncio.create_task(_draw(stack.enter_context(display), plan, tally)).cancel)
            await run_load(self.server.split(","), token, plan, tally, tls=self.tls, ca_file=self.tls_ca)

    def _show(
        self, plan: Plan, tally: LoadTally, verdict: str, trials: Sequence[str] = (), **more: object
    ) -> None:
        print(
            json.dumps(tally.summary() | more) if self.as_json else "\n".join(figures(plan, tally)),
            flush=True,
        )
        for warning in warnings(tally):
            tell(warning)
        if self.report:
            self.report.write_bytes(load_report(self.server, plan, tally, verdict, trials))

    def _fail_if_abandoned(self, tally: LoadTally) -> None:
        if tally.abandoned:
            raise Failure(
                f"No event came from {self.server} for over {PATIENCE_SECONDS:g} s, so the run stopped. "
                f"Errors: {tally.error_list()}.",
                ExitStatus.UNREACHABLE,
            )


async def _draw(display: Live, plan: Plan, tally: LoadTally) -> None:
    while True:
        display.update(Text(progress(plan, tally)), refresh=True)
        await asyncio.sleep(_REDRAW_SECONDS)
