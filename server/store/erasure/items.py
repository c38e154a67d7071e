"""Reading and changing keys of any type, a few items at a time, so that no commit waits long."""

import secrets
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.link import Argument
from salvo.server.store.redis.overdraft import write_even_if_full
from salvo.server.store.redis.scripts import named_script, script

_REPLACE = named_script(__name__, "replace_item")
_MOVE = script(__name__, "move_key")
_CHUNK = 200
_SCANS = {"hash": "HSCAN", "set": "SSCAN", "zset": "ZSCAN"}


class Item(NamedTuple):
    """The field of a list is an index, and that of a set the member. A sorted set's value is the score."""

    field: bytes
    value: bytes


class Items:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def all_keys(self) -> AsyncIterator[list[bytes]]:
        for partition in self._store.one_partition_per_primary():
            cursor = None
            while cursor != b"0":
                cursor, found = await self._store.call(
                    partition, "SCAN", cursor or 0, "MATCH", keys.ANY, "COUNT", _CHUNK
                )
                yield [key for key in found if keys.split(key)[1]]

    async def kind(self, key: bytes) -> str:
        return str((await self._store.call(_partition(key), "TYPE", key)).decode())

    async def opening(self, key: bytes) -> list[bytes]:
        """A log's first two events."""
        return list(await self._unless_damaged(key, "LRANGE", 0, 1) or ())

    async def record(self, key: bytes) -> bytes:
        return await self._unless_damaged(key, "GET") or b""

    async def _unless_damaged(self, key: bytes, command: str, *rest: Argument) -> Any:
        try:
            return await self._store.call(_partition(key), command, key, *rest)
        except Refusal as refusal:
            if refusal.code is not Code.INTERNAL:
                raise
            return None

    async def of(self, key: bytes, kind: str) -> AsyncIterator[Item]:
        call, partition = self._store.call, _partition(key)
        if kind == "string":
            yield Item(b"", await call(partition, "GET", key) or b"")
        elif kind == "list":
            start = 0
            while found := await call(partition, "LRANGE", key, start, start + _CHUNK - 1):
                for index, value in enumerate(found, start):
                    yield Item(b"%d" % index, value)
                start += _CHUNK
        elif kind in _SCANS:
            cursor = None
            while cursor != b"0":
                cursor, found = await call(partition, _SCANS[kind], key, cursor or 0, "COUNT", _CHUNK)
                for index in range(0, len(found), 1 if kind == "set" else 2):
                    yield Item(found[index], b"" if kind == "set" else found[index + 1])

    async def replace(self, key: bytes, kind: str, old: Item, new: Item | None, revise: bool = False) -> None:
        """Nothing happens if the item has changed since it was read. None removes it."""
        field, value = new or (b"", b"")
        arguments: dict[str, Argument] = {"kind": kind, **old._asdict(), "new_field": field}
        arguments |= {"new_value": value, "revision": secrets.token_hex(8) if revise else ""}
        await self._store.run_named(_partition(key), _REPLACE, {"key": key}, arguments)

    async def delete(self, key: bytes) -> None:
        await self._store.call(_partition(key), "UNLINK", key)

    async def move(self, key: bytes, to: bytes) -> None:
        """Only a sorted set can move to another partition."""
        source, target = _partition(key), _partition(to)
        if source == target:
            await self._store.run(source, _MOVE, (key, to), ())
            return
        async for member, score in self.of(key, "zset"):
            await write_even_if_full(self._store, target, "ZADD", to, score, member)
        if (expires := await self._store.call(source, "PEXPIRETIME", key)) > 0:
            await self._store.call(target, "PEXPIREAT", to, expires)
        await self.delete(key)

    async def is_unfiled(self, match_id: str) -> bool:
        partition = keys.partition_of_match(match_id)
        entry = f"{match_id}:{await self._store.call(partition, 'LLEN', keys.log(match_id))}"
        return await self._store.call(partition, "ZSCORE", keys.OUTBOX[partition], entry) is not None

    async def have_replicas_forget(self) -> None:
        """Every replica drops what it remembers of players, tokens, matches and tables at its next beat."""
        await write_even_if_full(self._store, keys.DIRECTORY, "HINCRBY", keys.META, "revocations", 1)


def _partition(key: bytes) -> int:
    return keys.split(key)[0]
