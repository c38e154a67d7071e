"""`make bench-capacity`: many slow matches on one replica, and then many WebSockets on a fresh one.

Matches start gradually, and are measured in the last minute of a run, or its second half if that is shorter.
They are then resigned, so the memory is that of young matches; `make bench` measures it for old ones.
"""

import argparse

from salvo.load.bench.command import Report, between, conclude
from salvo.load.bench.figures import Figure, judge
from salvo.load.bench.machine import describe_temporary
from salvo.load.bench.testbed import LoadOptions, Testbed
from salvo.server.open_files import most_connections, most_web_connections, raise_file_limit

_THINK_SECONDS = 10
_MEASURED_SECONDS = 60
_SPARE_CONNECTIONS = 72  # The generator's plain calls take some, and a closed one may linger.


def _connections_allowed(wanted: int, *, web: bool) -> int:
    """The replica inherits this process's limit on open files, and shares it between its two ports."""
    raise_file_limit()
    most = most_web_connections() if web else most_connections() - most_web_connections()
    if wanted <= (allowed := most - _SPARE_CONNECTIONS):
        return wanted
    print(
        f"This run takes {allowed:,} connections, NOT {wanted:,}. The system's limit on open files leaves a "
        f"replica's port room for only {most:,}. For the full size, raise the hard limit (ulimit -Hn).",
        flush=True,
    )
    return allowed


def _bench(matches: int, wanted: int, seconds: int, *, web: bool) -> Report:
    print(hardware := describe_temporary(), flush=True)
    connections = _connections_allowed(wanted, web=web)
    measured = min(seconds / 2, _MEASURED_SECONDS)
    loads = [
        LoadOptions(matches, measured, "ladder", _THINK_SECONDS, ramp_up=seconds - measured),
        LoadOptions(connections // 2, measured, "crowd", _THINK_SECONDS, ramp_up=measured, web=web),
    ]
    figures, errors = [], 0
    for load in loads:
        if not load.matches:
            continue
        with Testbed() as testbed:
            run = testbed.play(load)
        name, errors = "socket" if load.web else load.profile, errors + run.errors
        print(f"{name}, {load.matches:,} matches: {run}", flush=True)
        peak_mb = max(sample.replica_mb for sample in run.samples)
        figures += [
            Figure(f"{name}_p99_ms", f"{name}: p99 in ms", run.p99_ms, 50),
            Figure(f"{name}_peak_mb", f"{name}: the replica's peak RSS in MB", peak_mb, 1000),
        ]
        # A run that never reached its size proves nothing.
        if load.profile == "crowd":
            opened = [sample.descriptors for sample in run.samples]
            short = 2 * load.matches - (max(opened) - min(opened))
            figures.append(
                Figure(f"{name}_short", f"{name}: connections short at the peak", max(short, 0), 0)
            )
        else:
            short = load.matches - max(sample.live for sample in run.samples)
            figures.append(Figure("ladder_short", "ladder: matches short at the peak", max(short, 0), 0))
    sizes = {"matches": matches, "connections": connections, "connections_wanted": wanted, "seconds": seconds}
    values = {figure.key: figure.value for figure in figures}
    return {"passed": judge(figures, errors), **values, "errors": errors, **sizes, "hardware": hardware}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m salvo.load.bench.capacity", description=__doc__)
    parser.add_argument("--matches", type=between(0, 200_000), default=100_000, help="in ladder; 0 skips it")
    parser.add_argument("--connections", type=between(0, 20_000), default=20_000, help="in crowd; 0 skips it")
    parser.add_argument("--grpc", action="store_true", help="those connections are gRPC's, not WebSockets")
    parser.add_argument("--seconds", type=between(10, 3600), default=360, help="of ladder, ramp included")
    options = parser.parse_args()
    if not options.matches and options.connections < 2:
        parser.error("there is nothing to measure")
    conclude(lambda: _bench(options.matches, options.connections, options.seconds, web=not options.grpc))
