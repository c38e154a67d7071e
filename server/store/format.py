"""The store's format version, which covers every key, and the secret that all replicas share."""

import asyncio
import secrets

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.connection import Store

STORE_FORMAT = 1


async def open_format(store: Store) -> bytes:
    """Mark a new store, refuse a newer one, and return the secret from which ids and codes are made."""
    version, secret = await store.call(keys.DIRECTORY, "HMGET", keys.META, "format", "secret")
    if version is None:
        *_, (version, secret) = await asyncio.gather(
            store.call(keys.DIRECTORY, "HSETNX", keys.META, "secret", secrets.token_hex(32)),
            store.call(keys.DIRECTORY, "HSETNX", keys.META, "format", STORE_FORMAT),
            store.call(keys.DIRECTORY, "HMGET", keys.META, "format", "secret"),
        )
    if int(version) > STORE_FORMAT:
        raise Refusal(
            Code.NEWER_FORMAT,
            f"The store is in format {int(version)}; this Salvo reads up to {STORE_FORMAT}. Upgrade it.",
        )
    return bytes(secret)
