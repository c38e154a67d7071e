"""The archive's records, which are opaque bytes here. Each lies beside its match's log, and outlives it."""

from collections.abc import AsyncIterator

from salvo.server.store import keys
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.link import Argument
from salvo.server.store.redis.overdraft import write_even_if_full

_CAUGHT_UP = "archive_catch_up"  # A field of `meta`: when the latest catch-up began.


class Archive:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def put(self, match_id: str, record: bytes, until: int | None, *, even_if_full: bool) -> None:
        """Keep a record until a time, or with None for good."""
        partition, key = keys.partition_of_match(match_id), keys.archived(match_id)
        arguments: list[Argument] = [record] if until is None else [record, "PXAT", until]
        if even_if_full:
            await write_even_if_full(self._store, partition, "SET", key, *arguments)
        else:
            await self._store.call(partition, "SET", key, *arguments)

    async def get(self, match_id: str) -> bytes | None:
        partition = keys.partition_of_match(match_id)
        record: bytes | None = await self._store.call(partition, "GET", keys.archived(match_id))
        return record

    async def walk(self, *, records: bool) -> AsyncIterator[list[str]]:
        """The ids of all records, or else of all logs, a few at a time."""
        pattern = keys.ANY_ARCHIVED if records else keys.ANY_LOG
        for partition in self._store.one_partition_per_primary():
            cursor = None
            while cursor != b"0":
                cursor, found = await self._store.call(
                    partition, "SCAN", cursor or 0, "MATCH", pattern, "COUNT", 200
                )
                ids = (key.rpartition(b":")[2].decode(errors="replace") for key in found)
                yield list(filter(keys.MATCH_ID.fullmatch, ids))

    async def catch_up_began(self) -> int:
        began = await self._store.call(keys.DIRECTORY, "HGET", keys.META, _CAUGHT_UP)
        return int(began) if began and began.isdigit() else 0

    async def note_catch_up(self, now: int) -> None:
        await self._store.call(keys.DIRECTORY, "HSET", keys.META, _CAUGHT_UP, now)
