"""Runs bots' plain methods off the event loop.

One thread takes the calls, the most urgent first, and wakes the loop once for
all that were waiting. A call that stalls keeps its thread, and a new thread takes
over the queue. Threads are daemons, so a bot that hangs never keeps the process alive.
"""

import asyncio
import itertools
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import PriorityQueue
from typing import Any, NamedTuple

STALL_SECONDS = 0.25
# Threads that compute only slow each other down, so such a call is given longer, if the clocks allow.
BUSY_STALL_SECONDS = 2.0
BUSY_SHARE = 0.05
CHECK_SECONDS = 0.01
MAX_THREADS = 32

Outcome = tuple[Any, BaseException | None]
"""What a call returned, or else what it raised. A future cannot carry StopIteration or SystemExit."""

_Job = tuple[Callable[[], Any], asyncio.Future[Outcome]]


class _QueuedCall(NamedTuple):
    """The earliest `due` is taken first. No `job` tells the thread to end."""

    due: float
    arrival: int
    job: _Job | None


class BotThread:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._calls: PriorityQueue[_QueuedCall] = PriorityQueue()
        self._order = itertools.count()
        self._answers: deque[tuple[asyncio.Future[Outcome], Outcome]] = deque()
        self._threads: list[threading.Thread] = []
        self._checking: asyncio.TimerHandle | None = None
        self._moved = self._cpu_then = 0.0
        self._add_thread()

    def run(self, call: Callable[[], Any], due: float) -> asyncio.Future[Outcome]:
        """`due` is when the call's clock runs out, by `time.monotonic`."""
        future = self._loop.create_future()
        self._calls.put(_QueuedCall(due, next(self._order), (call, future)))
        if self._checking is None:
            self._note_progress()
            self._checking = self._loop.call_later(CHECK_SECONDS, self._check)
        return future

    def close(self) -> None:
        if self._checking:
            self._checking.cancel()
        for _ in self._threads:
            self._calls.put(_QueuedCall(-math.inf, next(self._order), None))

    def _add_thread(self) -> None:
        thread = threading.Thread(target=self._work, name="salvo-bot", daemon=True)
        self._threads = [*self._threads, thread]
        thread.start()

    def _work(self) -> None:
        me = threading.current_thread()
        while self._threads[-1] is me and (job := self._calls.get().job):
            call, future = job
            if not future.cancelled():
                try:
                    self._answers.append((future, (call(), None)))
                except BaseException as error:
                    self._answers.append((future, (None, error)))
            if self._calls.empty() or self._threads[-1] is not me:
                with suppress(RuntimeError):  # The loop may have closed during the call.
                    self._loop.call_soon_threadsafe(self._deliver)

    def _deliver(self) -> None:
        if self._answers:
            self._note_progress()
        while self._answers:
            future, outcome = self._answers.popleft()
            if not future.done():
                future.set_result(outcome)

    def _check(self) -> None:
        """Keep finished answers, and calls that have not begun, from waiting behind a slow call."""
        waiting = not self._calls.empty()
        self._deliver()
        if waiting and self._is_stalled():
            self._threads = [thread for thread in self._threads if thread.is_alive()]
            if len(self._threads) < MAX_THREADS:
                self._note_progress()
                self._add_thread()
        self._checking = self._loop.call_later(CHECK_SECONDS, self._check) if waiting else None

    def _note_progress(self) -> None:
        self._moved, self._cpu_then = time.monotonic(), _other_threads_cpu()

    def _is_stalled(self) -> bool:
        now = time.monotonic()
        stalled = now - self._moved
        if stalled < STALL_SECONDS:
            return False
        busy = _other_threads_cpu() - self._cpu_then > BUSY_SHARE * stalled
        with self._calls.mutex:
            due = self._calls.queue[0].due if self._calls.queue else math.inf
        return not busy or stalled > min(BUSY_STALL_SECONDS, due - now)


def _other_threads_cpu() -> float:
    return time.process_time() - time.thread_time()
