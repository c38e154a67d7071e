"""One request for a page: who is reading, what they may ask for, and the page that answers them.

What one reader is given as themselves is never kept. Only what anyone could read is shared between visits.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from aiohttp import web
from google.protobuf.message import Message
from yarl import URL

from salvo.server.api.gate import Gate
from salvo.server.api.http.readers import READERS, own_authorization
from salvo.server.api.quotas import HEAVY_COST
from salvo.server.caller import Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.replica import Replica
from salvo.server.site.rendering import html, page_response
from salvo.v1 import hosting_pb2, matches_pb2

SharedAnswers = dict[tuple[type[Message], bytes], asyncio.Task[Any]]

_PAGE_COST = 2 * HEAVY_COST
_SHARED_SECONDS = 1
_SIGNED_IN_SECONDS = 365 * 24 * 3600


class Visit:
    def __init__(self, request: web.Request, replica: Replica, shared: SharedAnswers) -> None:
        self.replica = replica
        self._request = request
        self._shared = shared
        self._readers = request.app[READERS]
        self._prefix = URL(replica.web_url).raw_path.rstrip("/")
        self._reader: Caller | None = None
        self._token: str | None = None
        self._cookie_is_stale = False
        self.origin = self._readers.origin(request)
        request[_KEY] = self

    @staticmethod
    def of(request: web.Request) -> "Visit":
        return request[_KEY]

    async def admit(self, gate: Gate, *, to_sign_in: bool) -> None:
        """Find the reader, and charge them for the page. One whose cookie no longer works is anonymous."""
        request, readers = self._request, self._readers
        try:
            caller = await gate.admit(self.origin, Scope.READ, _PAGE_COST)
            self._reader = None if caller.anonymous else caller
        except Refusal as refusal:
            if refusal.code is not Code.UNAUTHENTICATED or own_authorization(request):
                raise
            self._cookie_is_stale = readers.cookie in request.cookies
            if self.replica.settings.web_readers == "anyone":
                self._token = ""
            elif not to_sign_in:
                raise Refusal(Code.UNAUTHENTICATED, "Only this server's members may read it.") from None

    async def reader(self) -> Caller | None:
        return self._reader

    async def call(self, message: Message, token: str | None = None, *, spectating: bool = False) -> Any:
        """The response to a request, as this reader or as the holder of `token`. Raises its Refusal."""
        return await self._readers.call(self._request, message, token or self._token, spectating=spectating)

    async def shared(self, message: Message) -> Any:
        """The response that an anonymous reader got within the last second. It must not be changed."""
        shared, key = self._shared, (type(message), message.SerializeToString())
        if key not in shared:
            shared[key] = asyncio.create_task(self._readers.call(self._request, message, ""))
            shared[key].add_done_callback(lambda done: _forget_later(shared, key, done))
        try:
            return await asyncio.shield(shared[key])
        except Refusal as refusal:
            if refusal.code is Code.LIMIT_REACHED and self._reader:  # A member has an allowance of their own.
                return await self.call(message, spectating=True)
            raise

    async def own_bots(self) -> list[hosting_pb2.HostedBot] | None:
        """The reader's hosted bots, or None if they cannot hand one in here."""
        if not (self.replica.settings.takes_bots and self._reader and Scope.PLAY in self._reader.scopes):
            return None
        return list((await self.call(hosting_pb2.ListBotsRequest())).bots)

    async def rule_names(self) -> list[str]:
        return sorted(rules.name for rules in (await self.shared(matches_pb2.ListRulesRequest())).rules)

    def url(self, path: str) -> str:
        return self._prefix + path

    async def page(self, template: str, /, **values: object) -> web.Response:
        return self._answer(html(template, self._prefix, **self._about() | values), values)

    async def heavy_page(
        self, template: str, more: Callable[[], dict[str, Any]] = dict, /, **values: object
    ) -> web.Response:
        """A page that takes milliseconds to draw. A worker adds the values of `more`, and renders it."""
        work = self.replica.page_worker.run(_html_with, template, self._prefix, self._about() | values, more)
        return self._answer(await work, values)

    def _about(self) -> dict[str, object]:
        settings, request = self.replica.settings, self._request
        return {
            "reader": self._reader,
            "registration": settings.registration or "local",
            "site_url": settings.web_url or f"{request.scheme}://{request.host}",
        }

    def _answer(self, body: bytes, values: dict[str, object]) -> web.Response:
        response = page_response(body, embed=bool(values.get("embed")))
        if self._cookie_is_stale:  # The page's socket would send it, and be refused.
            self.sign_out(response)
        return response

    def sign_in(self, response: web.StreamResponse, token: str) -> None:
        response.set_cookie(
            self._readers.cookie,
            token,
            max_age=_SIGNED_IN_SECONDS,
            path=self._prefix or "/",
            secure=self.replica.web_url.startswith("https:"),
            httponly=True,
            samesite="Lax",
        )

    def sign_out(self, response: web.StreamResponse) -> None:
        response.del_cookie(self._readers.cookie, path=self._prefix or "/")


_KEY = web.RequestKey("visit", Visit)


def _html_with(
    template: str, prefix: str, values: dict[str, object], more: Callable[[], dict[str, Any]]
) -> bytes:
    return html(template, prefix, **values | more())


def _forget_later(shared: SharedAnswers, key: tuple[type[Message], bytes], done: asyncio.Task[Any]) -> None:
    """A refusal is not kept. The anonymous allowance bounds how many answers a second can add."""
    if done.cancelled() or done.exception():
        del shared[key]
    else:
        done.get_loop().call_later(_SHARED_SECONDS, shared.pop, key)
