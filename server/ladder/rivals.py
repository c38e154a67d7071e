"""A player's record against each opponent, in order of name.

A house bot meets everyone. So a long list is kept for a while, for the readers that need not have the latest.
"""

import time
from typing import NamedTuple

from salvo.server.store.competitions.ladders import SeasonId
from salvo.server.store.competitions.results import Results

_LONG_LIST = 300
_KEPT_SECONDS = 60
_MOST_KEPT = 32


class Rivalry(NamedTuple):
    opponent: str
    wins: int
    losses: int


class Rivals:
    def __init__(self, results: Results) -> None:
        self._results = results
        self._kept: dict[tuple[SeasonId, str], tuple[float, list[Rivalry]]] = {}

    def forget(self) -> None:
        self._kept.clear()

    async def of(self, season: SeasonId, player: str, *, fresh: bool) -> list[Rivalry]:
        until, records = self._kept.get((season, player), (0.0, []))
        if fresh or until <= time.monotonic():
            found = await self._results.head_to_head(season, player)
            records = [Rivalry(name, *found[name]) for name in sorted(found)]
            if len(records) >= _LONG_LIST:
                if len(self._kept) >= _MOST_KEPT:
                    self._kept.clear()
                self._kept[season, player] = time.monotonic() + _KEPT_SECONDS, records
        return records
