import asyncio

import pytest

from salvo.server.engine.refusal import Code
from salvo.server.matches.feed import MOST_UNSENT_BYTES, Feed
from support.waiting import until


class Client:
    def __init__(self):
        self.frames = []
        self.reading = asyncio.Event()

    def send_at_once(self, frame):
        if self.reading.is_set():
            self.frames.append(frame)
        return self.reading.is_set()

    async def send(self, frame):
        self.frames.append(frame)
        await self.reading.wait()


@pytest.fixture
def client():
    return Client()


@pytest.fixture
async def feed(client):
    return Feed(client, asyncio.get_running_loop().call_soon)


async def test_what_piles_up_behind_a_blocked_write_follows_it_as_one_frame(feed, client):
    feed.push(b"a")
    feed.push(b"b")
    await until(lambda: client.frames)
    feed.push(b"c")
    feed.push(b"d")
    assert feed.unsent == 2
    client.reading.set()
    await until(lambda: not feed.unsent)
    feed.push(b"e")
    await until(lambda: not feed.unsent)
    assert client.frames == [b"ab", b"cd", b"e"]


async def test_nothing_is_written_after_a_part_was_dropped(feed, client):
    client.reading.set()
    for part in (b"a", bytes(MOST_UNSENT_BYTES), b"b"):
        feed.push(part)
    await asyncio.sleep(0)
    assert (feed.closed.result().code, client.frames) == (Code.TOO_SLOW, [])


async def test_a_finished_feed_closes_only_when_its_last_frame_is_taken(feed, client):
    feed.finished = lambda: True
    feed.push(b"last")
    await until(lambda: client.frames)
    assert not feed.closed.done()
    client.reading.set()
    assert await feed.closed is None


async def test_a_long_frame_is_never_offered_at_once_and_its_writing_makes_room(feed, client):
    client.reading.set()
    client.send = lambda frame: asyncio.sleep(0)
    feed.push(bytes(65_536))
    await asyncio.wait_for(feed.room.wait(), 30)
    assert (feed.unsent, client.frames) == (0, [])


async def test_a_write_that_fails_closes_its_feed_and_reaches_no_one_else(client):
    failure, writes = RuntimeError(), []

    def fail(frame):
        raise failure

    client.send_at_once = fail
    feed = Feed(client, writes.append)
    feed.push(b"a")
    writes.pop()()
    assert feed.closed.result() is failure
