"""Reading straight from the store, so that a check need not trust any replica."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from salvo.server.store import keys
from salvo.server.store.redis.connection import Store

_CONNECT_SECONDS = 60
_AT_ONCE = 100
_POLL_SECONDS = 0.1


async def stored_logs(url: str) -> AsyncIterator[tuple[str, list[bytes]]]:
    """The id and the stored events of every match that the store has."""
    async with _connected(url) as store:
        for partition, letter in enumerate(keys.ID_ALPHABET):
            found = await _scan(store, partition, keys.log(f"{letter}*"))
            for start in range(0, len(found), _AT_ONCE):
                some = found[start : start + _AT_ONCE]
                logs = await asyncio.gather(*(store.call(partition, "LRANGE", key, 0, -1) for key in some))
                for key, log in zip(some, logs, strict=True):
                    if log:  # It may have expired since the scan.
                        yield key.rpartition(b":")[2].decode(), log


async def until_filed(url: str) -> None:
    """Wait until no match is left in an outbox, from where its result could yet be reported again."""
    async with _connected(url) as store:
        for partition, outbox in enumerate(keys.OUTBOX):
            while await store.call(partition, "ZCARD", outbox):
                await asyncio.sleep(_POLL_SECONDS)


async def _scan(store: Store, partition: int, pattern: bytes) -> list[bytes]:
    cursor, found = b"0", set()
    while True:
        cursor, some = await store.call(partition, "SCAN", cursor, "MATCH", pattern, "COUNT", 10_000)
        found.update(some)
        if cursor == b"0":
            return sorted(found)


@asynccontextmanager
async def _connected(url: str) -> AsyncIterator[Store]:
    store = Store(url)
    holding = asyncio.create_task(store.keep_connected())
    try:
        await asyncio.wait_for(store.up.wait(), _CONNECT_SECONDS)
        yield store
    finally:
        holding.cancel()
        await asyncio.wait([holding])
