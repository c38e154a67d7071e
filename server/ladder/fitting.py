"""From a season's counts to its table. This is the slow part, and runs in a thread."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

from salvo._analysis.ratings import fit
from salvo.server.caller import HOUSE
from salvo.server.store.competitions.tables import RatedVersion, RatingRow

ANCHOR = f"{HOUSE}:hunter"
_GROWTH_FOR_A_POINT = 1.05


@cache
def _use_one_core() -> None:
    """BLAS would otherwise take every core, the event loop's among them."""
    threadpool_limits(1, "blas")


def fitted(entries: Sequence[RatedVersion], chunks: Sequence[bytes]) -> list[RatingRow]:
    """The entries that have games, best first. A player's current version is the one that played last."""
    _use_one_core()
    numbers = np.concatenate([np.array(chunk.split(), np.int64) for chunk in chunks]).reshape(-1, 3)
    _, once = np.unique(numbers[:, 0] * len(entries) + numbers[:, 1], return_index=True)
    winners, losers, counts = numbers[once].T
    wins = np.bincount(winners, counts, len(entries))
    games = wins + np.bincount(losers, counts, len(entries))
    played = sorted(np.flatnonzero(games).tolist(), key=lambda number: entries[number].latest_ms)
    current = {entries[number].name: number for number in played}
    if not played:
        return []
    found = fit([entry.owner for entry in entries], winners, losers, counts, current.get(ANCHOR))
    rows = []
    for number in played:
        name, version, *_ = entries[number]
        rating, low, high = (round(float(of[number]), 2) for of in (found.rating, found.low, found.high))
        tally = int(games[number]), int(wins[number])
        rows.append(RatingRow(name, version, rating, low, high, *tally, current[name] == number))
    return sorted(rows, key=lambda row: (-row.low, row.name, row.version))


def with_history(
    rows: Sequence[RatingRow], before: Sequence[RatingRow]
) -> tuple[list[RatingRow], list[RatingRow]]:
    """The rows, and those that are due a point of history: ever fewer, as more games change a rating less."""
    noted = {(row.name, row.version): row.noted for row in before}
    kept, points = [], []
    for row in rows:
        last = noted.get((row.name, row.version), 0)
        due = row.current and not last <= row.games <= last * _GROWTH_FOR_A_POINT
        kept.append(row._replace(noted=row.games if due else last))
        if due:
            points.append(kept[-1])
    return kept, points
