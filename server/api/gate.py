"""The way in: every RPC is denied unless `allow` has given it a rule.

The gate authenticates, checks the rule and the caller's limits, and seals page tokens. It knows no
transport: a transport hands a `Route` the bytes of a request, or a `Carrier` for a stream.
"""

import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import structlog
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from salvo.server import metrics
from salvo.server.accounts.origin import Origin
from salvo.server.accounts.tokens import Tokens
from salvo.server.api.carrier import Carrier
from salvo.server.api.paging import PageTokens
from salvo.server.api.quotas import CALL_COST, HEAVY_COST, Quotas, Work
from salvo.server.caller import Caller, Scope, anonymous_reader
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.ids import checked_id
from salvo.server.plays import stated_in
from salvo.server.store.format import Secret

_log = structlog.get_logger()
LARGEST_REQUEST = 16_384
_RULES: dict[Callable[..., Any], tuple[Scope | None, int, Work | None, int]] = {}
_USUAL_WORK = {Scope.READ: Work.READ, Scope.PLAY: Work.PLAY}

Method = TypeVar("Method", bound=Callable[..., Any])


def allow(
    scope: Scope | None, cost: int = CALL_COST, work: Work | None = None, largest: int = LARGEST_REQUEST
) -> Callable[[Method], Method]:
    """Open an RPC to tokens with `scope`, or with None to anyone.

    `cost` counts against their allowance for `work`, which is by default the work that the scope is for.
    `largest` is the most bytes in its request.
    A unary method takes (caller, request), with an Origin for a caller if anyone may call it.
    A streaming one takes its Carrier as well, and no request if the client streams too.
    """

    def rule(method: Method) -> Method:
        _RULES[method] = scope, cost, work, largest
        return method

    return rule


def check_signed_in(caller: Caller) -> None:
    if caller.anonymous:
        raise Refusal(Code.UNAUTHENTICATED, "Sign in, or send a token as 'Authorization: Bearer TOKEN'.")


def check_scope(caller: Caller, scope: Scope) -> None:
    if scope not in caller.scopes:
        check_signed_in(caller)
        if scope is Scope.PLAY and caller.player.hosted:
            message = f"{caller.player.name} is a hosted bot: the service queues it and a host plays it."
            raise Refusal(Code.FORBIDDEN, f"{message} To run a bot yourself, give it another name.")
        raise Refusal(Code.FORBIDDEN, f"This needs a token with the scope '{scope}'.")


def parse(message_class: Any, data: bytes) -> Any:
    try:
        return message_class.FromString(data)
    except DecodeError:
        raise Refusal(Code.BAD_REQUEST, f"The message is not a valid {message_class.__name__}.") from None


def as_refusal(error: Exception, rpc: str, caller: Caller | Origin, match_id: str) -> Refusal:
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
        self.quotas = quotas
        self._secret = secret
        self._tokens = tokens

    def routes(self, service: ServiceDescriptor, calls: object) -> list["Route"]:
        """A route for each RPC of the service. `calls` has a method of the same name for each."""
        return [Route(self, rpc, getattr(calls, rpc.name), self._secret) for rpc in service.methods]

    async def admit(
        self, origin: Origin, scope: Scope, cost: int, work: Work | None = None, match_id: str = ""
    ) -> Caller:
        authorization, player = (
            origin.headers.get("authorization", ""),
            origin.headers.get("salvo-player", ""),
        )
        try:
            if origin.may_read_anonymously and not authorization:
                caller = anonymous_reader(origin.network)
            else:
                caller = await self._tokens.caller(authorization, player, from_a_page=origin.from_a_page)
            caller = caller._replace(plays=stated_in(origin.headers))
        except Refusal:
            await self.admit_stranger(origin, cost)
            raise
        if origin.spectating:
            caller = caller.as_spectator()
        # A call beyond the token's scopes must not spend what those scopes are given.
        work = (work or _USUAL_WORK.get(scope, Work.MANAGE)) if scope in caller.scopes else Work.READ
        await self.quotas.pace(self.quotas.allowance(caller, work, match_id), cost)
        check_scope(caller, scope)
        return caller

    async def admit_stranger(self, origin: Origin, cost: int) -> None:
        await self.quotas.pace(self.quotas.strangers_allowance(origin.network), cost)


