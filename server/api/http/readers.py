"""Who is behind an HTTP request, and calling the gate as that reader."""

from typing import Any

from aiohttp import web
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from salvo._wire.game import PLAYS, PLAYS_KEY
from salvo.server.accounts.origin import Origin
from salvo.server.api.services import Services
from salvo.server.engine.refusal import Refusal
from salvo.server.replica import Replica

_BEARER = "bearer."


def own_authorization(request: web.Request) -> str:
    """The token that the sender chose to send. A browser adds a cookie unasked, so that does not count."""
    authorization = request.headers.get("Authorization", "")
    if authorization and not authorization.lower().startswith("basic "):  # That is for a proxy in front.
        return authorization
    for protocol in map(str.strip, request.headers.get("Sec-WebSocket-Protocol", "").split(",")):
        if protocol.startswith(_BEARER):
            return f"Bearer {protocol.removeprefix(_BEARER)}"
    return ""


class Readers:
    def __init__(self, replica: Replica, services: Services) -> None:
        self._replica = replica
        self._routes = {it.rpc.input_type.name: it for routes in services.routes.values() for it in routes}

    @property
    def cookie(self) -> str:
        """The name of the site's cookie. A host's ports share their cookies, so each service has its own."""
        return f"salvo_{self._replica.secret.digest('cookie').hex()[:8]}"

    def origin(self, request: web.Request, token: str | None = None) -> Origin:
        """`token` takes the place of the request's own, and "" is that of an anonymous reader."""
        headers = {name.lower(): _ascii(text) for name, text in request.headers.items()}
        if token is None:
            authorization = own_authorization(request)
            if not authorization and (cookie := request.cookies.get(self.cookie)):
                authorization = f"Bearer {cookie}"
        else:
            authorization = token and f"Bearer {token}"
        headers["authorization"] = _ascii(authorization)
        anonymous = token == "" or self._replica.settings.web_readers == "anyone"
        return Origin(request.remote or "::", headers, web=True, may_read_anonymously=anonymous)

    async def call(
        self, request: web.Request, message: Message, token: str | None = None, *, spectating: bool = False
    ) -> Any:
        """Make the plain call whose request is `message`. Returns its response, or raises its Refusal.

        A `token` of "" reads anonymously even where only members may: the caller must have admitted one.
        """
        route = self._routes[message.DESCRIPTOR.name]
        origin = self.origin(request, token)
        origin = origin._replace(headers={**origin.headers, PLAYS_KEY: str(PLAYS)}, spectating=spectating)
        answer = await route.call(origin, message.SerializeToString())
        if isinstance(answer, Refusal):
            raise answer
        return GetMessageClass(route.rpc.output_type).FromString(answer)


READERS = web.AppKey("readers", Readers)


def _ascii(text: str) -> str:
    """The gate expects what gRPC's metadata can hold."""
    return text.encode("ascii", "replace").decode()
