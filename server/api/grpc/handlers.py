"""A route as a gRPC handler: bytes go in and out as they are, and a refusal becomes the call's status."""

from typing import Any, NoReturn
from urllib.parse import unquote

import grpc

from salvo._wire.statuses import DETAILS_KEY, rich_status, status_of
from salvo.server.accounts.origin import Origin
from salvo.server.api.carrier import TakeAtOnce
from salvo.server.api.gate import Route
from salvo.server.engine.refusal import Refusal

_Context = grpc.aio.ServicerContext[bytes, bytes]
_CLIENT_GONE = grpc.aio.BaseError, grpc.aio.InternalError


def handler_of(route: Route) -> "grpc.RpcMethodHandler[Any, Any]":
    async def call(data: bytes, context: _Context) -> bytes:
        answer = await route.call(_origin(context), data)
        if isinstance(answer, Refusal):
            del data  # gRPC keeps an aborted call's frames until the next collection.
            await _abort(context, answer)
        return answer

    async def stream(_: object, context: _Context) -> None:
        await route.stream(_origin(context), _Call(context))

    if route.rpc.server_streaming:  # On the wire, a lone request is a stream of one.
        return grpc.stream_stream_rpc_method_handler(stream)
    return grpc.unary_unary_rpc_method_handler(call)


def host_of(peer: str) -> str:
    """The IP address in gRPC's name for a peer, such as `ipv6:%5B::1%5D:50123`."""
    return unquote(peer).partition(":")[2].rpartition(":")[0].strip("[]")


def _origin(context: _Context) -> Origin:
    metadata = context.invocation_metadata() or ()
    return Origin(host_of(context.peer()), {name: text for name, text in metadata if isinstance(text, str)})


class _Call:
    """A Carrier on which every message is waited for, since gRPC has no other way."""

    def __init__(self, context: _Context) -> None:
        self._context = context

    async def receive(self, take_at_once: TakeAtOnce | None = None) -> bytes | None:
        try:
            data = await self._context.read()
        except _CLIENT_GONE:
            raise ConnectionError from None
        return data if isinstance(data, bytes) else None

    def send_at_once(self, frame: bytes) -> bool:
        return False

    async def send(self, frame: bytes) -> None:
        try:
            await self._context.write(frame)
        except _CLIENT_GONE:
            raise ConnectionError from None

    async def refuse(self, refusal: Refusal) -> None:
        await _abort(self._context, refusal)


async def _abort(context: _Context, refusal: Refusal) -> NoReturn:
    status = rich_status(refusal)
    await context.abort(status_of(refusal.code), status.message, ((DETAILS_KEY, status.SerializeToString()),))
    raise AssertionError("abort raises")
