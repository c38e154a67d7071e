import asyncio
import socket
import sys
from contextlib import asynccontextmanager, closing
from functools import partial
from types import SimpleNamespace

import pytest
from aiohttp import web

from salvo.server.api.http import connect, listener
from salvo.server.engine.refusal import Refusal
from salvo.server.settings import Settings
from salvo.server.site.pages import account

REQUEST = b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"


async def hello(request):
    return web.Response(text="hello")


@asynccontextmanager
async def serving(handler=hello, address="127.0.0.1:0"):
    replica, app = SimpleNamespace(settings=Settings(web=address)), web.Application()
    app.router.add_route("*", "/", handler)
    port = listener.WebListener(replica)
    await port.start(app)
    try:
        async with asyncio.timeout(30):
            reader, writer = await asyncio.open_connection(*replica.web_address.split(":"))
            with closing(writer):
                yield replica, reader, writer
    finally:
        await port.stop()


async def test_the_usual_port_gives_way_when_it_is_taken_but_a_chosen_one_does_not(monkeypatch):
    monkeypatch.setattr(listener, "_USUAL_ADDRESS", "127.0.0.1:0")
    async with serving(address=None) as (first, _, _):
        monkeypatch.setattr(listener, "_USUAL_ADDRESS", first.web_address)
        async with serving(address=None) as (second, reader, writer):
            assert first.web_url != second.web_url == f"http://{second.web_address}"
            writer.write(REQUEST)
            assert b" 200 " in await reader.readline()
        with pytest.raises(OSError, match=f"Cannot listen on {first.web_address}.*another --web"):
            listener.WebListener(SimpleNamespace(settings=Settings(web=first.web_address)))


@pytest.mark.parametrize("sent", [b"", REQUEST[:-2]], ids=["nothing", "half a request"])
async def test_a_connection_that_asks_for_nothing_is_closed(monkeypatch, sent):
    monkeypatch.setattr(listener, "_FIRST_REQUEST_SECONDS", 0.3)
    async with serving() as (_, reader, writer):
        writer.write(sent)
        assert await reader.read() == b""


@pytest.mark.parametrize("sent", [b"", REQUEST[:-2]], ids=["nothing", "half a request"])
async def test_a_connection_that_asks_for_nothing_more_is_closed(monkeypatch, sent):
    monkeypatch.setattr(listener, "_IDLE_SECONDS", 0.3)
    async with serving() as (_, reader, writer):
        writer.write(REQUEST)
        await reader.readuntil(b"hello")
        writer.write(sent)
        assert await reader.read() == b""


@pytest.mark.parametrize(
    ("module", "read"), [(connect, partial(connect._body, largest=100)), (account, account._fields)]
)
async def test_a_body_that_stops_half_way_is_refused(monkeypatch, module, read):
    async def handler(request):
        with pytest.raises(Refusal) as refused:
            await read(request)
        return web.Response(text=refused.value.code)

    monkeypatch.setattr(module, "BODY_SECONDS", 0.1)
    async with serving(handler) as (_, reader, writer):
        writer.write(b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n")
        writer.write(b"Content-Type: application/x-www-form-urlencoded\r\n\r\nname")
        assert b" 200 " in await reader.readuntil(b"BAD_REQUEST")
        writer.write(b"=adas")


if sys.platform == "linux":

    async def test_a_client_that_takes_nothing_is_dropped(monkeypatch):
        dropped = asyncio.Event()

        async def endless(request):
            response = web.StreamResponse()
            await response.prepare(request)
            try:
                while True:
                    await response.write(bytes(65_536))
            except (ConnectionError, TimeoutError):
                dropped.set()
            return response

        monkeypatch.setattr(listener, "_UNTAKEN_MS", 200)
        async with serving(endless) as (_, _, writer):
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65_536)
            writer.write(REQUEST)
            await dropped.wait()
