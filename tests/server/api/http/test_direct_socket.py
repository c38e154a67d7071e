"""What direct_socket.py assumes of aiohttp, against aiohttp's own client."""

import asyncio
import gc
import weakref
from contextlib import suppress
from types import SimpleNamespace

import pytest
from aiohttp import WSMsgType, web
from aiohttp.test_utils import TestServer

from salvo.server.accounts.origin import Origin
from salvo.server.api.gate import LARGEST_REQUEST
from salvo.server.api.http.direct_socket import DirectSocket
from salvo.server.api.http.readers import READERS
from salvo.server.api.http.websocket import play_handler
from support.waiting import until

LARGEST = 1000


@pytest.fixture
async def ends(session):
    """The server's end of a socket, and the client's."""
    opened, over = asyncio.Queue(), asyncio.Event()

    async def serve(request):
        socket = DirectSocket(protocols=["known"], compress=False, autoping=False, max_msg_size=LARGEST)
        await socket.prepare(request)
        opened.put_nowait(socket)
        await over.wait()
        request.protocol.force_close()
        return socket

    app = web.Application()
    app.router.add_get("/", serve)
    async with (
        TestServer(app) as server,
        session.ws_connect(server.make_url("/"), protocols=["known"]) as client,
    ):
        yield await opened.get(), client
        over.set()


async def test_messages_keep_their_order_whichever_way_they_come(ends):
    socket, client = ends
    seen, at_once = [], []

    def take(data):
        if data.startswith(b"leave"):
            return False
        seen.append(data)
        at_once.append(data)
        return True

    async def read():
        while True:
            seen.append((await socket.receive_rest(take)).data)

    reader = asyncio.create_task(read())
    await asyncio.sleep(0)
    sent = [b"first", b"leave", *(b"%d" % number for number in range(20_000))]  # More than the queue holds.
    for data in sent:
        await client.send_bytes(data)
    await client.send_str("text")
    await until(lambda: "text" in seen)
    await client.send_bytes(b"last")
    await until(lambda: b"last" in seen)
    reader.cancel()
    assert seen == [*sent, "text", b"last"]
    assert (at_once[0], at_once[-1]) == (b"first", b"last")
    assert socket.ws_protocol == "known"


async def test_a_message_over_the_limit_is_not_offered(ends):
    socket, client = ends
    offered = []
    reader = asyncio.create_task(socket.receive_rest(offered.append))
    await client.send_bytes(bytes(LARGEST))
    assert (await client.receive(30)).data == 1009
    assert ((await reader).type, offered) == (WSMsgType.ERROR, [])


async def test_a_message_of_any_short_length_goes_out_whole(ends):
    socket, client = ends
    for size in (0, 1, 125, 126, 127, 255, 256, 65_535):
        assert socket.send_at_once(b"%" * size)
        assert await client.receive_bytes(timeout=30) == b"%" * size
    assert socket.send_at_once(b"{}", WSMsgType.TEXT)
    assert await client.receive_str(timeout=30) == "{}"


async def test_nothing_goes_at_once_to_a_client_that_is_behind_until_it_catches_up(ends):
    socket, client = ends
    sent = sum(socket.send_at_once(bytes(60_000)) for _ in range(1000))
    assert 0 < sent < 1000
    for _ in range(sent):
        await client.receive_bytes(timeout=30)
    assert socket.send_at_once(b"")


async def test_nothing_follows_the_close(ends):
    socket, _ = ends
    closing = asyncio.create_task(socket.close())
    await asyncio.sleep(0)
    assert not socket.send_at_once(b"late")
    closing.cancel()
    with suppress(asyncio.CancelledError):
        await closing


@pytest.mark.parametrize("fault", ["cut off", "too large"])
async def test_a_socket_that_fails_is_freed_without_the_garbage_collector(session, fault):
    sockets = []

    async def stream(origin, frames):
        sockets.append(weakref.ref(frames._socket))
        with suppress(ConnectionError):
            await frames.receive()

    app = web.Application()
    app[READERS] = SimpleNamespace(origin=lambda request: Origin("127.0.0.1", {"authorization": ""}))
    app.router.add_get("/", play_handler(SimpleNamespace(stream=stream), None))
    await (runner := web.AppRunner(app)).setup()  # Unlike a TestServer, it cancels no handler.
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    url = f"http://127.0.0.1:{runner.addresses[0][1]}/"
    gc.disable()  # A replica seldom collects.
    try:
        async with session.ws_connect(url, protocols=["salvo.v1.proto"]) as client:
            await until(lambda: sockets)
            if fault == "cut off":
                client._writer.transport.abort()
            else:
                await client.send_bytes(bytes(LARGEST_REQUEST + 1))
            await client.receive(30)
            await until(lambda: sockets[0]() is None, 10)
    finally:
        gc.enable()
        await runner.cleanup()
