"""Turning an upload into a bundle. A stranger's zip is opened in another process, never in the replica."""

import asyncio
import json
import sys
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from subprocess import PIPE
from typing import NamedTuple

from salvo._bundles import BundleLimits
from salvo.server.engine.refusal import Code, Refusal

_MOST_AT_ONCE = 2
_MOST_WAITING = 200
_MOST_WAITING_OF_AN_ACCOUNT = 8
_LONGEST_SECONDS = 30
# -P keeps the replica's working folder off the path of imports.
_CLEANER = sys.executable, "-P", "-m", "salvo.server.submissions.cleaner"


class Cleaned(NamedTuple):
    bundle: bytes
    run: str
    version: str


class Cleaning:
    def __init__(self, limits: BundleLimits) -> None:
        self.limits = limits
        self._places = asyncio.Semaphore(_MOST_AT_ONCE)
        self._waiting: Counter[str] = Counter()

    @asynccontextmanager
    async def turn(self, account: str, *, unlimited: bool) -> AsyncIterator[None]:
        """An upload is in memory only during its turn."""
        if self._waiting.total() >= _MOST_WAITING or (
            self._waiting[account] >= _MOST_WAITING_OF_AN_ACCOUNT and not unlimited
        ):
            raise Refusal(Code.OVERLOADED, "Too many hand-ins are waiting. Try again shortly.", 1)
        self._waiting[account] += 1
        try:
            async with self._places:
                yield
        finally:
            self._waiting -= Counter([account])

    async def clean(self, upload: bytes, file_name: str, run: str, params: Sequence[str]) -> Cleaned:
        order = {"file_name": file_name, "run": run, "params": list(params), "limits": asdict(self.limits)}
        process = await asyncio.create_subprocess_exec(*_CLEANER, stdin=PIPE, stdout=PIPE)
        try:
            async with asyncio.timeout(_LONGEST_SECONDS):
                output, _ = await process.communicate(b"\n".join([json.dumps(order).encode(), upload]))
        except TimeoutError:
            message = f"The upload could not be read within {_LONGEST_SECONDS} s. Make it smaller."
            raise Refusal(Code.BAD_REQUEST, message) from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    process.kill()
        if process.returncode:
            raise ChildProcessError(f"The cleaner of uploads ended with status {process.returncode}.")
        line, _, bundle = output.partition(b"\n")
        answer = json.loads(line)
        if "error" in answer:
            raise Refusal(Code.BAD_REQUEST, answer["error"])
        return Cleaned(bundle, **answer)
