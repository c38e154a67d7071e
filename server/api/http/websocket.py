"""The Play stream as a WebSocket, one frame to a message.

A browser cannot read why a handshake failed. So the socket opens first, and a refusal of the stream is a
last frame, whose one reply has an error and no id, followed by the close.
"""

import asyncio
from contextlib import suppress
from functools import lru_cache, partial

from aiohttp import WSCloseCode, WSMsgType, web
from aiohttp.typedefs import Handler

from salvo._wire.errors import encode_refusal
from salvo.server.api.gate import Route
from salvo.server.api.http.encodings import from_json, to_json
from salvo.server.api.http.failures import error_response
from salvo.server.api.http.readers import READERS
from salvo.server.api.services import LARGEST_MESSAGE
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1.matches_pb2 import PlayRequest, PlayResponse, Reply

_JSON, _PROTO = "salvo.v1.json", "salvo.v1.proto"
_LARGEST_JSON = 16_384  # JSON is parsed in Python, on the loop that takes everyone's shots.
_LARGEST_SHARED_FRAME = 4096
_CLOSE_SECONDS = 1
_CLOSE_CODES = {Code.UNAVAILABLE: WSCloseCode.TRY_AGAIN_LATER, Code.INTERNAL: WSCloseCode.INTERNAL_ERROR}

_shared_json = lru_cache(maxsize=256)(partial(to_json, PlayResponse))
"""A match's spectators are all sent the same frame, so it is translated once."""


def play_handler(route: Route) -> Handler:
    async def play(request: web.Request) -> web.StreamResponse:
        offered = map(str.strip, request.headers.get("Sec-WebSocket-Protocol", "").split(","))
        protocol = next((name for name in offered if name in (_JSON, _PROTO)), None)
        socket = web.WebSocketResponse(
            protocols=(_JSON, _PROTO),
            compress=False,
            max_msg_size=(_LARGEST_JSON if protocol == _JSON else LARGEST_MESSAGE) + 1,
            timeout=_CLOSE_SECONDS,
        )
        # Asked in this order, since aiohttp logs the protocols that it does not know, and one may be a token.
        if protocol is None or not socket.can_prepare(request):
            message = f"Open this address as a WebSocket, with the subprotocol {_PROTO} or {_JSON}."
            return error_response(Refusal(Code.BAD_REQUEST, message))
        origin = request.app[READERS].origin(request)
        if player := request.query.get("player"):
            origin = origin._replace(headers={**origin.headers, "salvo-player": player})
        try:
            await socket.prepare(request)
        except ConnectionError:
            return web.Response()
        frames = _Frames(socket, protocol == _JSON)
        await route.stream(origin, frames.receive, frames.send, frames.refuse)
        await frames.close(WSCloseCode.OK)
        if request.transport and request.transport.get_write_buffer_size():
            request.transport.abort()  # Closing would wait for ever for a client that does not read.
        return socket

    return play


class _Frames:
    def __init__(self, socket: web.WebSocketResponse, as_json: bool) -> None:
        self._socket = socket
        self._as_json = as_json

    async def receive(self) -> bytes:
        message = await self._socket.receive()
        if message.type is WSMsgType.BINARY and not self._as_json:
            return message.data
        if message.type is WSMsgType.TEXT and self._as_json:
            await asyncio.sleep(0)  # Messages that have piled up must not be parsed all in one turn.
            return from_json(PlayRequest, message.data)
        if message.type in (WSMsgType.BINARY, WSMsgType.TEXT):
            raise Refusal(Code.BAD_REQUEST, f"Send text messages with {_JSON}, and binary with {_PROTO}.")
        raise ConnectionError

    async def send(self, frame: bytes) -> None:
        if not self._as_json:
            await self._socket.send_bytes(frame)
        elif len(frame) <= _LARGEST_SHARED_FRAME:
            await self._socket.send_str(_shared_json(frame))
        else:
            await self._socket.send_str(to_json(PlayResponse, frame))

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
