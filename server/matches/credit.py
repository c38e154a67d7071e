"""Which outages a running clock is credited for. Nothing here does any I/O.

An outage of all replicas counts for every seat, and one replica's for the seats
that were there. Where a seat may have been trying to reach the replica, the
outage counts too, but only up to a limit for each run of the clock. So a seat on
a healthy replica runs out of time whatever the other replicas do.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from salvo.server.engine.clock import Outages
from salvo.server.engine.match import Match, Phase
from salvo.server.store.matches.visits import Visit
from salvo.server.store.replicas.beats import FORGET_MS, GRACE_MS, Outage

MOST_DOUBT_MS = 2 * (FORGET_MS + GRACE_MS)
"""Enough for a client that tries two dead replicas before a live one."""

Span = tuple[float, float]


class Troubles(NamedTuple):
    """What the latest heartbeat said. `alive` are the replicas that have not been given up."""

    of_all: Outages = ()
    of_each: Sequence[Outage] = ()
    alive: Collection[str] = ()


def outages_of_match(match: Match, visits: Sequence[Visit], troubles: Troubles) -> Outages:
    by_seat = [[visit for visit in visits if visit.seat == seat] for seat in awaited(match)]
    return _credited(match.terms.id, match.since, by_seat, troubles)


def outages_of_streams_on(replica: str, troubles: Troubles) -> tuple[Outages, int]:
    """What every seat with a stream there gets, and from when a clock that starts can get no more."""
    own = [(it.start, it.end) for it in troubles.of_each if it.subject == replica]
    others_until = max((it.end for it in troubles.of_each if it.subject != replica), default=0)
    return tuple((int(start), int(end)) for start, end in _merged([*troubles.of_all, *own])), others_until


def outages_of_absentee(since: int, troubles: Troubles) -> Outages:
    """For a player that has been waited for since then, and has not been heard anywhere."""
    return _credited("", since, [[]], troubles)


def awaited(match: Match) -> list[int]:
    """The seats whose time is running."""
    if match.phase is Phase.CHALLENGE:
        return [1 - match.terms.challenger]
    if match.phase is Phase.PLACEMENT:
        return [seat for seat, side in enumerate(match.sides) if side.placed is None]
    return [match.turn]


def _credited(match_id: str, since: int, by_seat: list[list[Visit]], troubles: Troubles) -> Outages:
    sure: list[Span] = list(troubles.of_all)
    doubtful: list[Span] = []
    for outage in troubles.of_each:
        start, end = max(outage.start, since), outage.end
        if end <= since:
            continue
        if outage.kind == "match":
            sure += [(start, end)] if outage.subject == match_id else []
            continue
        for visits in by_seat:
            there_until = _there_until(outage, visits)
            sure.append((start, min(end, there_until)))
            doubtful.append((max(start, there_until), min(end, _maybe_until(outage, visits, troubles.alive))))
    return tuple((int(start), int(end)) for start, end in _merged([*sure, *_first_part(_merged(doubtful))]))


def _there_until(outage: Outage, visits: list[Visit]) -> float:
    """Until when the seat is known to have depended on the outage's replica."""
    for visit in visits:
        if visit.replica == outage.subject:
            if _is_current(visit, visits):
                return math.inf
            return visit.time + GRACE_MS
    return 0


def _is_current(visit: Visit, visits: list[Visit]) -> bool:
    return visit.how == "stream" or (visit.how == "call" and all(it.time <= visit.time for it in visits))


def _maybe_until(outage: Outage, visits: list[Visit], alive: Collection[str]) -> float:
    """Until when the seat may have been trying to reach the outage's replica."""
    # A balancer can send the next call wherever it sent one before, and the first release notes no visits.
    if any(
        it.how == "call" and (it.replica == outage.subject or outage.kind == "first_release") for it in visits
    ):
        return math.inf
    arrivals = (visit.time for visit in visits if visit.replica in alive and _is_current(visit, visits))
    return min(arrivals, default=math.inf)


def _first_part(spans: list[Span]) -> Iterator[Span]:
    left: float = MOST_DOUBT_MS
    for start, end in spans:
        yield start, min(end, start + left)
        left -= end - start


def _merged(spans: Iterable[Span]) -> list[Span]:
    """In order and apart, with the empty ones dropped."""
    merged: list[Span] = []
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
