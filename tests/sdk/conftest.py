import secrets
from contextlib import AsyncExitStack

import pytest

from salvo.load.chaos.relay import Relay
from salvo.sdk import Client


@pytest.fixture
async def sign_up(server):
    """Makes a client with an account of its own, whose name is in `client.player`."""
    async with AsyncExitStack() as clients:

        async def sign_up(address=server.address, **options):
            client = await clients.enter_async_context(Client(address, **options))
            name = f"bot-{secrets.token_hex(4)}"
            await client.create_account(name)
            client.player = name
            return client

        yield sign_up


@pytest.fixture
async def relay(server):
    relay = Relay(delay=0)
    relay.target_port = int(server.address.rpartition(":")[2])
    await relay.open()
    yield relay
    relay.close()
