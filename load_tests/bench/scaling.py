"""`make bench-scaling`: how CPU for a shot changes from one replica to four, and from one shard to three.

Every shape plays the same whole games on fresh servers. With four replicas, the two seats of every match
are on different ones. Stores are reached over TCP. The target is for four replicas on one shard.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

from salvo.load.bench.command import Report, between, conclude
from salvo.load.bench.figures import Figure, judge
from salvo.load.bench.machine import describe_temporary
from salvo.load.bench.testbed import LoadOptions, MeasuredRun, Testbed
from salvo.load.stores import ClusterStore, SingleStore
from salvo.server.store.local.binary import find_store_binary

_REPLICAS = 1, 4
_SHARDS = 1, 3


def _measure(replicas: int, shards: int, matches: int) -> MeasuredRun:
    kind = SingleStore if shards == 1 else ClusterStore
    with (
        tempfile.TemporaryDirectory(prefix="salvo-bench-") as folder,
        kind(find_store_binary(), Path(folder)) as store,
        Testbed(replicas, store) as testbed,
    ):
        testbed.play(LoadOptions(20))
        return testbed.play(LoadOptions(matches))


def _bench(matches: int, most_shards: int) -> Report:
    print(hardware := describe_temporary())
    print(f"\nCPU for a shot in µs, with {matches:,} matches at once")
    print(f"{'replicas':>8}{'shards':>8}{'replica':>9}{'store':>9}{'both':>9}{'/ first':>9}{'shots/s':>9}")
    runs: list[MeasuredRun] = []
    shapes = []
    for shards, replicas in itertools.product(sorted({1, most_shards}), _REPLICAS):
        runs.append(run := _measure(replicas, shards, matches))
        print(
            f"{replicas:>8}{shards:>8}{run.replica_cpu_us:>9.1f}{run.store_cpu_us:>9.1f}{run.cpu_us:>9.1f}"
            f"{run.cpu_us / runs[0].cpu_us:>9.2f}{run.shots_per_second:>9,.0f}",
            flush=True,
        )
        cost = {"replica_cpu_us": run.replica_cpu_us, "store_cpu_us": run.store_cpu_us}
        shapes.append({"replicas": replicas, "shards": shards, **cost, "errors": run.errors})
    ratio = Figure("four_vs_one", "CPU for a shot, four replicas / one", runs[1].cpu_us / runs[0].cpu_us, 1.4)
    passed = judge([ratio], sum(run.errors for run in runs))
    return {
        ratio.key: round(ratio.value, 3),
        "passed": passed,
        "matches": matches,
        "shapes": shapes,
        "hardware": hardware,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m salvo.load.bench.scaling", description=__doc__)
    parser.add_argument("--matches", type=between(4, 20_000), default=1000)
    parser.add_argument("--shards", type=int, choices=_SHARDS, default=3, help="1 skips the cluster")
    options = parser.parse_args()
    conclude(lambda: _bench(options.matches, options.shards))
