"""The steps of a filing, as `lua/file.lua` takes them. Each lies in one partition, and can be repeated."""

import random
from functools import lru_cache
from typing import Literal, NamedTuple

from salvo._wire.game import PLAYS
from salvo.server.store import keys
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.redis.link import Argument

TIME_DIGITS = 12
_OLD_ENTRIES_CHECKED = 8

Standing = Literal["asking", "offered", "playing", "over"]
Step = tuple[int, tuple[bytes, ...], tuple[Argument, ...]]
"""Its partition, its keys, and its name and arguments."""


class Listing(NamedTuple):
    """Where a match belongs. `ended` is when it ended, and None if it is live or was never played."""

    match_id: str
    created: int
    over: bool
    ended: int | None
    archived_ms: int = 0  # How long the archive keeps it.


class Inbox(NamedTuple):
    """The keys of a player, or of the public, which has only lists."""

    partition: int
    lists: tuple[bytes, ...]  # The live matches, and the ended ones.
    attendance: tuple[bytes, ...] = ()  # For each level of `salvo-plays`: its holders, and its attendants.
    seats_taken: tuple[bytes, ...] = ()

    @property
    def holders(self) -> tuple[bytes, ...]:
        return self.attendance[::2]

    @property
    def attendants(self) -> tuple[bytes, ...]:
        return self.attendance[1::2]


_PUBLIC = Inbox(keys.DIRECTORY, (keys.PUBLIC_LIVE, keys.PUBLIC_ENDED))
_LEVEL_MARKS = ["", *range(2, PLAYS + 1)]
_PARTS = [
    b"live",
    b"ended",
    *(f"{it}{mark}".encode() for mark in _LEVEL_MARKS for it in ("holders", "attendants")),
]


@lru_cache(maxsize=4096)
def inbox_of(player: StoredPlayer | None) -> Inbox:
    if player is None:
        return _PUBLIC
    account, start = player.account, keys.inbox(player.account, player.name, "")
    parts = tuple([start + part for part in _PARTS])
    return Inbox(keys.partition_of_account(account), parts[:2], parts[2:], (*keys.seats_taken(account),))


def list_in(players: list[StoredPlayer | None], listing: Listing, keep_ms: int) -> list[Step]:
    """File a match in these players' lists, and for None in the public ones."""
    match_id, created, over, ended, archived_ms = listing
    arguments: tuple[Argument, ...]
    if ended is None:
        lists, arguments = 1, (b"unlist" if over else b"list_live", _entry(created, match_id))
    else:
        entries = _entry(created, match_id), _entry(ended, match_id), _entry(max(0, ended - keep_ms), "")
        # The sample is random, since the oldest entries may be those that are kept the longest.
        sample = _OLD_ENTRIES_CHECKED, random.random()
        lists, arguments = 2, (b"list_ended", *entries, max(keep_ms, archived_ms), *sample)
    return [(inbox.partition, inbox.lists[:lists], arguments) for inbox in map(inbox_of, players)]


def assign(player: StoredPlayer, match_id: str, standing: Standing, asker: str = "", needs: int = 1) -> Step:
    partition, _, attendance, seats_taken = inbox_of(player)
    arguments = b"assign", match_id, standing, player.name, keys.WAKES[partition], asker
    return partition, attendance[2 * needs - 2 : 2 * needs] + seats_taken, arguments


def strike(match_id: str, count: int) -> Step:
    """Take out of the outbox the filing that was due at `count` events."""
    partition = keys.partition_of_match(match_id)
    return partition, (keys.OUTBOX[partition],), (b"strike", f"{match_id}:{count}")


def strike_if_live(match_id: str, count: int) -> Step:
    """Its answer is true if it did nothing, because the match may have ended."""
    partition = keys.partition_of_match(match_id)
    script_keys = keys.OUTBOX[partition], keys.DEADLINES[partition]
    return partition, script_keys, (b"strike_if_live", f"{match_id}:{count}", match_id)


def retire(match_id: str, count: int, keep_ms: int) -> Step:
    """Strike a match that is over, and have its log expire."""
    partition = keys.partition_of_match(match_id)
    script_keys = keys.OUTBOX[partition], keys.log(match_id), keys.visits(match_id)
    return partition, script_keys, (b"retire", f"{match_id}:{count}", keep_ms)


def _entry(time: int, match_id: str) -> str:
    return f"{time:0{TIME_DIGITS}x}{match_id}"
