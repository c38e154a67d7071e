"""The list of what is set aside, and the steps that mend it. Damaged content is moved, never deleted."""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.matches.logs import Logs
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.link import Argument
from salvo.server.store.redis.scripts import script

_SET_ASIDE = script(__name__, "set_aside")
_TAKE_BACK = script(__name__, "take_back")
_MOVE_DAMAGED = script(__name__, "move_damaged")
_REPLACE_LOG = script(__name__, "replace_log")
_TAKE_UP = script(__name__, "take_up")

_MOST_LISTED = 10_000
_KEEP_DAMAGED_MS = 30 * 24 * 3_600_000

# The keys that many matches share, and that can be made again from the logs.
_TYPES = [
    {keys.DEADLINES[partition]: "zset", keys.OUTBOX[partition]: "zset", keys.FOLLOWERS[partition]: "hash"}
    for partition in range(keys.PARTITIONS)
]
_TYPES[keys.DIRECTORY] |= dict.fromkeys((keys.BEATS, keys.DUTIES, keys.ASIDE), "hash")
_TYPES[keys.DIRECTORY] |= dict.fromkeys((keys.PUBLIC_LIVE, keys.PUBLIC_ENDED), "zset")
PARTITION_OF_KEY = {key.decode(): partition for partition, types in enumerate(_TYPES) for key in types}

Kind = Literal["match", "filing", "key"]


class Casualty(NamedTuple):
    """Something that is set aside. `name` is a match's id, or a key."""

    name: str
    kind: Kind
    cause: str
    time_ms: int


_CASUALTY = TypeAdapter(Casualty)


class Damage:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def changes(self) -> bytes | None:
        """A value that changes whenever the list does."""
        count: bytes | None = await self._store.call(keys.DIRECTORY, "HGET", keys.META, "aside")
        return count

    async def listed(self) -> list[Casualty]:
        """Oldest first."""
        found = []
        for text in await self._store.call(keys.DIRECTORY, "HVALS", keys.ASIDE):
            with suppress(
                ValidationError
            ):  # If what it named is still damaged, the next use finds that again.
                found.append(_CASUALTY.validate_json(text))
        return sorted(found, key=lambda it: (it.time_ms, it.name))

    async def add(self, casualty: Casualty) -> None:
        arguments = casualty.name, json.dumps(casualty._asdict()), _MOST_LISTED
        await self._store.run(keys.DIRECTORY, _SET_ASIDE, (keys.ASIDE, keys.META), arguments)

    async def remove(self, name: str, credit: tuple[int, int] | None = None) -> None:
        outage = [json.dumps([name, "match", *credit])] if credit else []
        await self._store.run(keys.DIRECTORY, _TAKE_BACK, (keys.ASIDE, keys.META), (name, *outage))

    async def move_damaged_keys(self) -> list[str]:
        calls = []
        for group in self._store.groups(range(keys.PARTITIONS)):
            types = {key: kind for partition in group for key, kind in _TYPES[partition].items()}
            arguments: list[Argument] = [_KEEP_DAMAGED_MS, *types.values()]
            script_keys = [each for key in types for each in (key, keys.damaged(key))]
            calls.append(self._store.run(group[0], _MOVE_DAMAGED, script_keys, arguments))
        return [key.decode() for moved in await asyncio.gather(*calls) for key in moved]

    async def whole_log(self, match_id: str) -> list[bytes] | None:
        """None if the key is not a list."""
        try:
            return await Logs(self._store).whole(match_id)
        except Refusal as refusal:
            if refusal.code is not Code.INTERNAL:
                raise
            return None

    async def replace_log(self, match_id: str, events: Sequence[bytes]) -> None:
        partition, log = keys.partition_of_match(match_id), keys.log(match_id)
        shared = (each[partition] for each in (keys.DEADLINES, keys.FOLLOWERS, keys.OUTBOX))
        arguments: list[Argument] = [_KEEP_DAMAGED_MS, match_id, keys.WAKES[partition], *events]
        record = keys.archived(match_id)
        script_keys = log, keys.damaged(log), *shared, record, keys.damaged(record)
        await self._store.run(partition, _REPLACE_LOG, script_keys, arguments)

    async def take_up(self, match_id: str, when: int, *, unless_filed: bool = False) -> None:
        partition = keys.partition_of_match(match_id)
        script_keys = keys.log(match_id), keys.DEADLINES[partition], keys.OUTBOX[partition]
        await self._store.run(partition, _TAKE_UP, script_keys, (match_id, when, int(unless_filed)))

    async def put_off(self, match_id: str, count: int | None, until: int) -> None:
        partition = keys.partition_of_match(match_id)
        sets, member = (keys.DEADLINES, match_id) if count is None else (keys.OUTBOX, f"{match_id}:{count}")
        await self._store.call(partition, "ZADD", sets[partition], "XX", until, member)

    async def matches_in(self, partition: int) -> AsyncIterator[list[str]]:
        """The ids of a partition's logs, a few at a time. This walks its whole shard."""
        cursor, start = b"0", keys.logs_of(partition)
        while True:
            cursor, found = await self._store.call(
                partition, "SCAN", cursor, "MATCH", start + b"*", "COUNT", 2000
            )
            ids = (key.removeprefix(start).decode(errors="replace") for key in found)
            yield list(filter(keys.MATCH_ID.fullmatch, ids))
            if cursor == b"0":
                return
