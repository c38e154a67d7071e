"""Match logs, their deadlines and the outbox. Events are opaque bytes here."""

import asyncio
import struct
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from salvo.server.engine.value import Value
from salvo.server.store import keys
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.link import Argument
from salvo.server.store.redis.scripts import script

_COMMIT = script(__name__, "commit")
_CLAIM_DUE = script(__name__, "claim_due")

LEASE_MS = 1000
"""How long one replica has for a due deadline or a filing before another may take it."""
_STALE_MS = 1000
"""An event starts the next clock at its own time, so one that reaches the store later is decided again."""
_MOST_CLAIMED = 64
_OPENING_EVENTS = 2
_ID = f"[{keys.ID_ALPHABET}]" * keys.ID_LENGTH
_DEADLINE, _UNFILED = f"^{_ID}$", f"^{_ID}:%d%d?%d?%d?%d?$"  # Lua patterns.

KEEP_DEADLINE = -1
NO_DEADLINE = 0
WAKE_ME = 1
FILE = 2
KNOWN_OVER = 4
ARCHIVED = -1


class Append(Value, frozen=True):
    """New events for a log that holds `known` events and ends in `last`. With none, it is only a check."""

    partition: int
    key: bytes
    match_id: str
    known: int
    last: bytes
    deadline: int
    flags: int
    events: list[bytes]


# An argument costs about as much to send as a whole append's numbers cost to pack into one.
_HEAD = struct.Struct(f">HdBB{keys.ID_LENGTH}s")


def appends_in(wake: bytes) -> Iterator[tuple[str, int, bytes, list[bytes]]]:
    """The match id, deadline, previous event and new events of each append that a wake carries."""
    at, head_size = 0, _HEAD.size
    while at < len(wake):
        _, deadline, _, fresh, match_id = _HEAD.unpack_from(wake, at)
        at += head_size
        events: list[bytes] = []
        for _ in range(1 + fresh):  # The previous event comes first.
            start = at + 2
            at = start + (wake[at] << 8 | wake[at + 1])
            events.append(wake[start:at])
        yield match_id.decode(), int(deadline), events.pop(0), events


class Conflict(NamedTuple):
    """The log is the first `keep` events that the replica knows, and then `tail`.

    If `keep` is ARCHIVED, the log has expired, and `tail` holds its record.
    """

    keep: int
    tail: list[bytes]


class Logs:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._ahead: dict[int, int] = {}  # The least by which a partition's clock is ahead of the service's.

    async def commit(self, appends: Iterable[Append], now: int) -> dict[str, Conflict]:
        """Make each append whose log is as it expects, and return the conflicts of the others.

        An append that reaches the store too long after `now` is a conflict with nothing new in it.
        """
        by_partition: dict[int, list[Append]] = {}
        for append in appends:
            by_partition.setdefault(append.partition, []).append(append)
        calls, groups, began = [], self._store.groups(by_partition), time.monotonic()
        pack = _HEAD.pack
        for group in groups:
            script_keys: list[bytes] = []
            latest = now + _STALE_MS + self._ahead.get(group[0], 0)
            arguments: list[Argument] = [self._store.replica, now + LEASE_MS, latest, keys.WAKES[group[0]]]
            for partition in group:
                script_keys += (keys.DEADLINES[partition], keys.FOLLOWERS[partition], keys.OUTBOX[partition])
                arguments.append(len(by_partition[partition]))
                for it in by_partition[partition]:
                    script_keys.append(it.key)
                    head = pack(it.known, it.deadline, it.flags, len(it.events), it.match_id.encode())
                    arguments += head, it.last
                    arguments += it.events
            calls.append(self._store.run(group[0], _COMMIT, script_keys, arguments))
        answers = [await calls[0]] if len(calls) == 1 else await asyncio.gather(*calls)
        conflicts: dict[str, Conflict] = {}
        for group, answer in zip(groups, answers, strict=True):
            if isinstance(answer, int):
                # A shard whose clock is merely ahead must not refuse every commit.
                ahead = max(0, answer - now - int((time.monotonic() - began) * 1000))
                for partition in group:
                    self._ahead[partition] = ahead
                    conflicts |= {it.match_id: Conflict(it.known, []) for it in by_partition[partition]}
            else:
                conflicts |= {found.decode(): Conflict(keep, tail) for found, keep, tail in answer}
        return conflicts

    async def ends(self, match_id: str) -> list[bytes]:
        """The events that open a log and its latest one, which say how the match stands."""
        partition, key = keys.partition_of_match(match_id), keys.log(match_id)
        opening, latest = await asyncio.gather(
            self._store.call(partition, "LRANGE", key, 0, _OPENING_EVENTS - 1),
            self._store.call(partition, "LRANGE", key, -1, -1),
        )
        return [*opening, *(event for event in latest if event not in opening)] if opening else []

    async def whole(self, match_id: str) -> list[bytes]:
        partition = keys.partition_of_match(match_id)
        return list(await self._store.call(partition, "LRANGE", keys.log(match_id), 0, -1))

    async def claim_deadlines(self, due_by: int, now: int) -> list[str]:
        """Matches whose clock may have run out."""
        return await self._claim(keys.DEADLINES, _DEADLINE, due_by, now)

    async def claim_unfiled(self, now: int) -> list[tuple[str, int]]:
        """Matches, with their event counts then, that the replica that changed them failed to file."""
        members = (member.partition(":") for member in await self._claim(keys.OUTBOX, _UNFILED, now, now))
        return [(match_id, int(count)) for match_id, _, count in members]

    async def _claim(self, sets: list[bytes], pattern: str, due_by: int, now: int) -> list[str]:
        arguments = (due_by, now + LEASE_MS, _MOST_CLAIMED, pattern)
        answers = await asyncio.gather(
            *(
                self._store.run(group[0], _CLAIM_DUE, [sets[partition] for partition in group], arguments)
                for group in self._store.groups(range(keys.PARTITIONS))
            )
        )
        return [member.decode() for answer in answers for member in answer]
