import asyncio
import secrets
from contextlib import AsyncExitStack, suppress

import pytest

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


class Cable:
    """A TCP relay to the test's server that can be cut, or can lose what the server says."""

    def __init__(self, address):
        self.target = address.rsplit(":", 1)
        self.ends = []
        self.deaf = set()
        self.connections = 0

    async def relay(self, from_client, to_client):
        from_server, to_server = await asyncio.open_connection(*self.target)
        self.connections += 1
        self.ends += [to_client, to_server]
        await asyncio.gather(self.copy(from_client, to_server), self.copy(from_server, to_client))

    async def copy(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(65536):
                if writer not in self.deaf:
                    writer.write(data)
        writer.close()

    def lose_answers(self):
        self.deaf.update(self.ends[::2])

    def cut(self):
        while self.ends:
            self.ends.pop().transport.abort()

    def unplug(self):
        self.listener.close()
        self.cut()


@pytest.fixture
async def cable(server):
    cable = Cable(server.address)
    cable.listener = await asyncio.start_server(cable.relay, "127.0.0.1", 0)
    cable.address = f"127.0.0.1:{cable.listener.sockets[0].getsockname()[1]}"
    yield cable
    cable.unplug()
