"""A replica's HTTP port in the shape of a gRPC channel, so that the stubs and the retries serve for both.

Plain calls go by the Connect protocol, and streams over the Play WebSocket. Every failure is raised as
gRPC would raise it. Importing aiohttp is slow, so this file is imported only for a ws:// or wss:// address.
"""

import asyncio
import ssl
import urllib.request
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import aiohttp

from salvo._wire.address import is_loopback
from salvo.sdk._connection.addresses import Address
from salvo.sdk._connection.web_failures import http_failure, transport_failures
from salvo.sdk._connection.web_streams import CLOSE_SECONDS, FollowCall, SocketCall
from salvo.v1.matches_pb2 import FollowRequest

Metadata = Iterable[tuple[str, str]]

_PROTO = "application/proto"
_CONNECT_HEADERS = {"content-type": _PROTO, "connect-protocol-version": "1"}


class WebChannel:
    def __init__(self, address: Address, authorities: bytes | None, most_bytes: int) -> None:
        scheme = "https" if address.scheme == "wss" else "http"
        self._root = f"{scheme}://{address.host_port}{address.path}"
        self._most_bytes = most_bytes
        self._sockets: set[asyncio.Task[None]] = set()
        direct = is_loopback(address.host_port) or urllib.request.proxy_bypass(address.host_port)
        # aiohttp's own trust_env would also send passwords from .netrc.
        self._proxy = None if direct else urllib.request.getproxies().get(scheme)
        connector = aiohttp.TCPConnector(
            ssl=_trusting(authorities) if scheme == "https" else True,
            limit=0,  # Each stream holds a connection, so a limit would leave calls waiting behind them.
            ttl_dns_cache=1,
        )
        self._session = aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())

    def unary_unary(
        self,
        path: str,
        request_serializer: Callable[[Any], bytes],
        response_deserializer: Callable[[bytes], Any],
        **_: object,
    ) -> Callable[..., Any]:
        async def call(request: object, *, metadata: Metadata, timeout: float) -> Any:
            with transport_failures():
                async with asyncio.timeout(timeout):
                    return response_deserializer(
                        await self._post(path, request_serializer(request), metadata)
                    )

        return call

    def stream_stream(self, _path: str, **_: object) -> Callable[..., SocketCall]:
        return self._play

    def unary_stream(self, _path: str, **_: object) -> Callable[..., FollowCall]:
        return self._follow

    async def close(self) -> None:
        for socket in self._sockets:
            if not socket.cancelling():
                socket.cancel()
        try:
            if self._sockets:
                await asyncio.wait(self._sockets, timeout=CLOSE_SECONDS)
        finally:
            await self._session.close()

    async def _post(self, path: str, request: bytes, metadata: Metadata) -> bytes:
        headers = _CONNECT_HEADERS | dict(metadata)
        async with self._session.post(
            self._root + path, data=request, headers=headers, proxy=self._proxy, allow_redirects=False
        ) as response:
            body = bytearray()
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > self._most_bytes:
                    raise aiohttp.ClientPayloadError(f"the answer is over {self._most_bytes:,} bytes")
            if response.status != 200 or response.content_type != _PROTO:
                raise http_failure(self._root, response.status, bytes(body))
            return bytes(body)

    def _play(self, *, metadata: Metadata) -> SocketCall:
        async def connect() -> aiohttp.ClientWebSocketResponse:
            try:
                return await self._session.ws_connect(
                    f"{self._root}/v1/play",
                    protocols=["salvo.v1.proto"],
                    headers=dict(metadata),
                    proxy=self._proxy,
                    max_msg_size=self._most_bytes,
                )
            except aiohttp.WSServerHandshakeError as error:
                raise http_failure(f"{self._root}/v1/play", error.status, b"") from None

        call = SocketCall(connect)
        self._sockets.add(call.holder)
        call.holder.add_done_callback(self._sockets.discard)
        return call

    def _follow(self, request: FollowRequest, *, metadata: Metadata) -> FollowCall:
        return FollowCall(self._play(metadata=metadata), request)


@cache
def _trusting(authorities: bytes | None) -> ssl.SSLContext:
    """Loading the public authorities is slow, and a load test opens thousands of channels."""
    return ssl.create_default_context(cadata=authorities.decode("ascii", "ignore") if authorities else None)
