"""Lists of matches, for each player and for the public, and which client plays which match.

All of it follows from the logs and is written after them, by way of the
outbox. So every write here can be repeated, and a reader allows for entries
whose match has moved on.

Each level of `salvo-plays` has its own holders and attendants. A match is held at the level that it
needs, and a client attends at every level up to its own, so no script can give it a match beyond that.
"""

import asyncio
import random
import re
from collections.abc import Collection
from itertools import chain
from typing import Literal, NamedTuple

import structlog

from salvo._wire.game import PLAYS
from salvo.server.store import keys
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.link import Argument
from salvo.server.store.redis.scripts import script

_LIST = script(__name__, "list_match")
_ASSIGN = script(__name__, "assign")
_SEATS_TAKEN = script(__name__, "seats_taken")
_ATTEND = script(__name__, "attend")
_LEAVE = script(__name__, "leave")
_TIME_DIGITS = 12
_ENTRY = re.compile(f"[0-9a-f]{{{_TIME_DIGITS}}}[{keys.ID_ALPHABET}]+".encode())
_OLD_ENTRIES_CHECKED = 8
_LEVELS = range(1, PLAYS + 1)
_log = structlog.get_logger()

Standing = Literal["asking", "offered", "playing", "over"]


class Listing(NamedTuple):
    """Where a match belongs. `ended` is when it ended, and None if it is live or was never played."""

    match_id: str
    created: int
    over: bool
    ended: int | None
    archived_ms: int = 0  # How long the archive keeps it.


class _AttendanceKeys(NamedTuple):
    holders: bytes
    attendants: bytes