class Route:
    """One RPC behind the gate."""

    def __init__(
        self, gate: Gate, rpc: MethodDescriptor, method: Callable[..., Awaitable[Any]], secret: Secret
    ) -> None:
        self.rpc = rpc
        self._gate = gate
        self._scope, self._cost, self._work, self.largest = _RULES[getattr(method, "__func__", method)]
        self._request_class = GetMessageClass(rpc.input_type)
        self._seconds = metrics.RPC_SECONDS.labels(rpc.name)
        paged = "page_token" in rpc.input_type.fields_by_name
        self._method = _paged(method, secret, rpc.name) if paged else method

    async def call(self, origin: Origin, data: bytes) -> bytes | Refusal:
        """Answer a plain call."""
        started = time.perf_counter()
        caller: Caller | Origin = origin
        request = None
        try:
            _check_size(data, self.largest)
            if self._scope is None:
                await self._gate.admit_stranger(origin, self._cost)
            else:
                caller = await self._admit(origin, self._scope, data)
            request = parse(self._request_class, data)
            return bytes((await self._method(caller, request)).SerializeToString())
        except Exception as error:
            return as_refusal(error, self.rpc.name, caller, getattr(request, "match_id", ""))
        finally:
            self._seconds.observe(time.perf_counter() - started)

    async def turn_away(self, origin: Origin, refusal: Refusal) -> Refusal:
        """Charge and count a request that its transport could not read."""
        try:
            await self._gate.admit_stranger(origin, HEAVY_COST)
        except Refusal as over_the_limit:
            refusal = over_the_limit
        return as_refusal(refusal, self.rpc.name, origin, "")

    async def stream(self, origin: Origin, carrier: Carrier) -> None:
        """Serve a stream to its end. If only the server streams, the request is the first message."""
        assert self._scope is not None
        caller: Caller | Origin = origin
        data: bytes | None
        request: Any = None
        # A stream counts until its refusal is sent: one that is not read holds memory until then.
        with ExitStack() as counted:
            try:
                data = b"" if self.rpc.client_streaming else await carrier.receive() or b""
                _check_size(data, self.largest)
                caller = await self._admit(origin, self._scope, data)
                counted.enter_context(self._gate.quotas.stream(caller))
                if self.rpc.client_streaming:
                    await self._method(caller, carrier)
                else:
                    request = parse(self._request_class, data)
                    await self._method(caller, request, carrier)
                return
            except ConnectionError:
                return
            except Exception as error:
                refusal = as_refusal(error, self.rpc.name, caller, getattr(request, "match_id", ""))
            data = request = None  # `refuse` may raise, and so keep this frame until the next collection.
            await carrier.refuse(refusal)

    async def _admit(self, origin: Origin, scope: Scope, data: bytes) -> Caller:
        match_id = ""
        if self._work is Work.FOLLOW:
            with suppress(Refusal):  # What is malformed is refused once it has been paid for.
                match_id = parse(self._request_class, data).match_id
        caller = await self._gate.admit(origin, scope, self._cost, self._work, match_id)
        if caller.player.hosted:
            caller = _as_hosted(caller, self.rpc.containing_service.name)
            check_scope(caller, scope)
        return caller


def _as_hosted(caller: Caller, service: str) -> Caller:
    """A host plays a hosted player's matches and no more. Its owner neither plays nor queues it."""
    if Scope.HOST in caller.scopes:
        allowed = service == "MatchService"
    else:
        allowed = service not in ("MatchService", "LadderService")
    return caller if allowed else caller._replace(scopes=caller.scopes - {Scope.PLAY})


def _paged(method: Callable[..., Awaitable[Any]], secret: Secret, rpc: str) -> Callable[..., Awaitable[Any]]:
    async def page(caller: Caller, request: Any) -> Any:
        tokens = PageTokens(secret, rpc, request)
        request.page_token = tokens.unsealed(request.page_token)
        response = await method(caller, request)
        response.next_page_token = tokens.sealed(response.next_page_token)
        return response

    return page


def _check_size(request: bytes, largest: int) -> None:
    """Done before a call can be made to wait, so that waiting calls hold little memory."""
    if len(request) > largest:
        raise Refusal(Code.BAD_REQUEST, f"A plain call's request is at most {largest} bytes.")
