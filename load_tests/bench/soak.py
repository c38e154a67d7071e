"""`make bench-soak`: whether a replica's memory grows under a light, steady load whose matches turn over.

The first quarter of the run is warm-up, in which caches fill. Growth is the least-squares slope of the
rest. The target allows 2 MB in 20 minutes, which is about 300 bytes for each match played.
"""

import argparse
import statistics

from salvo.load.bench.command import Report, between, conclude
from salvo.load.bench.figures import Figure, judge
from salvo.load.bench.machine import describe_temporary
from salvo.load.bench.testbed import LoadOptions, Testbed

_MATCHES = 100
_THINK_SECONDS = 0.1
_MATCH_SECONDS = 20  # Starting them over one match's length spreads their endings.
_MOST_MB_A_MINUTE = 0.1
_ROWS = 20


def _bench(minutes: int) -> Report:
    print(hardware := describe_temporary(), flush=True)
    seconds = minutes * 60
    with Testbed() as testbed:
        run = testbed.play(LoadOptions(_MATCHES, seconds, think=_THINK_SECONDS, ramp_up=_MATCH_SECONDS))
    print(f"{run}\n\n{'minute':>6}{'live':>7}{'RSS in MB':>11}")
    loaded = [sample for sample in run.samples if sample.seconds <= _MATCH_SECONDS + seconds]
    rows = loaded[:: len(loaded) // _ROWS + 1]
    for row in rows:
        print(f"{row.seconds / 60:>6.1f}{row.live:>7,}{row.replica_mb:>11.1f}")
    warm = [sample for sample in loaded if sample.seconds >= _MATCH_SECONDS + seconds / 4]
    if len(warm) < 2:
        raise RuntimeError("The load stopped before the warm-up was over.")
    slope, _ = statistics.linear_regression(
        [sample.seconds / 60 for sample in warm], [sample.replica_mb for sample in warm]
    )
    growth = Figure("mb_a_minute", "growth after warm-up, in MB a minute", slope, _MOST_MB_A_MINUTE)
    return {
        "passed": judge([growth], run.errors),
        growth.key: slope,
        "matches_finished": run.matches_finished,
        "errors": run.errors,
        "replica_mb": {round(row.seconds): row.replica_mb for row in rows},
        "hardware": hardware,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m salvo.load.bench.soak", description=__doc__)
    parser.add_argument("--minutes", type=between(1, 240), default=20)
    options = parser.parse_args()
    conclude(lambda: _bench(options.minutes))
