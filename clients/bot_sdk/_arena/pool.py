"""Series played on several cores.

Games come out in the order of their series, whichever worker ends first, so
no result depends on the number of workers. A worker that a bot freezes or kills
is replaced, and that bot loses that game.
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
from time import monotonic

from salvo.sdk._arena.call_timer import CALL, DUE, GAME, LOADING, SEAT, LostCall
from salvo.sdk._arena.series import ArenaGame, ArenaSeries
from salvo.sdk._arena.worker import LOAD_SECONDS, work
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
            wait([worker.pipe for worker in crew if worker.job], timeout=0.25)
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
            worker.end(_KILL_AFTER_SECONDS)


@dataclass
class _PendingSeries:
    series: ArenaSeries
    games: deque[ArenaGame] = field(default_factory=deque)
    lost: dict[tuple[int, int], LostCall] = field(default_factory=dict)
    latest: int = -1
    done: bool = False


class _ArenaProcess:
    def __init__(self) -> None:
        self.job: _PendingSeries | None = None
        self._start()

    def take(self, job: _PendingSeries) -> None:
        self.job = job
        self.pipe.send((job.series, job.lost))

    def collect(self) -> None:
        if (job := self.job) is None:
            return
        try:
            while not job.done and self.pipe.poll():
                answer = self.pipe.recv()
                if isinstance(answer, UnloadableBot):
                    raise answer
                if answer is None:
                    job.done, self.job = True, None
                elif answer.number > job.latest:  # A series that is played again repeats its first games.
                    job.latest = answer.number
                    job.games.append(answer)
        except (EOFError, ConnectionError):
            self._replace(job, frozen=False)
        else:
            if 0 < self._note[DUE] < monotonic() - _KILL_AFTER_SECONDS:
                self._replace(job, frozen=True)

    def end(self, patience: float) -> None:
        self.process.join(patience)
        self.process.kill()
        self.process.join()
        self.pipe.close()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._note = context.RawArray("d", [0, LOADING, 0, 0])
        self.process = context.Process(target=work, args=(theirs, self._note))
        with theirs, _inherited_by_workers():
            self.process.start()

    def _replace(self, job: _PendingSeries, *, frozen: bool) -> None:
        self.end(0 if frozen else _KILL_AFTER_SECONDS)
        status = self.process.exitcode or 0
        cause = f"exit status {status}" if status >= 0 else signal.strsignal(-status)
        game, seat, call = (int(self._note[place]) for place in (GAME, SEAT, CALL))
        if game == LOADING or not self._note[DUE]:
            what = f"took over {LOAD_SECONDS} s to load" if frozen else f"ended its process ({cause})"
            raise UnloadableBot(f"{' or '.join(job.series.bots)} {what}.")
        if frozen:
            job.lost[game, seat] = LostCall(call, "slow", "ran out of time, and could not be interrupted.")
        else:
            job.lost[game, seat] = LostCall(call, "crash", f"ended its process ({cause}).")
        self._start()
        self.take(job)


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
