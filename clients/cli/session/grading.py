"""Grading games in other processes, so that keys and streams stay alive and leaving stops the work."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from itertools import cycle

from salvo._analysis.coach import GameGrade, grade
from salvo.sdk._arena.pool import cores
from salvo.server.engine.records.record import Record
from salvo.server.worker import Worker

_JOBS_EACH = 2


async def graded(record: Record) -> GameGrade:
    with closing(Worker("grading", 1)) as worker:
        return await worker.run(grade, record)


async def grade_each(records: Iterable[Record], on_grade: Callable[[GameGrade], object]) -> None:
    """Grade on every core, and hand the grades over in order."""
    waiting: deque[asyncio.Task[GameGrade]] = deque()
    with ExitStack() as stack:
        workers = [stack.enter_context(closing(Worker("grading", _JOBS_EACH))) for _ in range(cores())]
        try:
            for record, worker in zip(records, cycle(workers)):
                waiting.append(asyncio.create_task(worker.run(grade, record)))
                if len(waiting) == _JOBS_EACH * len(workers):
                    on_grade(await waiting.popleft())
            while waiting:
                on_grade(await waiting.popleft())
        finally:
            for task in waiting:
                task.cancel()
