"""Reading whole logs straight from the store, so that a check need not trust any replica."""

import asyncio
from collections.abc import AsyncIterator, Sequence

from salvo.server.store import keys
from salvo.server.store.connection import Store

_CONNECT_SECONDS = 60
_AT_ONCE = 100


async def stored_logs(url: str, match_ids: Sequence[str]) -> AsyncIterator[tuple[str, list[bytes]]]:
    """Each match's id and stored events. A match that the store does not have has none."""
    store = Store(url)
    holding = asyncio.create_task(store.keep_connected())
    try:
        for start in range(0, len(match_ids), _AT_ONCE):
            some = match_ids[start : start + _AT_ONCE]
            await asyncio.wait_for(store.up.wait(), _CONNECT_SECONDS)
            logs = await asyncio.gather(
                *(store.call(keys.partition_of_match(one), "LRANGE", keys.log(one), 0, -1) for one in some)
            )
            for found in zip(some, logs, strict=True):
                yield found
    finally:
        holding.cancel()
        await asyncio.wait([holding])
