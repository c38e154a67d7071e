"""The house bots on a server: ordinary clients that accept every challenge and outlast any outage."""

import asyncio
import math
from pathlib import Path

from salvo.sdk._bot import Bot
from salvo.sdk._client import Client
from salvo.sdk._runner import Runner
from salvo.sdk.house import BOTS


async def run_house(server: str, token: str, *, tls: bool = False, ca_file: Path | None = None) -> None:
    """Play until cancelled. Raises Refusal if the server never answers, or refuses the token."""
    try:
        async with asyncio.TaskGroup() as tasks:
            for name, bot in BOTS.items():
                client = Client(server, token, patience=math.inf, tls=tls, ca_file=ca_file)
                tasks.create_task(_run(client, f"house:{name}", bot))
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def _run(client: Client, name: str, bot: type[Bot]) -> None:
    async with client:
        client.player = (await client.create_player(name)).name
        async with Runner(client, bot) as runner:
            async for _ in runner.records():
                pass
