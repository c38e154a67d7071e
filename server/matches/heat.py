"""Where a player fires and places, over its recent games. Only public games that have ended count."""

import asyncio
import time
from collections import Counter, OrderedDict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from salvo._wire.game import decode_fleet
from salvo.server.engine.cell import Cell
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches import entries, packing
from salvo.server.store.accounts.directory import Directory
from salvo.server.store.matches.archive import Archive
from salvo.server.store.matches.inboxes import Inboxes
from salvo.server.store.matches.logs import Logs
from salvo.server.worker import Worker

_RECENT = 50  # Games of any rules.
_FRESH_SECONDS = 60
_MOST_CACHED = 1024


class HeatMap(NamedTuple):
    """For each square, row by row, the share of games in which the player fired, or had a ship, there."""

    games: int
    width: int
    height: int
    fired: list[float]
    placed: list[float]


_EMPTY = HeatMap(0, 0, 0, [], [])
_Stored = bytes | list[bytes]  # A record of the archive, or a log.


class Heat:
    def __init__(
        self, archive: Archive, logs: Logs, inboxes: Inboxes, directory: Directory, worker: Worker
    ) -> None:
        self._worker = worker
        self._archive = archive
        self._logs = logs
        self._inboxes = inboxes
        self._directory = directory
        self._cache: OrderedDict[tuple[str, str, str], tuple[float, HeatMap]] = OrderedDict()
        self._one_at_a_time = asyncio.Lock()

    async def of(self, player_name: str, rules_name: str) -> HeatMap:
        """With no such games, the map has no squares. One with games may be a minute old."""
        player = await self._directory.player(player_name)
        if player is None:
            return _EMPTY
        key = player.account, player.name, rules_name
        if known := self._fresh(key):
            return known
        async with self._one_at_a_time:
            if known := self._fresh(key):
                return known
            ids, _ = await self._inboxes.page(player, ended=True, size=_RECENT, after="")
            stored = await asyncio.gather(*map(self._read, ids))
            heat = await self._worker.run(_heat_map, stored, player.name, rules_name)
            self._cache.pop(key, None)
            self._cache[key] = time.monotonic() + (_FRESH_SECONDS if heat.games else 1), heat
            if len(self._cache) > _MOST_CACHED:
                self._cache.popitem(last=False)
            return heat

    def forget(self) -> None:
        self._cache.clear()

    def _fresh(self, key: tuple[str, str, str]) -> HeatMap | None:
        until, heat = self._cache.get(key, (0, None))
        return heat if time.monotonic() < until else None

    async def _read(self, match_id: str) -> _Stored:
        try:
            return await self._archive.get(match_id) or await self._logs.whole(match_id)
        except Refusal as refusal:
            if refusal.code is not Code.INTERNAL:
                raise
            return []


def _heat_map(stored: Iterable[_Stored], player: str, rules_name: str) -> HeatMap:
    games, size = 0, (0, 0)
    fired: Counter[Cell] = Counter()
    placed: Counter[Cell] = Counter()
    for each in stored:
        with suppress(Exception):  # A damaged game is left out, as it is from lists.
            if isinstance(each, bytes):
                events, shots = packing.squares(each)
            else:
                events, shots = entries.from_entries(b"".join(map(entries.to_entry, each))), []
            terms, seat = events[0].created, list(events[1].accepted.players).index(player)
            sea, fleet = (terms.rules.width, terms.rules.height), decode_fleet(events[-1].ended.fleets[seat])
            if terms.private or terms.rules.name != rules_name or not fleet or (games and sea != size):
                continue
            shots += [(event.shot.seat, Cell.parse(event.shot.at)) for event in events if event.shot.at]
            fired.update([cell for firer, cell in shots if firer == seat])
            placed.update([cell for ship in fleet for cell in ship.cells])
            games, size = games + 1, sea
    cells = [Cell(row, column) for row in range(size[1]) for column in range(size[0])]
    return HeatMap(games, *size, [fired[at] / games for at in cells], [placed[at] / games for at in cells])
