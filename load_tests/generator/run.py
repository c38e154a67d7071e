"""The way into the load generator, for either profile: a Plan goes in, and a LoadTally comes out.

    plan = Plan(CLASSIC, matches=2500, seconds=60, profile="crowd", think_time=1, ramp_up=20, resign=True)
    tally = await run_load(["127.0.0.1:50051"], token, plan)
    print(tally.shots_per_second, tally.latency_ms(99), tally.errors)

Pass a LoadTally of your own to read it while the run goes on. Its `stage` is "preparing", "ramping up",
"measuring" and then "finishing". A steady plan is measured from when its ramp-up is over and every match is
in battle until its time is up; any other, from its first challenge to its last ending.
"""

import asyncio
import hashlib
import time
from collections.abc import Coroutine, Iterable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from salvo.load.generator.groups import LoadTarget
from salvo.load.generator.plan import Plan
from salvo.load.generator.share import PATIENCE_SECONDS, LoadShare
from salvo.load.generator.tally import LoadTally
from salvo.load.generator.worker import ShareProcess, worker
from salvo.sdk import Client

_POLL_SECONDS = 0.02
_SAMPLE_SECONDS = 1.0


async def run_load(
    addresses: Sequence[str],
    token: str,
    plan: Plan,
    tally: LoadTally | None = None,
    *,
    tls: bool = False,
    ca_file: Path | None = None,
) -> LoadTally:
    """Carry out the plan. Raises Refusal if the server will not have it."""
    tally = tally or LoadTally()
    async with Client(
        ",".join(addresses), token, patience=PATIENCE_SECONDS, tls=tls, ca_file=ca_file
    ) as client:
        account = await client.get_account()
    tally.limited = not {"load", "house"} & set(account.scopes)
    # Players are never deleted, and an ordinary account has room for few. So all its runs share three.
    shared_name = f"load-{hashlib.sha256(account.name.encode()).hexdigest()[:12]}" if tally.limited else ""
    target, shares = LoadTarget(addresses, token, tls, ca_file, shared_name), plan.shares()
    tally.workers = len(shares)
    async with AsyncExitStack() as stack:
        squads: list[LoadShare | ShareProcess] = [LoadShare(target, plan, tally)] if len(shares) == 1 else []
        for share in shares[len(squads) :]:
            squads.append(await stack.enter_async_context(worker(target, share, tally)))
        await _all(share.prepare() for share in squads)
        conductor = asyncio.create_task(_conduct(squads, plan, tally))
        try:
            await _all(share.play() for share in squads)
        finally:
            conductor.cancel()
            await asyncio.wait([conductor])
    return tally


async def _all(jobs: Iterable[Coroutine[Any, Any, None]]) -> None:
    """Run the jobs together. The first failure ends the rest, and is raised as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            for job in jobs:
                group.create_task(job)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def _conduct(squads: Sequence[LoadShare | ShareProcess], plan: Plan, tally: LoadTally) -> None:
    """Open and close the window for all squads together, and sample the run, until cancelled."""
    start, timeline = time.perf_counter(), tally.timeline
    tally.stage = "ramping up"
    try:
        while True:
            elapsed = time.perf_counter() - start
            full = elapsed >= plan.ramp_up and tally.matches_begun >= plan.matches
            if tally.stage == "ramping up" and (full or not plan.steady):
                tally.stage, timeline.window_start = "measuring", elapsed
                for share in squads:
                    share.obey("measure")
            if tally.stage == "measuring" or not plan.steady:
                tally.seconds = elapsed - timeline.window_start
            if tally.stage == "measuring" and tally.seconds >= plan.seconds:
                tally.stage = "finishing"
                for share in squads:
                    share.obey("time up")
            if elapsed - timeline.latest.end >= _SAMPLE_SECONDS:
                tally.sample(elapsed)
            await asyncio.sleep(_POLL_SECONDS)
    finally:
        elapsed = time.perf_counter() - start
        tally.sample(elapsed)
        if not plan.steady:
            tally.seconds = elapsed
