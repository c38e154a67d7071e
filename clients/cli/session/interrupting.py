"""Work that gives way to something else, such as an event from the server or a person who leaves."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

Outcome = TypeVar("Outcome")


async def run_until(stop: asyncio.Future[Any], work: Coroutine[Any, Any, Outcome]) -> asyncio.Task[Outcome]:
    """The task that ran `work`: finished, or cancelled if `stop` came first. Either way it has tidied up."""
    task = asyncio.create_task(work)
    try:
        await asyncio.wait([task, stop], return_when=asyncio.FIRST_COMPLETED)
    finally:
        task.cancel()
        await asyncio.wait([task])
    return task
