"""Series played on several cores.

Games come out in the order of their series, whichever worker ends first, so
no result depends on the number of workers.
"""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from multiprocessing import resource_tracker
from multiprocessing.connection import wait

from salvo.sdk._arena.series import ArenaGame, ArenaSeries
from salvo.sdk._arena.worker import work
from salvo.sdk._loading.loader import UnloadableBot

_KILL_AFTER_SECONDS = 2
_SERIES_AHEAD = 8  # For each worker; it bounds the games that wait behind a slow one.
_THREAD_POOLS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "NUMEXPR_NUM", "VECLIB_MAXIMUM")
# The fixed hash seed gives a set of strings the same order in every worker.
_ENVIRONMENT = {"PYTHONHASHSEED": "0", **{f"{pool}_THREADS": "1" for pool in _THREAD_POOLS}}
_ENVIRONMENT["PYTHONSAFEPATH"] = "1"  # Or a worker would start up with modules from the working folder.


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def play(all_series: Iterable[ArenaSeries], workers: int) -> Generator[ArenaGame, None, None]:
    """Close the generator to stop the workers. Raises UnloadableBot."""
    waiting = iter(all_series)
    crew: list[_ArenaProcess] = []
    jobs: deque[_PendingSeries] = deque()
    try:
        while True:
            while len(jobs) < workers * _SERIES_AHEAD:
                idle = next((worker for worker in crew if worker.job is None), None)
                if (idle is None and len(crew) == workers) or (series := next(waiting, None)) is None:
                    break
                if idle is None:
                    crew.append(idle := _ArenaProcess())
                jobs.append(_PendingSeries(series))
                idle.take(jobs[-1])
            if not jobs:
                return
            wait([worker.pipe for worker in crew if worker.job])
            for worker in crew:
                worker.collect()
            while jobs:
                while jobs[0].games:
                    yield jobs[0].games.popleft()
                if not jobs[0].done:
                    break
                jobs.popleft()
    finally:
        for worker in crew:
            worker.process.terminate()
        for worker in crew:
            worker.end()


@dataclass
class _PendingSeries:
    series: ArenaSeries
    games: deque[ArenaGame] = field(default_factory=deque)
    done: bool = False


class _ArenaProcess:
    def __init__(self) -> None:
        self.job: _PendingSeries | None = None
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=work, args=(theirs,))
        with theirs, _inherited_by_workers():
            self.process.start()

    def take(self, job: _PendingSeries) -> None:
        self.job = job
        self.pipe.send(job.series)

    def collect(self) -> None:
        try:
            while self.job and self.pipe.poll():
                answer = self.pipe.recv()
                if isinstance(answer, UnloadableBot):
                    raise answer
                if answer is None:
                    self.job.done, self.job = True, None
                else:
                    self.job.games.append(answer)
        except (EOFError, ConnectionError):
            self.end()
            raise ChildProcessError(
                f"A referee's process ended, with status {self.process.exitcode}."
            ) from None

    def end(self) -> None:
        self.process.join(_KILL_AFTER_SECONDS)
        self.process.kill()
        self.process.join()
        self.pipe.close()


@contextmanager
def _inherited_by_workers() -> Iterator[None]:
    """Their environment, and Ctrl-C held back until they can take it without a traceback."""
    before = {name: os.environ[name] for name in _ENVIRONMENT if name in os.environ}
    os.environ.update(_ENVIRONMENT)
    resource_tracker.ensure_running()  # Starting it would lift the block.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        for name in _ENVIRONMENT:
            del os.environ[name]
        os.environ.update(before)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
