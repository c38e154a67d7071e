"""The store's format version, which covers every key, and the secret that all replicas share."""

import asyncio
import hmac
import secrets
from contextlib import suppress

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.redis.connection import Store

STORE_FORMAT = 1
_WATCH_SECONDS = 1


class Secret:
    """The key from which match ids, invitation codes, first tokens and page tokens are made."""

    def __init__(self) -> None:
        self.value = secrets.token_hex(32).encode()

    def digest(self, *words: str) -> bytes:
        return hmac.digest(self.value, "\n".join(words).encode(), "sha256")


async def open_format(store: Store, secret: Secret) -> None:
    """Mark an empty store, refuse a newer one, and take on the store's secret."""
    version, stored = await store.call(keys.DIRECTORY, "HMGET", keys.META, "format", "secret")
    if version is None:
        *_, (version, stored) = await asyncio.gather(
            store.call(keys.DIRECTORY, "HSETNX", keys.META, "secret", secret.value),
            store.call(keys.DIRECTORY, "HSETNX", keys.META, "format", STORE_FORMAT),
            store.call(keys.DIRECTORY, "HMGET", keys.META, "format", "secret"),
        )
    if not version.isdigit() or (stored is None and int(version) <= STORE_FORMAT):
        raise Refusal(Code.INTERNAL, f"The store's key {keys.META.decode()} is damaged. Restore a backup.")
    _refuse_newer(int(version))
    secret.value = stored


async def watch_format(store: Store) -> None:
    """Raise once a newer Salvo has changed the format, so that this one does not go on writing beside it."""
    while True:
        await asyncio.sleep(_WATCH_SECONDS)
        version = None
        with suppress(Refusal):
            version = await store.call(keys.DIRECTORY, "HGET", keys.META, "format")
        if version and version.isdigit():
            _refuse_newer(int(version))


def _refuse_newer(version: int) -> None:
    if version > STORE_FORMAT:
        message = f"The store is in format {version}; this Salvo reads up to {STORE_FORMAT}. Upgrade it."
        raise Refusal(Code.NEWER_FORMAT, message)
