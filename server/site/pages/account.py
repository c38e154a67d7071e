"""The Account page: signing in and out, and an account's tokens. Its forms work without scripts.

No secret is sent in an address. A form that makes one carries a request id, so it is safe to send again.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable

from aiohttp import web
from aiohttp.typedefs import Handler

from salvo._wire.tokens import id_of_hash
from salvo.server.api.http.connect import BODY_SECONDS
from salvo.server.api.http.failures import http_status
from salvo.server.caller import Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.site.visit import Visit
from salvo.v1 import accounts_pb2 as pb
from salvo.v1 import hosting_pb2

Fields = dict[str, str]
Action = Callable[[Visit, Fields], Awaitable[web.Response]]

routes = web.RouteTableDef()

_FIELDS = ("token", "name", "invitation", "label", "id", "request_id")


@routes.get("/account")
async def account(request: web.Request) -> web.Response:
    return await _page(Visit.of(request))


async def _page(visit: Visit, **values: object) -> web.Response:
    if reader := await visit.reader():
        values |= {"account": await visit.call(pb.GetAccountRequest()), "grants": None}
        values["closes_ms"] = await visit.replica.hand_in_deadline.closes_ms(reader.account)
        if Scope.ACCOUNT in reader.scopes:
            grants = (await visit.call(pb.ListTokensRequest())).grants
            own_id = id_of_hash(reader.token_hash)
            keys = [grant.id for grant in grants if pb.SCOPE_ACCOUNT in grant.scopes]
            values |= {"grants": grants, "own_id": own_id, "only_key": keys == [own_id]}
    return await visit.page(
        "account.html",
        bots=await visit.own_bots(),
        rule_names=await visit.rule_names() if reader else [],
        hosting=hosting_pb2,
        request_id=secrets.token_hex(16),
        person=pb.PLAYER_KIND_PERSON,
        scope_words=_scope_words,
        **{"typed": {}} | values,
    )


def _scope_words(grant: pb.Grant) -> str:
    return ", ".join(pb.Scope.Name(scope).removeprefix("SCOPE_").lower() for scope in grant.scopes)


def _form(action: Action) -> Handler:
    """A refused form comes back with the cause, and with what was typed in it."""

    async def submit(request: web.Request) -> web.Response:
        visit, fields = Visit.of(request), {}
        try:
            fields = await _fields(request)
            return await action(visit, fields)
        except Refusal as refusal:
            problem = refusal.message
            if refusal.code is Code.UNAUTHENTICATED and not fields["token"]:
                problem = "You are no longer signed in. Sign in, and try again."
            response = await _page(visit, problem=problem, typed=fields)
            response.set_status(http_status(refusal))
            return response

    return submit


async def _fields(request: web.Request) -> Fields:
    try:
        async with asyncio.timeout(BODY_SECONDS):
            posted = await request.post()
    except (ValueError, LookupError, TimeoutError, ConnectionError, web.RequestPayloadError):
        raise Refusal(Code.BAD_REQUEST, "The form could not be read. Fill it in again.") from None
    return {name: str(posted.get(name, "")).strip() for name in _FIELDS}


def _back(visit: Visit) -> web.Response:
    return web.Response(status=303, headers={"Location": visit.url("/account")})


@routes.post("/account/sign-in")
@_form
async def sign_in(visit: Visit, fields: Fields) -> web.Response:
    token = fields["token"]
    if not (token and token.isascii() and token.isprintable()):
        raise Refusal(
            Code.BAD_REQUEST, "That is not a token. Paste the whole of it, which starts with salvo_."
        )
    await visit.call(pb.GetAccountRequest(), token)
    visit.sign_in(response := _back(visit), token)
    return response


@routes.post("/account/create")
@_form
async def create(visit: Visit, fields: Fields) -> web.Response:
    request = pb.CreateAccountRequest(
        name=fields["name"],
        kind=pb.PLAYER_KIND_PERSON,
        invitation=fields["invitation"],
        request_id=fields["request_id"],
    )
    visit.sign_in(response := _back(visit), (await visit.call(request)).token)
    return response


@routes.post("/account/sign-out")
@_form
async def sign_out(visit: Visit, fields: Fields) -> web.Response:
    visit.sign_out(response := _back(visit))
    return response


@routes.post("/account/tokens")
@_form
async def make_bot_token(visit: Visit, fields: Fields) -> web.Response:
    request = pb.CreateTokenRequest(
        scopes=[pb.SCOPE_PLAY], label=fields["label"] or "bot", request_id=fields["request_id"]
    )
    return await _page(visit, bot_token=(await visit.call(request)).token)


@routes.post("/account/links")
@_form
async def make_link(visit: Visit, fields: Fields) -> web.Response:
    request = pb.CreateTokenRequest(
        scopes=[pb.SCOPE_PLAY, pb.SCOPE_ACCOUNT], label="sign-in link", request_id=fields["request_id"]
    )
    return await _page(visit, link_token=(await visit.call(request)).token)


@routes.post("/account/revoke")
@_form
async def revoke(visit: Visit, fields: Fields) -> web.Response:
    await visit.call(pb.RevokeTokenRequest(id=fields["id"]))
    return _back(visit)


@routes.get("/account/{form}")
async def after_a_form(request: web.Request) -> web.Response:
    """A form's answer leaves its address in the browser, which may later ask for it as a page."""
    return _back(Visit.of(request))
