import aiohttp
import pytest

from salvo.server.local import LocalReplica
from support.web import Port
from support.wire import Wire


@pytest.fixture(scope="session")
def web_replica(store_url):
    with LocalReplica("--web", "127.0.0.1:0", redis=store_url, house=False) as started:
        yield started


@pytest.fixture
async def session():
    async with aiohttp.ClientSession() as opened:
        yield opened


@pytest.fixture
def port(session, web_replica):
    return Port(session, web_replica.web_url)


@pytest.fixture
async def pair(web_replica):
    players = [await Wire.new(web_replica.address) for _ in range(2)]
    yield players
    for player in players:
        await player.channel.close()
