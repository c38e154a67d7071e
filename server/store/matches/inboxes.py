"""Lists of matches, for each player and for the public, and which client plays which match.

All of it follows from the logs and is written after them, by way of the
outbox. So every write here can be repeated, and a reader allows for entries
whose match has moved on.

Each level of `salvo-plays` has its own holders and attendants. A match is held at the level that it
needs, and a client attends at every level up to its own, so no script can give it a match beyond that.
"""

import asyncio
import re
from collections.abc import Awaitable, Collection, Sequence
from typing import Any

import structlog

from salvo._wire.game import PLAYS
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.matches import steps
from salvo.server.store.matches.steps import TIME_DIGITS, Listing, Step, inbox_of
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.link import Argument
from salvo.server.store.redis.scripts import script

_FILE = script(__name__, "file")
_SEATS_TAKEN = script(__name__, "seats_taken")
_ATTEND = script(__name__, "attend")
_LEAVE = script(__name__, "leave")
_ENTRY = re.compile(f"[0-9a-f]{{{TIME_DIGITS}}}[{keys.ID_ALPHABET}]+".encode())
_log = structlog.get_logger()


class Inboxes:
    def __init__(self, store: Store, keep_ms: int) -> None:
        self._store = store
        self._keep_ms = keep_ms

    async def file(self, first: Sequence[Step], last: Step | None = None) -> bool:
        """Take the `first` steps, and if none fails the `last` one, whose answer is returned."""
        answers = await self._take(first, [last] if last else [])
        for (partition, script_keys, _), old in zip(first, answers, strict=False):
            if old:
                await self._prune(partition, script_keys[-1], old)
        return bool(last and answers[-1])

    async def _take(self, first: Sequence[Step], then: list[Step]) -> list[Any]:
        if first and not self._store.topology.clustered:
            try:
                return list(await self._run(*first, *then))
            except Refusal as refusal:
                if refusal.code is not Code.INTERNAL:
                    raise
        # One by one, the steps can go to different shards, and a damaged key stops only its own.
        answers = await asyncio.gather(*map(self._run, first)) + [await self._run(step) for step in then]
        return [answer for (answer,) in answers]

    def _run(self, *together: Step) -> asyncio.Future[Any]:
        script_keys: list[bytes] = []
        arguments: list[Argument] = []
        for _, its_keys, its_arguments in together:
            script_keys += its_keys
            arguments += its_arguments
        return self._store.run(together[0][0], _FILE, script_keys, arguments)

    async def list_match(self, player: StoredPlayer | None, listing: Listing) -> None:
        """File a match in a player's lists, or with None in the public ones."""
        await self.file(steps.list_in([player], listing, self._keep_ms))

    async def page(
        self, player: StoredPlayer | None, *, ended: bool, size: int, after: str
    ) -> tuple[list[str], str]:
        """Match ids, newest first, and the entry that the next page comes after."""
        partition, lists, *_ = inbox_of(player)
        span = f"({after}" if after else "+", "-", "LIMIT", 0, size + 1
        while True:
            found = await self._store.call(partition, "ZREVRANGEBYLEX", lists[ended], *span)
            await self._prune(partition, lists[ended], found[:size])
            if all(map(_ENTRY.fullmatch, found[:size])):
                entries = [entry.decode() for entry in found[:size]]
                return [entry[TIME_DIGITS:] for entry in entries], entries[-1] if len(found) > size else ""

    async def _prune(self, partition: int, key: bytes, entries: list[bytes]) -> None:
        """Remove those of the entries that lead to no log, and to nothing in the archive."""

        async def has_log(entry: bytes) -> bool:
            if not _ENTRY.fullmatch(entry):
                _log.error("damaged entry removed from a list", key=key.decode(), entry=repr(entry[:64]))
                return False
            match_id = entry[TIME_DIGITS:].decode()
            homes = keys.log(match_id), keys.archived(match_id)
            return bool(await self._store.call(keys.partition_of_match(match_id), "EXISTS", *homes))

        kept = await asyncio.gather(*map(has_log, entries))
        if lost := [entry for entry, exists in zip(entries, kept, strict=True) if not exists]:
            await self._store.call(partition, "ZREM", key, *lost)

    async def take_back(self, player: StoredPlayer, match_id: str) -> None:
        """Have no client hold a match, whatever its rules were."""
        await self.file([steps.assign(player, match_id, "over", needs=it) for it in range(1, PLAYS + 1)])

    def seats_taken(self, player: StoredPlayer, besides: str) -> Awaitable[Sequence[int]]:
        """The live matches of the player's account, and how many of them are its open challenges."""
        inbox = inbox_of(player)
        return self._store.run(inbox.partition, _SEATS_TAKEN, inbox.seats_taken, (besides,))

    async def attend(
        self, player: StoredPlayer, client: str, plays: int, *, arriving: bool, gone: Collection[str] = ()
    ) -> tuple[list[str], list[str]]:
        """The matches that the client takes over; on arriving, also its own and those of others."""
        partition, _, attendance, _ = inbox_of(player)
        arguments: list[Argument] = [client, self._store.replica, keys.WAKES[partition], int(arriving), *gone]
        taken, elsewhere = await self._store.run(partition, _ATTEND, attendance[: 2 * plays], arguments)
        return [match_id.decode() for match_id in taken], [match_id.decode() for match_id in elsewhere]

    async def attending_replicas(self, player: StoredPlayer, needs: int) -> set[str]:
        inbox = inbox_of(player)
        replicas = await self._store.call(inbox.partition, "HVALS", inbox.attendants[needs - 1])
        return {each.decode() for each in replicas}

    async def has_matches(self, player: StoredPlayer) -> bool:
        """Whether the player has a live match or an open challenge."""
        inbox = inbox_of(player)
        return bool(await self._store.call(inbox.partition, "EXISTS", *inbox.holders))

    async def dismiss_all(self, player: StoredPlayer) -> bool:
        """Leave the player's matches to the next client that attends. False means that none was attending."""
        inbox = inbox_of(player)
        return bool(await self._store.call(inbox.partition, "DEL", *inbox.attendants))

    async def leave(self, player: StoredPlayer, client: str) -> None:
        partition, _, attendance, _ = inbox_of(player)
        arguments = (client, self._store.replica, keys.WAKES[partition], player.name)
        await self._store.run(partition, _LEAVE, attendance, arguments)
