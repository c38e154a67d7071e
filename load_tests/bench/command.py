"""What the benchmarks share as commands: bounded options, a last line of JSON, and the exit status.

The status is 1 if a target is missed or a run has errors, and 3 if the benchmark could not be run.
"""

import json
import subprocess
import sys
from argparse import ArgumentTypeError
from collections.abc import Callable
from typing import Any, NoReturn

from salvo.server.engine.refusal import Refusal
from salvo.server.store.local.private import StoreMissing

Report = dict[str, Any]


def between(least: int, most: int) -> Callable[[str], int]:
    """An option's type, for argparse."""

    def number(text: str) -> int:
        if not least <= int(text) <= most:
            raise ArgumentTypeError(f"give a number from {least:,} to {most:,}")
        return int(text)

    return number


def conclude(bench: Callable[[], Report]) -> NoReturn:
    """Run a benchmark, whose report says whether it `passed`."""
    try:
        report = bench()
    except (StoreMissing, Refusal, RuntimeError, subprocess.TimeoutExpired) as failure:
        print(failure, file=sys.stderr)
        sys.exit(3)
    print(f"\n{json.dumps(report)}")
    sys.exit(0 if report["passed"] else 1)
