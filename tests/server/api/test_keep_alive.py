import asyncio

import pytest

from salvo.server.api.keep_alive import KeepAlive
from salvo.server.matches.feed import Feed
from support.waiting import until


class Client:
    def __init__(self):
        self.frames = []
        self.feed = Feed(self, asyncio.get_running_loop().call_soon)

    def send_at_once(self, frame):
        self.frames.append(frame)
        return True


@pytest.fixture
async def clients():
    return [Client() for _ in range(100)]


async def test_every_feed_on_the_wheel_gets_a_heartbeat_but_none_while_the_replica_is_unfit(clients):
    asked, fit = [], asyncio.Event()
    wheel = KeepAlive(lambda: asked.append(None) or fit.is_set())
    for client in clients:
        wheel.add(client.feed)
    gone = clients.pop()
    wheel.remove(gone.feed)
    await until(lambda: len(asked) > 3)
    assert not any(client.feed.idle_rounds for client in clients)
    fit.set()
    await until(lambda: all(client.frames for client in clients))
    assert {frame for client in clients for frame in client.frames} == {b""}
    assert not gone.frames
