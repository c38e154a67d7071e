"""The site on the HTTP port. Every page passes the gate first, and a failure says what to do."""

import math
from importlib import import_module
from pkgutil import iter_modules

from aiohttp import web
from aiohttp.typedefs import Handler

from salvo.server.api.gate import LARGEST_REQUEST, Gate, as_refusal
from salvo.server.api.http.failures import error_response, http_status
from salvo.server.api.http.guard import API_PATHS
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.turns import Turns
from salvo.server.replica import Replica
from salvo.server.site import pages
from salvo.server.site.coaching import add_coaching
from salvo.server.site.rendering import static_file
from salvo.server.site.visit import SharedAnswers, Visit

_SECONDS_BETWEEN_PAGES = 0.008  # Pages that started together would hold up a shot for all their time.
_TITLES = {
    401: "Sign in first",
    403: "Not allowed",
    404: "Nothing at this address",
    429: "Too much at once",
    500: "The server failed",
    503: "The server is out of service for now",
}
_UNROUTED = {
    404: "Check the address for a slip, or start from the front page.",
    405: "This address does not take that kind of request. Start from the front page.",
    413: f"A form holds at most {LARGEST_REQUEST} bytes. Go back and send less.",
}


def add_site(app: web.Application, replica: Replica, gate: Gate) -> None:
    shared: SharedAnswers = {}
    turns = Turns(1, _SECONDS_BETWEEN_PAGES)

    @web.middleware
    async def visiting(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path.startswith(API_PATHS) or request.match_info.handler is static_file:
            return await handler(request)
        visit = Visit(request, replica, shared)
        try:
            await visit.admit(gate, to_sign_in=f"{request.path}/".startswith("/account/"))
            await turns.wait()
            return await handler(request)
        except web.HTTPError as error:
            code = Code.NOT_FOUND if error.status == 404 else Code.BAD_REQUEST
            return await _failure(
                request, Refusal(code, _UNROUTED.get(error.status, error.reason)), error.status
            )
        except web.HTTPException:
            raise
        except Refusal as refusal:
            return await _failure(request, refusal, http_status(refusal))
        except Exception as error:
            return await _failure(request, as_refusal(error, "page", visit.origin, ""), 500)

    app.middlewares.append(visiting)
    add_coaching(app)
    app.router.add_get("/static/{name}", static_file)
    for module in iter_modules(pages.__path__, f"{pages.__name__}."):
        app.add_routes(import_module(module.name).routes)


async def _failure(request: web.Request, refusal: Refusal, status: int) -> web.Response:
    """A page's script is told as the API would tell it, and a person gets a page."""
    routed = request.match_info.http_exception is None
    if routed and request.method == "POST" and "text/html" not in request.headers.get("Accept", ""):
        return error_response(refusal, status)
    title = _TITLES.get(status, "That request cannot be met")
    response = await Visit.of(request).page("error.html", status=status, title=title, advice=refusal.message)
    response.set_status(status)
    if refusal.retry_after:
        response.headers["Retry-After"] = str(math.ceil(refusal.retry_after))
    return response
