"""The command behind `make chaos`.

The last line of standard output is JSON. The exit status is 1 if a promise was broken.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import uvloop

from salvo.host.sandbox import NoSandbox, prove
from salvo.load.chaos.checker import CHECKS
from salvo.load.chaos.hosts import strike_hosts
from salvo.load.chaos.run import ChaosOutcome, run
from salvo.load.chaos.schedule import FaultKind, rounds_of
from salvo.load.chaos.standings import CHECK
from salvo.load.stores import ClusterStore, SentinelStore, SingleStore, StoreGroup
from salvo.server.engine.refusal import Refusal
from salvo.server.store.local.binary import StoreMissing, find_store_binary

_STORES: dict[str, Callable[[Path, Path], StoreGroup]] = {
    "single": SingleStore,
    "sentinel": SentinelStore,
    "cluster": partial(ClusterStore, replicas=1),
}
_MOST_FAULTS = 500
_MATCHES_FOR_A_FAULT = range(2, 101)
_MOST_SHOWN = 20


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m salvo.load.chaos",
        description="Play matches on three local replicas through faults, and check the promises.",
    )
    parser.add_argument("--faults", type=int, default=20, help="how many faults (20)")
    parser.add_argument("--matches", type=int, help="how many challenges in all (25 for each fault)")
    parser.add_argument("--seed", type=int, default=1, help="chooses the schedule (1)")
    parser.add_argument("--store", choices=_STORES, default="sentinel", help="the kind of store (sentinel)")
    names = [kind.name.lower() for kind in FaultKind]
    parser.add_argument(
        "--only", nargs="+", choices=names, metavar="KIND", help=f"only these faults: {', '.join(names)}"
    )
    parser.add_argument(
        "--release", metavar="PYTHON", help="the Python of a released Salvo, to run a replica"
    )
    parser.add_argument("--host-faults", type=int, default=0, help="then kill or freeze this many hosts (0)")
    options = parser.parse_args()
    if not 0 <= options.host_faults <= _MOST_FAULTS:
        parser.error(f"--host-faults is from 0 to {_MOST_FAULTS}")
    if options.release and not shutil.which(options.release):
        parser.error(f"--release: {options.release} is not a program")
    if not options.release:
        if "release" in (options.only or ()):
            parser.error("the fault `release` needs --release")
        names.remove("release")
    options.kinds = [FaultKind[name.upper()] for name in options.only or names]
    if not 1 <= options.faults <= _MOST_FAULTS:
        parser.error(f"--faults is from 1 to {_MOST_FAULTS}")
    if options.matches is None:
        options.matches = 25 * options.faults
    fewest, most = (options.faults * _MATCHES_FOR_A_FAULT[end] for end in (0, -1))
    if not fewest <= options.matches <= most:
        parser.error(f"with {options.faults} faults, --matches is from {fewest} to {most}")
    return options


def _report(outcome: ChaosOutcome, options: argparse.Namespace, seconds: float) -> None:
    counts, violations = outcome.counts, outcome.violations
    print(f"\n{outcome.faults.total()} faults over {counts['matches']:,} matches in {seconds:.0f} s")
    print(f"{counts['rated_games']:,} rated games besides, and {counts['tournament_games']:,} in tournaments")
    print(f"{counts['volley_matches']:,} matches had volleys, and {counts['custom_matches']:,} custom rules")
    print(f"{counts['websocket_seats']:,} seats were on a WebSocket, and the rest on gRPC")
    print(f"{counts['shots']:,} shots, {counts['reconnects']:,} reconnects, {counts['watched']:,} watched")
    print(f"{counts['saved_by_credit']:,} matches would have been lost on time without credit")
    print(f"{counts['unwanted_challenges']:,} challenges in floods, {counts['voided']} matches voided")
    print(f"{counts['kill_host']} hosts killed in mid-game, and {counts['freeze_host']} frozen")
    print(f"{counts['stalled']} seats stalled on purpose, and {counts['lost_on_time']} lost on time\n")
    broken = {check: sum(each.check == check for each in violations) for check in (*CHECKS, CHECK)}
    for check, times in broken.items():
        print(f"{check:<10}{f'BROKEN {times} times' if times else 'held'}")
        for violation in [each for each in violations if each.check == check][:_MOST_SHOWN]:
            print(f"  {violation.where}: {violation.what}")
    if violations:
        folder = Path(tempfile.mkdtemp(prefix="salvo-chaos-logs-"))
        for name, text in outcome.output.items():
            (folder / name).write_text(text)
        print(f"The replicas' logs are in {folder}")
    report = {
        "passed": not violations,
        "seed": options.seed,
        "store": options.store,
        "seconds": round(seconds),
        "faults": {kind.name.lower(): times for kind, times in sorted(outcome.faults.items())},
        **counts,
        "violations": broken,
    }
    print(f"\n{json.dumps(report)}")


def _strike_hosts(faults: int, outcome: ChaosOutcome) -> None:
    try:
        prove()
    except NoSandbox as why:
        print(f"No host was struck, since this system cannot run one. {why}")
        return
    struck, violations = uvloop.run(strike_hosts(faults, partial(print, flush=True)))
    outcome.counts.update(struck)
    outcome.violations += violations


def main() -> int:
    options, began = _options(), time.monotonic()
    rounds = rounds_of(options.faults, options.seed, options.kinds)
    try:
        with (
            tempfile.TemporaryDirectory(prefix="salvo-chaos-") as folder,
            _STORES[options.store](find_store_binary(), Path(folder)) as store,
        ):
            outcome = uvloop.run(
                run(store, rounds, options.matches, options.release, partial(print, flush=True))
            )
        if options.host_faults:
            _strike_hosts(options.host_faults, outcome)
    except (StoreMissing, Refusal, OSError) as failure:
        print(f"The run could not be carried out. {failure}", file=sys.stderr)
        return 3
    except KeyboardInterrupt:
        return 130
    _report(outcome, options, time.monotonic() - began)
    return 1 if outcome.violations else 0


if __name__ == "__main__":
    sys.exit(main())
