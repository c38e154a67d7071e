"""A knockout's rounds, up to the final. A series' winner moves up at once, before its next is paired."""

from collections.abc import Sequence

from salvo.v1.tournaments_pb2 import Pairing


def bracket(paired: Sequence[Pairing]) -> list[list[Pairing]]:
    """`paired` is whole rounds. A series that is yet to come has no `wins`, and "" for an unknown player."""
    rounds: dict[int, list[Pairing]] = {}
    for pairing in paired:
        rounds.setdefault(pairing.round, []).append(pairing)
    columns = list(rounds.values())
    while columns and len(last := columns[-1]) > 1:
        feeders = zip(last[::2], last[1::2], strict=True)
        columns.append([Pairing(round=a.round + 1, players=[a.winner, b.winner]) for a, b in feeders])
    return columns
