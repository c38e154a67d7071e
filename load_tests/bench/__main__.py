"""Measure the echo, the disk and Salvo in one run, so that each target is a ratio on one machine.

The last line of standard output is JSON. The exit status is 1 if a target is missed or a run has errors.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import uvloop

from salvo.load.bench import machine
from salvo.load.bench.echo import measure_echo
from salvo.load.bench.figures import figures, judge
from salvo.load.bench.service import Cost, measure_service
from salvo.server.store.local.private import StoreMissing

# How long each size replaces its matches. One round of 10,000 is already 1.8 million shots.
_SECONDS = {1: 5, 1_000: 10, 10_000: 0}


async def _bench(sizes: Sequence[int], folder: Path) -> bool:
    hardware = machine.describe(folder)
    print(hardware)
    echo = await measure_echo()
    print(f"echo: {echo.cpu_us:.0f} µs of CPU for a call, {echo.round_trip_us:.0f} µs for a round trip")
    sync_us = machine.sync_us(folder)
    print(f"disk: {sync_us:.0f} µs for a sync", flush=True)
    costs = {}
    for size in sizes:
        costs[size] = await measure_service(folder / str(size), size, _SECONDS[size])
        print(_describe(size, costs[size]), flush=True)

    results = list(figures(echo, sync_us, costs))
    passed = judge(results, sum(sum(cost.errors.values()) for cost in costs.values()))
    report = {
        "passed": passed,
        "figures": {each.key: {"value": each.value, "target": each.target} for each in results},
        "hardware": hardware,
        "echo": echo._asdict(),
        "sync_us": sync_us,
        "matches": {size: cost._asdict() for size, cost in costs.items()},
    }
    print(f"\n{json.dumps(report)}")
    return passed


def _describe(size: int, cost: Cost) -> str:
    return (
        f"{size:,} at once: {cost.shots:,} shots at {cost.shots_per_second:,.0f} a second, "
        f"p50 {cost.p50_ms:.2f} ms, p99 {cost.p99_ms:.2f} ms, "
        f"{cost.reconnects} reconnects, errors: {cost.errors or 'none'}\n"
        f"  CPU for a shot: replica {cost.replica_cpu_us:.1f} µs + store {cost.store_cpu_us:.1f} µs "
        f"(the generator takes {cost.generator_cpu_us:.1f} µs)"
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m salvo.load.bench",
        description="Measure Salvo against its speed targets. TMPDIR chooses the store's disk.",
    )
    parser.add_argument(
        "--matches", type=int, nargs="+", choices=_SECONDS, default=_SECONDS, help="run only these sizes"
    )
    sizes = sorted(set(parser.parse_args().matches))
    try:
        with tempfile.TemporaryDirectory(prefix="salvo-bench-") as folder:
            return 0 if uvloop.run(_bench(sizes, Path(folder).resolve())) else 1
    except StoreMissing as missing:
        print(missing, file=sys.stderr)
        return 3


if __name__ == "__main__":
    sys.exit(main())
