"""Finding the primaries behind a store URL: one Redis, Sentinel or Cluster.

A password in the URL goes to the store and never into a message.
"""

import asyncio
import re
import ssl
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode

from redis.asyncio.connection import AbstractConnection, Connection, parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import RedisError

from salvo.server.store import keys

_URL = re.compile(
    r"(?P<scheme>rediss?|unix)(?P<kind>\+sentinel|\+cluster)?://(?:(?P<login>[^/?#]*)@)?"
    r"(?P<hosts>[^/?]*)(?P<path>[^?]*)(?:\?(?P<query>.*))?"
)
_FORMS = (
    "Write redis://HOST:PORT, unix:///PATH, redis+sentinel://HOST:PORT,HOST:PORT/NAME"
    " or redis+cluster://HOST:PORT,HOST:PORT, with rediss for TLS."
    " Percent-encode a password."
)
_OPTIONS = {"db", "ssl_ca_certs", "ssl_certfile", "ssl_keyfile", "ssl_cert_reqs", "ssl_check_hostname"}
_OPTIONS |= {"username", "password", "sentinel_username", "sentinel_password", "ssl_exclude_verify_flags"}
_STRICT = "VERIFY_X509_STRICT"
_RELAXED = f"ssl_exclude_verify_flags={_STRICT}"
# OpenSSL 3's codes for the strict checks: X509_V_ERR_PATHLEN_INVALID_FOR_NON_CA to EC_KEY_EXPLICIT_PARAMS.
_STRICT_FAILURES = range(80, 95)
_ASK_SECONDS = 0.5


class Node(NamedTuple):
    """A server's address; both parts are empty for a Unix socket."""

    host: str
    port: int


