"""The HTTP port: its socket, its TLS, and the connections that it holds."""

import asyncio
import socket
import ssl
import sys
from contextlib import suppress
from typing import Any

import structlog
from aiohttp import web
from aiohttp.http import HttpProcessingError, RawRequestMessage
from yarl import URL

from salvo._wire.address import split_address
from salvo.server import metrics
from salvo.server.open_files import most_web_connections
from salvo.server.replica import Replica

_log = structlog.get_logger()
_USUAL_ADDRESS = "127.0.0.1:8051"
_BACKLOG = 4096  # When a replica dies, all of its clients arrive at once.
_FIRST_REQUEST_SECONDS = 10
_IDLE_SECONDS = 75  # Longer than a proxy's usual minute, so that the proxy is the one to close.
_UNTAKEN_MS = 40_000  # As long as gRPC takes to give up on a client.
_STOP_SECONDS = 2


class WebListener:
    def __init__(self, replica: Replica) -> None:
        """Take the port, and tell the replica its addresses. Raise OSError if it cannot be had."""
        settings = self._settings = replica.settings
        address = settings.web or _USUAL_ADDRESS
        try:
            self._socket = _bound(address)
        except OSError as error:
            if settings.web:
                raise OSError(
                    f"Cannot listen on {address}: {error.strerror}. Choose another --web."
                ) from None
            self._socket = _bound("127.0.0.1:0")
        host, port = address.rpartition(":")[0], self._socket.getsockname()[1]
        replica.web_address = f"{host}:{port}"
        host = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}.get(host, host)
        replica.web_url = settings.web_url or f"{'https' if settings.tls_cert else 'http'}://{host}:{port}"
        self._prefix = URL(replica.web_url).raw_path.rstrip("/")
        self._connections: set[_Connection] = set()
        metrics.HTTP_CONNECTIONS.set_function(lambda: len(self._connections))

    async def start(self, app: web.Application) -> None:
        self._runner = web.AppRunner(app, shutdown_timeout=_STOP_SECONDS)
        await self._runner.setup()
        server, most = self._runner.server, most_web_connections()
        assert server is not None
        make_request = server.request_factory

        def request(message: RawRequestMessage, body: Any, connection: Any, *rest: Any) -> web.BaseRequest:
            connection.silence.cancel()
            return make_request(self._without_prefix(message), body, connection, *rest)

        server.request_factory = request
        tls = self._tls()
        self._listening = await asyncio.get_running_loop().create_server(
            lambda: _Connection(server, self._connections, most),
            sock=self._socket,
            backlog=_BACKLOG,
            ssl=tls,
            ssl_handshake_timeout=_FIRST_REQUEST_SECONDS if tls else None,
        )

    async def stop(self) -> None:
        """Let the calls under way finish. The streams must have been told to end."""
        self._listening.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._runner.cleanup(), 2 * _STOP_SECONDS)

    def _without_prefix(self, message: RawRequestMessage) -> RawRequestMessage:
        """A proxy may take the path of --web-url off a request, or leave it on."""
        path = message.url.raw_path
        if not (self._prefix and f"{path}/".startswith(f"{self._prefix}/")):
            return message
        url = message.url.with_path(path.removeprefix(self._prefix) or "/", encoded=True, keep_query=True)
        return message._replace(url=url, path=url.raw_path_qs)

    def _tls(self) -> ssl.SSLContext | None:
        if self._settings.tls_cert is None:
            return None
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(self._settings.tls_cert, self._settings.tls_key)
        return context


class _Connection(web.RequestHandler):
    """One that is over the limit, or that asks for nothing, is closed."""

    def __init__(self, server: web.Server, held: set["_Connection"], most: int) -> None:
        super().__init__(
            server,
            loop=asyncio.get_running_loop(),
            access_log=None,  # type: ignore[arg-type]
            keepalive_timeout=_IDLE_SECONDS,
            auto_decompress=False,
        )
        self._held, self._most = held, most

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.silence = asyncio.get_running_loop().call_later(_FIRST_REQUEST_SECONDS, self.force_close)
        if len(self._held) < self._most:
            self._held.add(self)
        else:
            self.force_close()

    def connection_lost(self, exc: BaseException | None) -> None:
        self._held.discard(self)
        self.silence.cancel()
        super().connection_lost(exc)

    def log_exception(self, *args: Any, **details: Any) -> None:
        """aiohttp would log a malformed request's own bytes, which can hold a token."""
        if not isinstance(details.get("exc_info"), HttpProcessingError | ConnectionError):
            _log.error("HTTP request failed", exc_info=details.get("exc_info", True))


def _bound(address: str) -> socket.socket:
    host, port = split_address(address)
    bound = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    if sys.platform == "linux":
        # Connections inherit this. Without it, a client that has vanished keeps its stream for a quarter
        # of an hour, and one that never reads its answer keeps its connection for ever.
        bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _UNTAKEN_MS)
    return bound
