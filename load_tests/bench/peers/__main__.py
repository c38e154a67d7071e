"""`make bench-peers`: server CPU for a shot on Salvo, Colyseus and boardgame.io, in one run.

Every server is warmed up and then kept for all rounds. They take turns, so a change in the machine's speed
falls on all alike. CPU covers whole games, connecting and placing included; Salvo's includes its store.
"""

import argparse
import statistics
from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from salvo.load.bench.command import Report, between, conclude
from salvo.load.bench.figures import Figure, judge
from salvo.load.bench.machine import cpu_seconds, describe_temporary, ended_children_seconds
from salvo.load.bench.peers.peer import Peer
from salvo.load.bench.testbed import LoadOptions, Testbed

# Like for like: a connection for each seat, as many matches, and as long before they are played out.
_SEAT_FOR_SEAT = LoadOptions(200, seconds=4, profile="crowd")
# A round of each. The other numbers of matches are those at which each is efficient.
_LOADS = {
    "colyseus": _SEAT_FOR_SEAT,
    "socket": _SEAT_FOR_SEAT._replace(web=True),
    "ladder": LoadOptions(1000),
    "boardgameio": LoadOptions(50),
    "crowd": _SEAT_FOR_SEAT,
}
_PEERS = {"colyseus", "boardgameio"}
_RATIOS = {
    ("socket", "colyseus"): 1.5,
    ("ladder", "colyseus"): 0.75,
    ("crowd", "colyseus"): 4.6,
    ("crowd", "boardgameio"): 0.5,
}


class _Round(NamedTuple):
    cpu_us: float
    store_cpu_us: float
    client_cpu_us: float
    shots_per_second: float
    errors: int


def _measure(server: Peer | Testbed, load: LoadOptions) -> _Round:
    if isinstance(server, Testbed):
        run = server.play(load)
        return _Round(run.cpu_us, run.store_cpu_us, run.generator_cpu_us, run.shots_per_second, run.errors)
    before, clients_before = cpu_seconds(server.process), ended_children_seconds()
    shots, seconds = server.play(load.matches, load.seconds)
    cpu, client_cpu = cpu_seconds(server.process) - before, ended_children_seconds() - clients_before
    return _Round(cpu / shots * 1e6, 0, client_cpu / shots * 1e6, shots / seconds, 0)


def _take_turns(names: Sequence[str], rounds: int) -> dict[str, list[_Round]]:
    results: dict[str, list[_Round]] = {name: [] for name in names}
    with ExitStack() as stack:
        servers: dict[str, Peer | Testbed] = {}
        for name in names:
            load = _LOADS[name]
            if name not in _PEERS:
                servers[name] = stack.enter_context(Testbed())
                _measure(servers[name], load._replace(matches=20))
            else:
                # Node compiles hot code as it runs, so a peer gets a whole round to warm up.
                servers[name] = stack.enter_context(Peer(name))
                _measure(servers[name], load)
        for number in range(1, rounds + 1):
            for name, server in servers.items():
                results[name].append(_measure(server, _LOADS[name]))
                print(f"round {number}, {name}: {results[name][-1].cpu_us:.1f} µs", flush=True)
    return results


def _bench(names: Sequence[str], rounds: int) -> Report:
    print(hardware := describe_temporary(), flush=True)
    results = _take_turns(names, rounds)
    print(f"\n{'matches':>21}{'µs a shot':>11}{'range':>12}{'of it, store':>14}{'client':>8}{'shots/s':>9}")
    medians, contenders = {}, {}
    for name, runs in results.items():
        cpu, store, client, speed, errors = zip(*runs, strict=True)
        medians[name] = statistics.median(cpu)
        print(
            f"{name:<13}{_LOADS[name].matches:>8,}{medians[name]:>11.1f}{f'{min(cpu):.0f}-{max(cpu):.0f}':>12}"
            f"{statistics.median(store):>14.1f}{statistics.median(client):>8.0f}{statistics.median(speed):>9,.0f}"
        )
        contenders[name] = {
            "matches": _LOADS[name].matches,
            "cpu_us": medians[name],
            "errors": sum(errors),
            "rounds": [run._asdict() for run in runs],
        }
    print("\nThe peers hold their state in memory, and use one socket for each seat, as socket and crowd do:")
    print("socket on WebSockets, and crowd on gRPC.", end=" ")
    print("Ladder plays all its matches on a few streams. Salvo syncs every shot to disk.")
    ratios = [
        Figure(f"{ours}_vs_{peer}", f"CPU for a shot, {ours} / {peer}", medians[ours] / medians[peer], most)
        for (ours, peer), most in _RATIOS.items()
        if ours in medians and peer in medians
    ]
    passed = judge(ratios, sum(run.errors for runs in results.values() for run in runs))
    values = {ratio.key: round(ratio.value, 3) for ratio in ratios}
    return {**values, "passed": passed, "hardware": hardware, "contenders": contenders}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m salvo.load.bench.peers", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=_LOADS, default=_LOADS, help="run only these")
    parser.add_argument("--rounds", type=between(1, 20), default=3)
    options = parser.parse_args()
    conclude(lambda: _bench([name for name in _LOADS if name in options.only], options.rounds))