class Inboxes:
    def __init__(self, store: Store, keep_ms: int) -> None:
        self._store = store
        self._keep_ms = keep_ms

    async def list_match(self, player: StoredPlayer | None, listing: Listing) -> None:
        """File a match in a player's lists, or with None in the public ones."""
        match_id, created, over, ended, archived_ms = listing
        arguments: list[Argument] = [_entry(created, match_id)]
        if ended is not None:
            arguments += (_entry(ended, match_id), _entry(max(0, ended - self._keep_ms), ""))
            arguments.append(max(self._keep_ms, archived_ms))
            # The sample is random, since the oldest entries may be those that are kept the longest.
            arguments += (_OLD_ENTRIES_CHECKED, random.random())
        elif over:
            arguments.append("")
        partition, lists = _lists(player)
        if old := await self._store.run(partition, _LIST, lists, arguments):
            await self._prune(partition, lists[True], old)

    async def page(
        self, player: StoredPlayer | None, *, ended: bool, size: int, after: str
    ) -> tuple[list[str], str]:
        """Match ids, newest first, and the entry that the next page comes after."""
        partition, lists = _lists(player)
        span = f"({after}" if after else "+", "-", "LIMIT", 0, size + 1
        while True:
            found = await self._store.call(partition, "ZREVRANGEBYLEX", lists[ended], *span)
            await self._prune(partition, lists[ended], found[:size])
            if all(map(_ENTRY.fullmatch, found[:size])):
                entries = [entry.decode() for entry in found[:size]]
                return [entry[_TIME_DIGITS:] for entry in entries], entries[-1] if len(found) > size else ""

    async def _prune(self, partition: int, key: bytes, entries: list[bytes]) -> None:
        """Remove those of the entries that lead to no log, and to nothing in the archive."""

        async def has_log(entry: bytes) -> bool:
            if not _ENTRY.fullmatch(entry):
                _log.error("damaged entry removed from a list", key=key.decode(), entry=repr(entry[:64]))
                return False
            match_id = entry[_TIME_DIGITS:].decode()
            homes = keys.log(match_id), keys.archived(match_id)
            return bool(await self._store.call(keys.partition_of_match(match_id), "EXISTS", *homes))

        kept = await asyncio.gather(*map(has_log, entries))
        if lost := [entry for entry, exists in zip(entries, kept, strict=True) if not exists]:
            await self._store.call(partition, "ZREM", key, *lost)

    async def assign(
        self, player: StoredPlayer, match_id: str, state: Standing, asker: str = "", needs: int = 1
    ) -> None:
        partition = keys.partition_of_account(player.account)
        script_keys = (*_attendance(player, needs), *keys.seats_taken(player.account))
        arguments = (match_id, state, player.name, keys.WAKES[partition], asker)
        await self._store.run(partition, _ASSIGN, script_keys, arguments)

    async def take_back(self, player: StoredPlayer, match_id: str) -> None:
        """Have no client hold a match, whatever its rules were."""
        await asyncio.gather(*(self.assign(player, match_id, "over", needs=level) for level in _LEVELS))

    async def seats_taken(self, account: str, besides: str) -> tuple[int, int]:
        """An account's live matches, and how many of them are its open challenges."""
        partition = keys.partition_of_account(account)
        seats, challenges = await self._store.run(
            partition, _SEATS_TAKEN, keys.seats_taken(account), (besides,)
        )
        return seats, challenges

    async def attend(
        self, player: StoredPlayer, client: str, plays: int, *, arriving: bool, gone: Collection[str] = ()
    ) -> tuple[list[str], list[str]]:
        """The matches that the client takes over; on arriving, also its own and those of others."""
        partition = keys.partition_of_account(player.account)
        arguments: list[Argument] = [client, self._store.replica, keys.WAKES[partition], int(arriving), *gone]
        levels = (_attendance(player, level) for level in _LEVELS[:plays])
        found = await asyncio.gather(*(self._store.run(partition, _ATTEND, it, arguments) for it in levels))
        taken, elsewhere = (chain(*lists) for lists in zip(*found, strict=True))
        return [match_id.decode() for match_id in taken], [match_id.decode() for match_id in elsewhere]

    async def attending_replicas(self, player: StoredPlayer, needs: int) -> set[str]:
        partition = keys.partition_of_account(player.account)
        replicas = await self._store.call(partition, "HVALS", _attendance(player, needs).attendants)
        return {each.decode() for each in replicas}

    async def has_matches(self, player: StoredPlayer) -> bool:
        """Whether the player has a live match or an open challenge."""
        partition = keys.partition_of_account(player.account)
        holders = (_attendance(player, level).holders for level in _LEVELS)
        return bool(await self._store.call(partition, "EXISTS", *holders))

    async def dismiss_all(self, player: StoredPlayer) -> bool:
        """Leave the player's matches to the next client that attends. False means that none was attending."""
        partition = keys.partition_of_account(player.account)
        attendants = (_attendance(player, level).attendants for level in _LEVELS)
        return bool(await self._store.call(partition, "DEL", *attendants))

    async def leave(self, player: StoredPlayer, client: str) -> None:
        partition = keys.partition_of_account(player.account)
        arguments = (client, self._store.replica, keys.WAKES[partition], player.name)
        levels = (_attendance(player, level) for level in _LEVELS)
        await asyncio.gather(*(self._store.run(partition, _LEAVE, it, arguments) for it in levels))


def _entry(time: int, match_id: str) -> str:
    return f"{time:0{_TIME_DIGITS}x}{match_id}"


def _lists(player: StoredPlayer | None) -> tuple[int, list[bytes]]:
    if player is None:
        return keys.DIRECTORY, [keys.PUBLIC_LIVE, keys.PUBLIC_ENDED]
    lists = [keys.inbox(player.account, player.name, part) for part in ("live", "ended")]
    return keys.partition_of_account(player.account), lists


def _attendance(player: StoredPlayer, level: int) -> _AttendanceKeys:
    parts = (part if level == 1 else f"{part}{level}" for part in _AttendanceKeys._fields)
    return _AttendanceKeys(*(keys.inbox(player.account, player.name, part) for part in parts))
