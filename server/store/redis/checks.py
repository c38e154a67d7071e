"""What a replica makes sure of, on every primary, before it serves.

A store that cannot run Salvo is refused. One that could lose an acknowledged move gets a warning,
and so does one that hides its settings, as hosted stores often do.
"""

import asyncio
import re
from collections.abc import Iterator
from contextlib import suppress

import structlog
from redis.exceptions import RedisError, ResponseError

from salvo.server.store.local.binary import OLDEST_MAJOR_VERSION, StoreMissing
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.topology import Node, fields

_log = structlog.get_logger()
_RETRY_SECONDS = 0.1
_NEEDED = {
    "appendonly": ("yes", "A restart of the store loses every move since its last snapshot."),
    "appendfsync": ("always", "A power cut loses the latest moves."),
    "no-appendfsync-on-rewrite": ("no", "A power cut during a rewrite loses the latest moves."),
    "maxmemory-policy": ("noeviction", "A full store deletes matches."),
}


async def check_store(store: Store) -> None:
    """Wait for the store to answer. Raises StoreMissing if it is too old."""
    while True:
        with suppress(RedisError, OSError):  # The store's own attempts to connect record the cause.
            primaries = sorted(set(await store.topology.primaries()))
            found = {node: await _weaknesses(store, node) for node in primaries}
            break
        await asyncio.sleep(_RETRY_SECONDS)
    for node, weaknesses in found.items():
        primary = f"{node.host}:{node.port}" if node.host else store.topology.shown
        for cause in weaknesses:
            _log.warning("acknowledged moves may be lost", primary=primary, cause=cause)


async def _weaknesses(store: Store, node: Node) -> list[str]:
    ask = store.topology.ask
    version = fields(await ask(node, "HELLO", "2"))["version"].decode()
    if int(version.partition(".")[0]) < OLDEST_MAJOR_VERSION:
        raise StoreMissing(
            f"The store at {store.topology.shown} is Redis {version}. "
            f"Salvo needs Valkey, or Redis {OLDEST_MAJOR_VERSION}.0 or newer."
        )
    settings = {}
    with suppress(ResponseError):
        settings = fields(await ask(node, "CONFIG", "GET", *_NEEDED))
    found = list(_weak_settings(settings))
    with suppress(ResponseError):
        replicas = len(re.findall(rb"^slave[0-9]+:", await ask(node, "INFO", "replication"), re.MULTILINE))
        if store.wait_replicas < replicas:
            found.append(
                f"A failover loses what the promoted replica lacks. Set --wait-replicas to {replicas}."
            )
    return found


def _weak_settings(settings: dict[str, bytes]) -> Iterator[str]:
    for name, (needed, loss) in _NEEDED.items():
        if name in settings and (value := settings[name].decode()) != needed:
            if value.startswith("allkeys-"):
                loss = "A full store deletes matches, accounts, tokens and ratings."
            yield f"{name} is {value}. {loss} Set it to {needed}."
    if hidden := [f"{name} is {needed}" for name, (needed, _) in _NEEDED.items() if name not in settings]:
        yield f"The store does not show its settings. Make sure that {', '.join(hidden)}."
