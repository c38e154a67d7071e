import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from salvo.server.store.redis.connection import Store


@pytest.fixture
async def connect():
    """Makes a Store that keeps trying to connect, with no server around it."""

    @asynccontextmanager
    async def holding(store):
        task = asyncio.create_task(store.keep_connected())
        yield store
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    async with AsyncExitStack() as stack:
        yield lambda *arguments: stack.enter_async_context(holding(Store(*arguments)))
