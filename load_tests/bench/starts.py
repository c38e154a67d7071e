"""`make bench-starts`: the CPU that a replica and its store take to start a match, and to end one.

A start runs from the challenge until the battle has begun and the match is filed, with both seats following.
The seats then think for so long that hardly a shot is fired, and each match ends by a resignation.
"""

import argparse
import asyncio
from collections.abc import Sequence

import uvloop

from salvo.load.bench.command import Report, between, conclude
from salvo.load.bench.figures import Figure, judge
from salvo.load.bench.machine import describe_temporary
from salvo.load.bench.testbed import LoadOptions, Testbed
from salvo.load.generator.groups import LoadTarget
from salvo.load.generator.plan import Plan
from salvo.load.generator.share import LoadShare
from salvo.load.generator.tally import LoadTally
from salvo.server.engine.rules import CLASSIC
from salvo.server.store.matches.audit import until_filed

_THINK_SECONDS = 1200
_POLL_SECONDS = 0.05


async def _measure(testbed: Testbed, matches: int, tally: LoadTally) -> list[Sequence[float]]:
    """The CPU seconds of the replica and the store: at first, with all in battle, and with all ended."""
    plan = Plan(CLASSIC, matches, seconds=0, think_time=_THINK_SECONDS, resign=True)
    share = LoadShare(LoadTarget(testbed.addresses(web=False), testbed.token, False, None, ""), plan, tally)
    await share.prepare()
    readings: list[Sequence[float]] = [testbed.cpu()]
    playing = asyncio.create_task(share.play())
    while tally.matches_begun < matches and not playing.done():
        await asyncio.wait([playing], timeout=_POLL_SECONDS)
    await until_filed(testbed.store_url)
    readings.append(testbed.cpu())
    share.obey("time up")
    await playing
    await until_filed(testbed.store_url)
    return [*readings, testbed.cpu()]


def _bench(matches: int) -> Report:
    print(hardware := describe_temporary(), flush=True)
    tally = LoadTally()
    costs: dict[str, float] = {}
    with Testbed() as testbed:
        testbed.play(LoadOptions(20))
        first, begun, ended = uvloop.run(_measure(testbed, matches, tally))
    for name, before, after in ("start", first, begun), ("end", begun, ended):
        replica, store = ((now - then) / matches * 1000 for then, now in zip(before, after, strict=True))
        print(f"CPU to {name} each of {matches:,} matches: replica {replica:.2f} ms + store {store:.2f} ms")
        costs |= {f"{name}_ms": replica + store, f"{name}_store_ms": store}
    figure = Figure("start_ms", "CPU to start a match, in ms", costs["start_ms"], 1)
    errors = tally.errors.total()
    passed = judge([figure], errors)
    return {**costs, "passed": passed, "errors": errors, "matches": matches, "hardware": hardware}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m salvo.load.bench.starts", description=__doc__)
    parser.add_argument("--matches", type=between(100, 100_000), default=5000)
    options = parser.parse_args()
    conclude(lambda: _bench(options.matches))
