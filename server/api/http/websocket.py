"""The Play stream as a WebSocket, one frame to a message.

A browser cannot read why a handshake failed. So the socket opens first, and a refusal of the stream is a
last frame, whose one reply has an error and no id, followed by the close.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from aiohttp import WSCloseCode, WSMsgType, web
from aiohttp.typedefs import Handler

from salvo._wire.errors import encode_refusal
from salvo.server.accounts.origin import Origin
from salvo.server.api.carrier import TakeAtOnce
from salvo.server.api.gate import LARGEST_REQUEST, Route
from salvo.server.api.http.direct_socket import DirectSocket
from salvo.server.api.http.encodings import Json
from salvo.server.api.http.failures import error_response
from salvo.server.api.http.readers import READERS
from salvo.server.api.services import LARGEST_MESSAGE
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1.matches_pb2 import PlayRequest, PlayResponse, Reply

_JSON, _PROTO = "salvo.v1.json", "salvo.v1.proto"
_IN_QUERY = ("player", "plays")  # A browser cannot set the headers of a WebSocket.
_CLOSE_SECONDS = 1
_CLOSE_CODES = {Code.UNAVAILABLE: WSCloseCode.TRY_AGAIN_LATER, Code.INTERNAL: WSCloseCode.INTERNAL_ERROR}


def play_handler(route: Route, json: Json) -> Handler:
    async def play(request: web.Request) -> web.StreamResponse:
        offered = map(str.strip, request.headers.get("Sec-WebSocket-Protocol", "").split(","))
        protocol = next((name for name in offered if name in (_JSON, _PROTO)), None)
        origin = request.app[READERS].origin(request)._replace(spectating="spectator" in request.query)
        largest = (
            LARGEST_MESSAGE if protocol == _PROTO and origin.headers["authorization"] else LARGEST_REQUEST
        )
        socket = DirectSocket(
            protocols=(_JSON, _PROTO),
            compress=False,
            max_msg_size=largest + 1,
            autoping=False,
            timeout=_CLOSE_SECONDS,
        )
        # Asked in this order, since aiohttp logs the protocols that it does not know, and one may be a token.
        if protocol is None or not socket.can_prepare(request):
            message = f"Open this address as a WebSocket, with the subprotocol {_PROTO} or {_JSON}."
            return error_response(Refusal(Code.BAD_REQUEST, message))
        stated = {f"salvo-{name}": text for name in _IN_QUERY if (text := request.query.get(name))}
        origin = origin._replace(headers={**origin.headers, **stated})
        try:
            await socket.prepare(request)
        except ConnectionError:
            return web.Response()
        frames = _Frames(socket, origin, json if protocol == _JSON else None)
        await route.stream(origin, frames)
        await frames.close(WSCloseCode.OK)
        socket.forget_failure()
        if request.transport and request.transport.get_write_buffer_size():
            request.transport.abort()  # Closing would wait for ever for a client that does not read.
        return socket

    return play


def _send_if_heartbeat(socket: DirectSocket, frame: bytes) -> bool:
    """Any other frame in JSON can have to wait for its translation."""
    return not frame and socket.send_at_once(b"{}", WSMsgType.TEXT)


class _Frames:
    """A Carrier."""

    def __init__(self, socket: DirectSocket, origin: Origin, json: Json | None) -> None:
        self._socket = socket
        self._origin = origin
        self._json = json
        self.send_at_once: Callable[[bytes], bool] = (
            partial(_send_if_heartbeat, socket) if json else socket.send_at_once
        )

    async def receive(self, take_at_once: TakeAtOnce | None = None) -> bytes:
        message = await self._socket.receive_rest(None if self._json else take_at_once)
        if message.type is WSMsgType.BINARY and not self._json:
            return bytes(message.data)
        if message.type is WSMsgType.TEXT and self._json:
            await asyncio.sleep(0)  # Messages that have piled up must not be parsed all in one turn.
            return await self._json.read(self._origin, PlayRequest, message.data)
        if message.type in (WSMsgType.PING, WSMsgType.PONG):
            if message.type is WSMsgType.PING:
                await self._socket.pong(message.data)
            return b""  # It is paid for as an empty frame is.
        if message.type in (WSMsgType.BINARY, WSMsgType.TEXT):
            raise Refusal(Code.BAD_REQUEST, f"Send text messages with {_JSON}, and binary with {_PROTO}.")
        raise ConnectionError

    async def send(self, frame: bytes) -> None:
        if self._json:
            await self._socket.send_str(await self._json.write_frame(self._origin, frame))
        else:
            await self._socket.send_bytes(frame)

    async def refuse(self, refusal: Refusal) -> None:
        with suppress(ConnectionError, TimeoutError):
            async with asyncio.timeout(_CLOSE_SECONDS):
                await self.send(
                    PlayResponse(replies=[Reply(error=encode_refusal(refusal))]).SerializeToString()
                )
        await self.close(_CLOSE_CODES.get(refusal.code, WSCloseCode.POLICY_VIOLATION), refusal.code)

    async def close(self, code: WSCloseCode, reason: str = "") -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLOSE_SECONDS):
                await self._socket.close(code=code, message=reason.encode(), drain=False)
