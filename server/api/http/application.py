"""The API's routes on the HTTP port, made from the services' descriptors, behind the guard."""

from aiohttp import web

from salvo.server.api.gate import LARGEST_REQUEST
from salvo.server.api.http.connect import call_handler, no_such_call
from salvo.server.api.http.encodings import Json
from salvo.server.api.http.guard import guard
from salvo.server.api.http.readers import READERS, Readers
from salvo.server.api.http.websocket import play_handler
from salvo.server.api.services import Services
from salvo.server.replica import Replica


def application(replica: Replica, services: Services) -> web.Application:
    app = web.Application(
        middlewares=[guard(replica.settings, replica.web_address, services.gate)],
        client_max_size=LARGEST_REQUEST,
    )
    app[READERS] = Readers(replica, services)
    json = Json(replica.tokens)
    for service, routes in services.routes.items():
        for route in routes:
            if not route.rpc.server_streaming:
                app.router.add_post(f"/{service}/{route.rpc.name}", call_handler(route, json))
            elif route.rpc.name == "Play":
                app.router.add_get("/v1/play", play_handler(route, json), allow_head=False)
    app.router.add_route("*", "/salvo.v1.{call:.*}", no_such_call)
    return app
