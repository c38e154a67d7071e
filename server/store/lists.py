"""Paging the directory's lists. They only grow, so a position in one never moves."""

from salvo.server.store import keys
from salvo.server.store.redis.connection import Store


async def newest_first(store: Store, key: bytes, size: int, end: int | None) -> tuple[list[str], int]:
    """Up to `size` items before position `end`, or the latest ones, and the next page's `end`, or 0."""
    if end is None:
        end = await store.call(keys.DIRECTORY, "LLEN", key)
    start = max(0, end - size)
    items = await store.call(keys.DIRECTORY, "LRANGE", key, start, end - 1) if end else []
    return [item.decode(errors="replace") for item in reversed(items)], start
