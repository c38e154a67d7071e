"""What voiding or restoring results would do to a season's standings. Nothing here touches the store."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from salvo.server.ladder.fitting import fitted
from salvo.server.ladder.ranking import Ranking
from salvo.server.store.competitions.results import RatedResult
from salvo.server.store.competitions.tables import RatedVersion, StandingsTable

MOST_MOVES = 100


class Move(NamedTuple):
    """A place of 0 is none."""

    player: str
    place_before: int
    place_after: int


def moves(
    entries: Sequence[RatedVersion],
    chunks: Sequence[bytes],
    banned: frozenset[str],
    results: Sequence[RatedResult],
    owners: Mapping[str, str],
) -> list[Move]:
    """The best entrants whose places change if the voided `results` count, and the others do not."""
    numbers = [int(word) for chunk in chunks for word in chunk.split()]
    pairs = zip(numbers[::3], numbers[1::3], strict=True)
    counts = Counter(dict(zip(pairs, numbers[2::3], strict=True)))
    known = list(entries)
    number_of = {(entry.name, entry.version): number for number, entry in enumerate(known)}
    for result in results:
        seats = list(zip(result.players, result.versions, strict=True))
        for name, version in seats:
            if number_of.setdefault((name, version), len(known)) == len(known):
                known.append(RatedVersion(name, version, owners[name], result.ended_ms))
        pair = number_of[seats[result.winner]], number_of[seats[1 - result.winner]]
        counts[pair] += 1 if result.voided else -1
    changed = " ".join(f"{winner} {loser} {games}" for (winner, loser), games in (+counts).items())
    before, after = _places(entries, chunks, banned), _places(known, [changed.encode()], banned)
    found = [Move(name, before.get(name, 0), after.get(name, 0)) for name in before | after]
    return [move for move in found if move.place_before != move.place_after][:MOST_MOVES]


def _places(
    entries: Sequence[RatedVersion], chunks: Sequence[bytes], banned: frozenset[str]
) -> dict[str, int]:
    ranking = Ranking(StandingsTable(rows=fitted(entries, chunks)), banned)
    return {row.name: ranking.place(row) for row in ranking.rows}
