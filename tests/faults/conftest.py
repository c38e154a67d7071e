import logging
from contextlib import AsyncExitStack

import pytest
from faults.crew import Crew

from salvo.load.chaos.relay import Relay


@pytest.fixture
async def stack():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
async def ada(stack, server):
    return await Crew.sign_up(stack, server.address)


@pytest.fixture
async def bob(stack, server):
    return await Crew.sign_up(stack, server.address)


@pytest.fixture
async def relay(server):
    relay = Relay()
    relay.target_port = int(server.address.rpartition(":")[2])
    await relay.open()
    yield relay
    relay.close()


@pytest.fixture
def no_warnings(caplog):
    """The SDK has nothing to tell a bot's author."""
    yield
    heard = [record for record in caplog.get_records("call") if record.name.startswith("salvo")]
    assert [record.getMessage() for record in heard if record.levelno >= logging.WARNING] == []
