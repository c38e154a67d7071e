"""Lists of matches, for each player and for the public, and which client plays which match.

All of it follows from the logs and is written after them, by way of the
outbox. So every write here can be repeated, and a reader allows for entries
whose match has moved on.
"""

import asyncio
from collections.abc import Collection
from typing import Any, Literal, NamedTuple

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

Standing = Literal["asking", "offered", "playing", "over"]


class Listing(NamedTuple):
    """Where a match belongs. `ended` is when it ended, and None if it is live or was never played."""

    match_id: str
    created: int
    over: bool
    ended: int | None


class Inboxes:
    def __init__(self, store: Store, keep_ms: int) -> None:
        self._store = store
        self._keep_ms = keep_ms

    def list_match(self, player: StoredPlayer | None, listing: Listing) -> asyncio.Future[Any]:
        """File a match in a player's lists, or with None in the public ones."""
        match_id, created, over, ended = listing
        arguments: list[Argument] = [_entry(created, match_id)]
        if ended is not None:
            arguments += (_entry(ended, match_id), _entry(max(0, ended - self._keep_ms), ""), self._keep_ms)
        elif over:
            arguments.append("")
        partition, lists = _lists(player)
        return self._store.run(partition, _LIST, lists, arguments)

    async def page(
        self, player: StoredPlayer | None, *, ended: bool, size: int, after: str
    ) -> tuple[list[str], str]:
        """Match ids, newest first, and the entry that the next page comes after."""
        partition, lists = _lists(player)
        start = f"({after}" if after else "+"
        found = await self._store.call(
            partition, "ZREVRANGEBYLEX", lists[ended], start, "-", "LIMIT", 0, size + 1
        )
        entries = [entry.decode() for entry in found[:size]]
        ids = [entry[_TIME_DIGITS:] for entry in entries]
        logs = [self._store.call(keys.partition_of_match(each), "EXISTS", keys.log(each)) for each in ids]
        kept = await asyncio.gather(*logs)
        if lost := [entry for entry, exists in zip(entries, kept, strict=True) if not exists]:
            await self._store.call(partition, "ZREM", lists[ended], *lost)
        return ids, entries[-1] if len(found) > size else ""

    def assign(
        self, player: StoredPlayer, match_id: str, state: Standing, asker: str = ""
    ) -> asyncio.Future[Any]:
        partition = keys.partition_of_account(player.account)
        script_keys = (*_attendance(player), *keys.seats_taken(player.account))
        arguments = (match_id, state, player.name, keys.WAKES[partition], asker)
        return self._store.run(partition, _ASSIGN, script_keys, arguments)

    async def seats_taken(self, account: str, besides: str) -> tuple[int, int]:
        """An account's live matches, and how many of them are its open challenges."""
        partition = keys.partition_of_account(account)
        seats, challenges = await self._store.run(
            partition, _SEATS_TAKEN, keys.seats_taken(account), (besides,)
        )
        return seats, challenges

    async def attend(
        self, player: StoredPlayer, client: str, *, arriving: bool, gone: Collection[str] = ()
    ) -> tuple[list[str], list[str]]:
        """The matches that the client takes over; on arriving, also its own and those of others."""
        partition = keys.partition_of_account(player.account)
        arguments: list[Argument] = [client, self._store.replica, keys.WAKES[partition], int(arriving), *gone]
        taken, elsewhere = await self._store.run(partition, _ATTEND, _attendance(player), arguments)
        return [match_id.decode() for match_id in taken], [match_id.decode() for match_id in elsewhere]

    async def attending_replicas(self, player: StoredPlayer) -> set[str]:
        partition = keys.partition_of_account(player.account)
        return {each.decode() for each in await self._store.call(partition, "HVALS", _attendance(player)[1])}

    async def leave(self, player: StoredPlayer, client: str) -> None:
        partition = keys.partition_of_account(player.account)
        arguments = (client, self._store.replica, keys.WAKES[partition], player.name)
        await self._store.run(partition, _LEAVE, _attendance(player), arguments)


def _entry(time: int, match_id: str) -> str:
    return f"{time:0{_TIME_DIGITS}x}{match_id}"


def _lists(player: StoredPlayer | None) -> tuple[int, list[bytes]]:
    if player is None:
        return keys.DIRECTORY, [keys.PUBLIC_LIVE, keys.PUBLIC_ENDED]
    lists = [keys.inbox(player.account, player.name, part) for part in ("live", "ended")]
    return keys.partition_of_account(player.account), lists


def _attendance(player: StoredPlayer) -> list[bytes]:
    return [keys.inbox(player.account, player.name, part) for part in ("holders", "attendants")]