class Topology:
    def __init__(self, url: str) -> None:
        """Raise ValueError if `url` names no store."""
        parts = _URL.fullmatch(url.strip())
        if parts is None:
            raise ValueError(f"The store's URL is not understood. {_FORMS}")
        query = dict(parse_qsl(parts["query"] or "", keep_blank_values=True))
        if not query.keys() <= _OPTIONS:
            raise ValueError(
                f"The store's URL has an unknown option. It takes {', '.join(sorted(_OPTIONS))}."
            )
        if parts["scheme"] != "rediss" and any(option.startswith("ssl_") for option in query):
            raise ValueError("The store's URL has an ssl_ option, so it must start with rediss.")
        if query.get("ssl_exclude_verify_flags", _STRICT) != _STRICT:
            raise ValueError(f"The store's URL can leave out only one check, with {_RELAXED}.")
        self.shown = f"{parts['scheme']}{parts['kind'] or ''}://{parts['hosts']}{parts['path']}"
        self.clustered = parts["kind"] == "+cluster"
        self._sentinel_login = {key: query.pop(f"sentinel_{key}", None) for key in ("username", "password")}
        self._service, path = "", parts["path"]
        if parts["kind"] == "+sentinel":
            self._service, _, database = unquote(path).strip("/").partition("/")
            path = f"/{database}"
            if not self._service:
                raise ValueError(f"A Sentinel URL ends with the primary's name. {_FORMS}")
        # Whatever is left of a password that was not encoded must not pass for a host or a path.
        if parts["scheme"] == "unix":
            sound = path and not parts["hosts"] and not parts["kind"]
        else:
            sound = re.fullmatch(r"/?[0-9]*", path) and "@" not in parts["path"]
        if not sound or ("," in parts["hosts"] and not parts["kind"]):
            raise ValueError(f"The store's URL is not understood. {_FORMS}")
        login = f"{parts['login']}@" if parts["login"] else ""
        self._seeds = [Node("", 0)]
        if parts["scheme"] != "unix":
            self._seeds = [
                _node(host, 26379 if self._service else 6379) for host in parts["hosts"].split(",")
            ]
        self._asking = asyncio.Lock()
        self._asked: dict[Node, AbstractConnection] = {}
        try:
            self._options: dict[str, Any] = dict(
                parse_url(f"{parts['scheme']}://{login}{path}?{urlencode(query)}")
            )
        except ValueError:
            raise ValueError(f"The store's URL is not understood. {_FORMS}") from None

    def connection(self, node: Node, **overrides: Any) -> AbstractConnection:
        """An unopened connection that never retries: a retry could run a script twice."""
        options = {**self._options, **(node._asdict() if node.host else {}), **overrides}
        kind: type[AbstractConnection] = options.pop("connection_class", Connection)
        options.setdefault("socket_timeout", None)
        return kind(protocol=2, retry=Retry(NoBackoff(), 0), socket_connect_timeout=1, **options)

    async def primaries(self) -> list[Node]:
        """The primary of each partition."""
        async with self._asking:
            for _ in range(len(self._seeds) - 1):
                with suppress(RedisError, OSError):
                    return await self._ask_first_seed()
            return await self._ask_first_seed()

    def doubt(self) -> None:
        """Ask another node next time: one that is cut off from its peers answers with stale primaries."""
        self._seeds.append(self._seeds.pop(0))

    async def ask(self, node: Node, *command: str) -> Any:
        """One command, on a connection of its own."""
        connection = self.connection(node, socket_timeout=_ASK_SECONDS)
        try:
            return await _exchange(connection, *command)
        finally:
            await hang_up(connection)

    async def close(self) -> None:
        for connection in list(self._asked.values()):
            await hang_up(connection)

    @property
    def can_move(self) -> bool:
        return self.clustered or bool(self._service)

    async def _ask_first_seed(self) -> list[Node]:
        seed = self._seeds[0]
        # The connection is kept, since making one with TLS stalls the event loop.
        if seed not in self._asked:
            login = {"db": 0, **self._sentinel_login} if self._service else {}
            self._asked[seed] = self.connection(seed, socket_timeout=_ASK_SECONDS, **login)
        try:
            return await self._primaries_from(seed, self._asked[seed])
        except (RedisError, OSError):
            self.doubt()
            raise

    async def _primaries_from(self, seed: Node, connection: AbstractConnection) -> list[Node]:
        if self._service:
            found = await _exchange(connection, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", self._service)
            if not found:
                raise RedisConnectionError(f"Sentinel knows no primary called {self._service!r}.")
            return [Node(found[0].decode(), int(found[1]))] * keys.PARTITIONS
        if not self.clustered:
            mode = fields(await _exchange(connection, "HELLO", "2"))["mode"]
            if mode == b"sentinel":
                raise RedisConnectionError(f"That is a sentinel. {_FORMS}")
            self.clustered = mode == b"cluster"
        if not self.clustered:
            return [seed] * keys.PARTITIONS
        ranges = await _exchange(connection, "CLUSTER", "SLOTS")
        owners = {
            slot: Node((primary[0] or b"").decode() or seed.host, primary[1])
            for first, last, primary, *_ in ranges
            for slot in keys.SLOTS
            if first <= slot <= last
        }
        if len(owners) < keys.PARTITIONS:
            raise RedisConnectionError("Some of the cluster's slots have no primary.")
        self._seeds += set(owners.values()) - set(self._seeds)
        return [owners[slot] for slot in keys.SLOTS]


def fields(answer: list[Any]) -> dict[str, Any]:
    """An answer in which names and values take turns."""
    return {name.decode(): value for name, value in zip(answer[::2], answer[1::2], strict=True)}


def explain(failure: BaseException) -> str:
    """Why the store cannot be used, with the remedy where the failure's own words do not lead to it."""
    cause = failure.__context__
    if isinstance(cause, ssl.SSLCertVerificationError) and cause.verify_code in _STRICT_FAILURES:
        return (
            f"{failure} Python checks the form of certificates strictly. Make the certificate again, "
            f"or add {_RELAXED} to the store's URL, which keeps every other check."
        )
    return str(failure) or "the store does not answer"


async def hang_up(connection: AbstractConnection) -> None:
    with suppress(RedisError, OSError):
        await connection.disconnect(nowait=True)


async def _exchange(connection: AbstractConnection, *command: str) -> Any:
    await connection.send_command(*command)
    return await connection.read_response()


def _node(text: str, default_port: int) -> Node:
    found = re.fullmatch(r"(?:\[([0-9a-fA-F:]+)\]|([\w.-]+))(?::([0-9]{1,5}))?", text)
    if found is None or int(found[3] or 0) > 65535:
        raise ValueError(f"The store's URL has no valid HOST:PORT. {_FORMS}")
    return Node(found[1] or found[2], int(found[3] or default_port))
