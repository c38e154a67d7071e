"""A season's counts, the table that was last fitted to them, and the players' histories.

Every change to the counts is numbered, and a table says how many it reflects.
An entry is one version of a player.
"""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from salvo.server.store import keys
from salvo.server.store.competitions.ladders import SeasonId, packed, unpacked
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.scripts import script

MOST_POINTS = 200
_CHUNK = 2000
_PUBLISH = script(__name__, "ladder_publish")
_HISTORY = script(__name__, "ladder_history")


class _Keys(NamedTuple):
    tally: bytes  # hash: changes, fitted (the changes that the table reflects), table
    entries: bytes  # hash: "player version" -> the entry's number, from 0
    roster: bytes  # hash: number -> "player version owner time", the time of its latest game
    counts: bytes  # hash: "winner's number loser's number" -> games


def counted_in(season: SeasonId) -> _Keys:
    return _Keys(*map(season.key, _Keys._fields))


class RatedVersion(NamedTuple):
    name: str
    version: str
    owner: str
    latest_ms: int


class RatingRow(NamedTuple):
    """An entry's rating. `noted` is how many games it had at its latest point of history."""

    name: str
    version: str
    rating: float
    low: float
    high: float
    games: int
    wins: int
    current: bool
    noted: int = 0


class StandingsTable(NamedTuple):
    """The entries that have games, best first."""

    changes: int = 0
    time_ms: int = 0
    rows: Sequence[RatingRow] = ()


class SeasonProgress(NamedTuple):
    changes: int
    fitted: int
    entries: int


class StandingsTables:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def tally(self, season: SeasonId) -> SeasonProgress:
        where = counted_in(season)
        (changes, fitted), entries = await asyncio.gather(
            self._store.call(keys.DIRECTORY, "HMGET", where.tally, "changes", "fitted"),
            self._store.call(keys.DIRECTORY, "HLEN", where.entries),
        )
        return SeasonProgress(int(changes or 0), int(fitted or 0), entries)

    async def counts(self, season: SeasonId) -> tuple[list[RatedVersion], list[bytes]]:
        """The entries by number, and chunks of text: "winner loser games ...", in which a pair may recur."""
        where, chunks, cursor = counted_in(season), list[bytes](), b"0"
        while not chunks or cursor != b"0":
            cursor, some = await self._store.call(
                keys.DIRECTORY, "HSCAN", where.counts, cursor, "COUNT", _CHUNK
            )
            chunks.append(b" ".join(some))
        # Read second, the roster has every entry that the counts name.
        found = await self._store.call(keys.DIRECTORY, "HGETALL", where.roster)
        lines = sorted(zip(map(int, found[::2]), found[1::2], strict=True))
        words = (line.decode().split(" ") for _, line in lines)
        return [RatedVersion(name, version, owner, int(time)) for name, version, owner, time in words], chunks

    async def table(self, season: SeasonId) -> StandingsTable:
        stored = await self._store.call(keys.DIRECTORY, "HGET", counted_in(season).tally, "table")
        if stored is None:
            return StandingsTable()
        changes, time_ms, rows = unpacked(stored)
        return StandingsTable(changes, time_ms, [RatingRow(*row) for row in rows])

    async def publish(self, season: SeasonId, table: StandingsTable, points: Sequence[RatingRow]) -> None:
        """Store a table and add `points` to their players' histories, unless a later table is there."""
        arguments = table.changes, packed(*table)
        if await self._store.run(keys.DIRECTORY, _PUBLISH, (counted_in(season).tally,), arguments):
            added = [
                ((_history(season, row.name),), (packed(table.time_ms, row), MOST_POINTS)) for row in points
            ]
            await asyncio.gather(*(self._store.run(keys.DIRECTORY, _HISTORY, *each) for each in added))

    async def history(self, season: SeasonId, player: str) -> list[tuple[int, RatingRow]]:
        stored = await self._store.call(keys.DIRECTORY, "LRANGE", _history(season, player), 0, -1)
        return [(time_ms, RatingRow(*row)) for time_ms, row in map(unpacked, stored)]


def _history(season: SeasonId, player: str) -> bytes:
    """List: points, oldest first."""
    return season.key(f"history:{player}")
