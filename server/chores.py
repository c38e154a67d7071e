"""Work that runs in the background, where no caller hears of a failure."""

import asyncio
from collections.abc import Coroutine
from typing import Any

import structlog

from salvo.server.engine.refusal import Refusal

_log = structlog.get_logger()
_running: set[asyncio.Task[None]] = set()


def in_background(chore: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """Start a chore that may be refused: what it leaves undone stays in the store and is found again."""
    task = asyncio.create_task(chore)
    _running.add(task)
    task.add_done_callback(_finished)
    return task


def _finished(task: asyncio.Task[None]) -> None:
    _running.discard(task)
    failure = None if task.cancelled() else task.exception()
    if failure is not None and not isinstance(failure, Refusal):
        _log.error("background work failed", exc_info=failure)
