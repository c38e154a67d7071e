"""Keeping other sites' pages from acting through a visitor's browser.

A request must name this server in `Host`, or a site that points its own name here could read the answers.
A page of another origin may use the API with a token of its own, and nothing else: not the visitor's cookie,
and not the trust that a local server gives to strangers.
"""

import ipaddress

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from yarl import URL

from salvo._wire.address import is_loopback, split_address
from salvo.server.api.gate import Gate, as_refusal
from salvo.server.api.http.failures import error_response
from salvo.server.api.http.readers import READERS, own_authorization
from salvo.server.caller import Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.settings import Settings

API_PATHS = ("/salvo.v1.", "/v1/")
_CORS = {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "Retry-After"}
_PREFLIGHT = _CORS | {
    "Access-Control-Allow-Methods": "POST",
    "Access-Control-Allow-Headers": "Authorization, *",
    "Access-Control-Max-Age": "7200",
}


def guard(settings: Settings, address: str, gate: Gate) -> Middleware:
    public = URL(settings.web_url or "")
    names = {"localhost", split_address(address)[0].lower(), public.raw_host}
    knows_its_names = bool(settings.web_url) or is_loopback(address)
    public_origin = str(public.origin()) if settings.web_url else None

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host, page = request.headers.get("Host", "").lower(), request.headers.get("Origin")
        if knows_its_names and not _is_among(host, names):
            message = "The Host header names another site. If that is this server's name, set --web-url."
            return _refuse(request, Refusal(Code.FORBIDDEN, message))
        if page in (None, public_origin, f"https://{host}", f"{request.scheme}://{host}"):
            return await handler(request)
        if request.method == "OPTIONS" and request.path.startswith(API_PATHS):
            return web.Response(status=204, headers=_PREFLIGHT)
        response = await from_another_site(request, handler)
        if not response.prepared:
            response.headers.update(_CORS)
        return response

    async def from_another_site(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not (request.path.startswith(API_PATHS) and own_authorization(request)):
            message = "A page of another origin may only call the API, and with a token of its own."
            return _refuse(request, Refusal(Code.FORBIDDEN, message))
        if request.method == "POST":
            try:  # A call that needs no token would not look at this one.
                await gate.admit(request.app[READERS].origin(request), Scope.READ, cost=1)
            except Refusal as refusal:
                return _refuse(request, refusal)
        return await handler(request)

    return check


def _is_among(host: str, names: set[str | None]) -> bool:
    """An IP address always is, since no other site can make one its own."""
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name in names
    return True


def _refuse(request: web.Request, refusal: Refusal) -> web.Response:
    return error_response(as_refusal(refusal, "HTTP", request.app[READERS].origin(request), ""))
