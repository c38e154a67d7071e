"""A plain call by the Connect protocol: one POST, whose body is the request in JSON or in protobuf."""

import asyncio

from aiohttp import web
from aiohttp.typedefs import Handler
from google.protobuf.message_factory import GetMessageClass

from salvo.server.api.gate import Route
from salvo.server.api.http.encodings import Json
from salvo.server.api.http.failures import error_response
from salvo.server.api.http.readers import READERS
from salvo.server.engine.refusal import Code, Refusal

_JSON, _PROTO = "application/json", "application/proto"
BODY_SECONDS = 10


def call_handler(route: Route, json: Json) -> Handler:
    request_class, response_class = map(GetMessageClass, (route.rpc.input_type, route.rpc.output_type))

    async def call(request: web.Request) -> web.Response:
        kind = request.content_type
        if kind not in (_JSON, _PROTO) or request.headers.get("Content-Encoding", "identity") != "identity":
            message = f"Send the request uncompressed, with the Content-Type {_JSON} or {_PROTO}."
            return error_response(Refusal(Code.BAD_REQUEST, message), 415)
        origin = request.app[READERS].origin(request)
        try:
            data = await _body(request, route.largest)
            if kind == _JSON:
                data = await json.read(origin, request_class, data or b"{}")
        except Refusal as refusal:
            return error_response(await route.turn_away(origin, refusal))
        answer = await route.call(origin, data)
        if isinstance(answer, Refusal):
            return error_response(answer)
        try:
            body = (await json.write(origin, response_class, answer)).encode() if kind == _JSON else answer
        except Refusal as refusal:
            return error_response(await route.turn_away(origin, refusal))
        return web.Response(body=body, content_type=kind)

    return call


async def no_such_call(request: web.Request) -> web.Response:
    message = "There is no such plain call. POST to /salvo.v1.SERVICE/METHOD; streams go by /v1/play."
    return error_response(Refusal(Code.BAD_REQUEST, message), 404 if request.method == "POST" else 405)


async def _body(request: web.Request, largest: int) -> bytes:
    try:
        async with asyncio.timeout(BODY_SECONDS):
            await request.content.readexactly(largest + 1)
    except asyncio.IncompleteReadError as whole:
        return whole.partial
    except (TimeoutError, ConnectionError, web.RequestPayloadError):
        raise Refusal(Code.BAD_REQUEST, f"The body did not arrive whole within {BODY_SECONDS} s.") from None
    raise Refusal(Code.BAD_REQUEST, f"A plain call's request is at most {largest} bytes.")
