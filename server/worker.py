"""A process that does a replica's longer sums, one at a time and at a low priority.

A thread would not do: it takes the interpreter from the matches for 5 ms at a time. The process starts
with its first job, starts again if it has died, and ends with the replica.
"""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import ParamSpec, TypeVar, cast

from salvo._child import child_process, environment_without_settings, module_command
from salvo.server.engine.refusal import Code, Refusal

_P = ParamSpec("_P")
_T = TypeVar("_T")
_NICENESS = 10


class Worker:
    def __init__(self, purpose: str, most_jobs: int) -> None:
        """`purpose` completes "The server is busy …". `most_jobs` counts those that wait."""
        self._purpose = purpose
        self._room = most_jobs
        self._thread = ThreadPoolExecutor(1)  # It only waits for the process.
        self._process = ExitStack()
        self._pipes: tuple[Connection, Connection] | None = None

    async def run(self, function: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        """What the function returns or raises. It, its arguments and its outcome must all pickle."""
        if not self._room:
            raise Refusal(Code.OVERLOADED, f"The server is busy {self._purpose}. Try again shortly.", 1)
        self._room -= 1
        try:
            job = partial(function, *args, **kwargs)
            return cast(_T, await asyncio.wrap_future(self._thread.submit(self._do, job)))
        finally:
            self._room += 1

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        self._process.close()

    def _do(self, job: Callable[[], object]) -> object:
        jobs, outcomes = self._pipes or self._start()
        try:
            jobs.send(job)
            result, error = outcomes.recv()
        except (EOFError, OSError):
            self._pipes = None
            self._process.close()
            raise Refusal(Code.UNAVAILABLE, f"The server failed while {self._purpose}. Try again.") from None
        if error is not None:
            raise error
        return result

    def _start(self) -> tuple[Connection, Connection]:
        (its_input, jobs), (outcomes, its_output) = Pipe(duplex=False), Pipe(duplex=False)
        with its_input, its_output:
            child = child_process(
                module_command(__name__),
                env=environment_without_settings(),
                stdin=its_input.fileno(),
                stdout=its_output.fileno(),
            )
            self._process.enter_context(child)
        self._pipes = jobs, outcomes
        return self._pipes


def _work() -> None:
    os.nice(_NICENESS)
    jobs, outcomes = Connection(0), Connection(os.dup(1))
    os.dup2(2, 1)  # A stray print must not pass for an outcome.
    with suppress(EOFError, ConnectionError):
        while True:
            job = jobs.recv()
            outcome: tuple[object, Exception | None]
            try:
                outcome = job(), None
            except Exception as error:
                outcome = None, error
            outcomes.send(outcome)


if __name__ == "__main__":
    _work()
