"""The store's format version, which covers every key, and the secret that all replicas share."""

import asyncio
import hmac
import secrets

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.connection import Store

STORE_FORMAT = 1


class Secret:
    """The key from which match ids, invitation codes and first tokens are made."""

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
    if int(version) > STORE_FORMAT:
        raise Refusal(
            Code.NEWER_FORMAT,
            f"The store is in format {int(version)}; this Salvo reads up to {STORE_FORMAT}. Upgrade it.",
        )
    secret.value = stored
