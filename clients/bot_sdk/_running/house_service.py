"""The house bots on a server: ordinary clients that accept every challenge and outlast any outage."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from salvo.sdk._connection.client import Client
from salvo.sdk._running.runner import Runner
from salvo.sdk.house import BOTS


@asynccontextmanager
async def house_runners(
    server: str, token: str, *, tls: bool = False, ca_file: Path | None = None
) -> AsyncIterator[list[Runner]]:
    """A runner for each house bot. Raises Refusal if the server never answers, or refuses the token."""
    async with AsyncExitStack() as stack:
        runners = []
        for name, bot in BOTS.items():
            client = Client(server, token, patience=math.inf, tls=tls, ca_file=ca_file)
            await stack.enter_async_context(client)
            client.player = (await client.create_player(f"house:{name}")).name
            runners.append(await stack.enter_async_context(Runner(client, bot)))
        yield runners


async def play_out(runners: list[Runner]) -> None:
    """Return when all have finished. The first to fail stops the others."""

    async def drain(runner: Runner) -> None:
        async for _ in runner.records():
            pass

    try:
        async with asyncio.TaskGroup() as tasks:
            for runner in runners:
                tasks.create_task(drain(runner))
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
