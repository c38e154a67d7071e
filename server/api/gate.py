"""The way in: every RPC is denied unless `allow` has given it a rule.

The gate authenticates, checks the rule, and turns a Refusal into its status.
"""

import time
from collections.abc import Awaitable, Callable
from typing import Any, NoReturn, TypeVar

import grpc
import structlog
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from salvo._wire.errors import DETAILS_KEY, status_details, status_of
from salvo.server import metrics
from salvo.server.accounts.tokens import Tokens
from salvo.server.caller import Caller, Scope
from salvo.server.engine.refusal import Code, Refusal

_log = structlog.get_logger()
_RULES: dict[Callable[..., Any], Scope | None] = {}

Context = grpc.aio.ServicerContext[Any, Any]
Method = TypeVar("Method", bound=Callable[..., Any])


def allow(scope: Scope | None) -> Callable[[Method], Method]:
    """Open an RPC to tokens with `scope`, or with None to anyone.

    A unary method takes (caller, request), with the peer's address for a caller if anyone may call it.
    A streaming one takes the context as well, and writes serialised messages to it.
    """

    def rule(method: Method) -> Method:
        _RULES[method] = scope
        return method

    return rule


def check_scope(caller: Caller, scope: Scope) -> None:
    if scope not in caller.scopes:
        raise Refusal(Code.FORBIDDEN, f"This needs a token with the scope '{scope}'.")


def scope_of(method: Any) -> Scope | None:
    """The scope that a servicer's bound method needs."""
    return _RULES[method.__func__]


def parse(message_class: Any, data: bytes) -> Any:
    try:
        return message_class.FromString(data)
    except DecodeError:
        raise Refusal(Code.BAD_REQUEST, f"The message is not a valid {message_class.__name__}.") from None


def as_refusal(error: Exception, rpc: str) -> Refusal:
    """Count a failure, and log it if it is the server's own."""
    if not isinstance(error, Refusal):
        _log.error("call failed", rpc=rpc, exc_info=error)
        error = Refusal(Code.INTERNAL, "The server failed on this call. Its log has the cause.")
    metrics.REFUSALS.labels(error.code).inc()
    return error


class Gate:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens

    def handler(self, service: ServiceDescriptor, servicer: object) -> grpc.GenericRpcHandler:
        methods = {
            method.name: self._guarded(method, getattr(servicer, method.name)) for method in service.methods
        }
        return grpc.method_handlers_generic_handler(service.full_name, methods)

    def _guarded(self, described: MethodDescriptor, method: Callable[..., Awaitable[Any]]) -> Any:
        scope, name = scope_of(method), described.name
        request_class, seconds = GetMessageClass(described.input_type), metrics.RPC_SECONDS.labels(name)

        async def unary(data: bytes, context: Context) -> bytes:
            started = time.perf_counter()
            try:
                caller = context.peer() if scope is None else await self._admit(context, scope)
                return bytes((await method(caller, parse(request_class, data))).SerializeToString())
            except Exception as error:
                refusal = as_refusal(error, name)
            finally:
                seconds.observe(time.perf_counter() - started)
            await _abort(context, refusal)

        async def streaming(data: Any, context: Context) -> None:
            assert scope is not None
            try:
                caller = await self._admit(context, scope)
                await method(
                    caller, None if described.client_streaming else parse(request_class, data), context
                )
                return
            except Exception as error:
                refusal = as_refusal(error, name)
            await _abort(context, refusal)

        if described.client_streaming:
            return grpc.stream_stream_rpc_method_handler(streaming)
        if described.server_streaming:
            return grpc.unary_stream_rpc_method_handler(streaming)
        return grpc.unary_unary_rpc_method_handler(unary)

    async def _admit(self, context: Context, scope: Scope) -> Caller:
        metadata = {
            key: value for key, value in context.invocation_metadata() or () if isinstance(value, str)
        }
        caller = await self._tokens.caller(
            metadata.get("authorization", ""), metadata.get("salvo-player", "")
        )
        check_scope(caller, scope)
        return caller


async def _abort(context: Context, refusal: Refusal) -> NoReturn:
    await context.abort(
        status_of(refusal.code), str(refusal)[:1500], ((DETAILS_KEY, status_details(refusal)),)
    )
    raise AssertionError("abort raises")
