"""The way in: every RPC is denied unless `allow` has given it a rule.

The gate authenticates, checks the rule, seals page tokens, and turns a Refusal into its status.
"""

import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from typing import Any, NoReturn, TypeVar

import grpc
import structlog
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from salvo._wire.errors import DETAILS_KEY, status_details, status_of
from salvo.server import metrics
from salvo.server.accounts.origin import network_of
from salvo.server.accounts.tokens import Tokens
from salvo.server.api.paging import PageTokens
from salvo.server.api.quotas import CALL_COST, Quotas
from salvo.server.caller import Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.ids import checked_id
from salvo.server.store.format import Secret

_log = structlog.get_logger()
_LARGEST_REQUEST = 16_384
_RULES: dict[Callable[..., Any], tuple[Scope | None, int]] = {}

Context = grpc.aio.ServicerContext[Any, Any]
Method = TypeVar("Method", bound=Callable[..., Any])


def allow(scope: Scope | None, cost: int = CALL_COST) -> Callable[[Method], Method]:
    """Open an RPC to tokens with `scope`, or with None to anyone. `cost` counts against their rate.

    A unary method takes (caller, request), with the peer's address for a caller if anyone may call it.
    A streaming one takes the context as well, and writes serialised messages to it.
    """

    def rule(method: Method) -> Method:
        _RULES[method] = scope, cost
        return method

    return rule


def check_scope(caller: Caller, scope: Scope) -> None:
    if scope not in caller.scopes:
        raise Refusal(Code.FORBIDDEN, f"This needs a token with the scope '{scope}'.")


def parse(message_class: Any, data: bytes) -> Any:
    try:
        return message_class.FromString(data)
    except DecodeError:
        raise Refusal(Code.BAD_REQUEST, f"The message is not a valid {message_class.__name__}.") from None


def as_refusal(error: Exception, rpc: str, caller: Caller | str, match_id: str) -> Refusal:
    """Count and log a failure. A refusal's message stays out of the log, since it can describe a fleet."""
    about = {"rpc": rpc}
    if isinstance(caller, Caller):
        about["player"] = caller.player.name
    with suppress(Refusal):  # What is not an id could be anything, such as a token in the wrong field.
        about["match"] = checked_id(match_id)
    if not isinstance(error, Refusal):
        _log.error("call failed", **about, exc_info=error)
        error = Refusal(Code.INTERNAL, "The server failed on this call. Its log has the cause.")
    _log.debug("refused", **about, code=error.code)
    metrics.REFUSALS.labels(error.code).inc()
    error.__context__ = None  # A traceback would hold the request in a cycle.
    return error.with_traceback(None)


class Gate:
    def __init__(self, tokens: Tokens, quotas: Quotas, secret: Secret) -> None:
        self._secret = secret
        self._quotas = quotas
        self._tokens = tokens

    def handler(self, service: ServiceDescriptor, servicer: object) -> grpc.GenericRpcHandler:
        methods = {
            method.name: self._guarded(method, getattr(servicer, method.name)) for method in service.methods
        }
        return grpc.method_handlers_generic_handler(service.full_name, methods)

    def _guarded(self, described: MethodDescriptor, method: Callable[..., Awaitable[Any]]) -> Any:
        (scope, cost), name = _RULES[getattr(method, "__func__", method)], described.name
        request_class, seconds = GetMessageClass(described.input_type), metrics.RPC_SECONDS.labels(name)
        if "page_token" in described.input_type.fields_by_name:
            method = _paged(method, self._secret, name)

        async def unary(data: bytes, context: Context) -> bytes:
            started = time.perf_counter()
            caller: Caller | str = context.peer()
            request = None
            try:
                _check_size(data)
                if scope is None:
                    await self._quotas.pace(_address(context), cost)
                else:
                    caller = await self._admit(context, scope, cost)
                request = parse(request_class, data)
                return bytes((await method(caller, request)).SerializeToString())
            except Exception as error:
                refusal = as_refusal(error, name, caller, getattr(request, "match_id", ""))
            finally:
                seconds.observe(time.perf_counter() - started)
            del data, request  # gRPC keeps an aborted call's frames until the next collection.
            await _abort(context, refusal)

        async def streaming(data: Any, context: Context) -> None:
            assert scope is not None
            caller: Caller | str = ""
            request = None
            # A stream counts until its status is sent: one that is not read holds memory until then.
            with ExitStack() as counted:
                try:
                    _check_size(b"" if described.client_streaming else data)
                    caller = await self._admit(context, scope, cost)
                    counted.enter_context(self._quotas.stream(caller))
                    request = None if described.client_streaming else parse(request_class, data)
                    await method(caller, request, context)
                    return
                except Exception as error:
                    refusal = as_refusal(error, name, caller, getattr(request, "match_id", ""))
                del data, request
                await _abort(context, refusal)

        if described.client_streaming:
            return grpc.stream_stream_rpc_method_handler(streaming)
        if described.server_streaming:
            return grpc.unary_stream_rpc_method_handler(streaming)
        return grpc.unary_unary_rpc_method_handler(unary)

    async def _admit(self, context: Context, scope: Scope, cost: int) -> Caller:
        metadata = {
            key: value for key, value in context.invocation_metadata() or () if isinstance(value, str)
        }
        try:
            caller = await self._tokens.caller(
                metadata.get("authorization", ""), metadata.get("salvo-player", "")
            )
        except Refusal:
            await self._quotas.pace(_address(context), cost)
            raise
        if not caller.unlimited:
            await self._quotas.pace(caller.account, cost)
        check_scope(caller, scope)
        return caller


def _paged(method: Callable[..., Awaitable[Any]], secret: Secret, rpc: str) -> Callable[..., Awaitable[Any]]:
    async def page(caller: Caller, request: Any) -> Any:
        tokens = PageTokens(secret, rpc, request)
        request.page_token = tokens.unsealed(request.page_token)
        response = await method(caller, request)
        response.next_page_token = tokens.sealed(response.next_page_token)
        return response

    return page


def _check_size(request: bytes) -> None:
    """Done before a call can be made to wait, so that waiting calls hold little memory."""
    if len(request) > _LARGEST_REQUEST:
        raise Refusal(Code.BAD_REQUEST, f"A plain call's request is at most {_LARGEST_REQUEST} bytes.")


def _address(context: Context) -> str:
    """The colon keeps it apart from accounts' names."""
    return f"{network_of(context.peer())}:"


async def _abort(context: Context, refusal: Refusal) -> NoReturn:
    await context.abort(
        status_of(refusal.code), str(refusal)[:1500], ((DETAILS_KEY, status_details(refusal)),)
    )
    raise AssertionError("abort raises")
