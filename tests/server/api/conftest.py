import pytest

from salvo.server.local import LocalReplica
from support.wire import Wire


@pytest.fixture(scope="session")
def second_server(store_url):
    with LocalReplica(redis=store_url, house=False) as replica:
        yield replica


@pytest.fixture
async def ada(server):
    return await Wire.new(server.address)


@pytest.fixture
async def bob(second_server):
    """Always on another replica than Ada, so that every test of two seats crosses the store."""
    return await Wire.new(second_server.address)


@pytest.fixture
async def eve(server):
    return await Wire.new(server.address)
