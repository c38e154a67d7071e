"""Time controls, and the outages that are not charged to a seat. Times are milliseconds."""

from bisect import bisect_right
from enum import StrEnum
from operator import itemgetter
from typing import NamedTuple

AUTOMATIC_SHOTS_TO_LOSE = 3


class TimeoutPolicy(StrEnum):
    FORFEIT = "forfeit"
    AUTO_SHOT = "auto_shot"


class TimeControl(NamedTuple):
    placement_ms: int
    shot_ms: int
    reserve_ms: int
    policy: TimeoutPolicy


FOR_BOTS = TimeControl(30_000, 5_000, 30_000, TimeoutPolicy.FORFEIT)
FOR_PEOPLE = TimeControl(300_000, 60_000, 120_000, TimeoutPolicy.AUTO_SHOT)

Outages = tuple[tuple[int, int], ...]
"""Spans in which the service may not have been able to take a shot: in order, and apart."""


def with_span(outages: Outages, start: int, end: int) -> Outages:
    """The outages, and whatever part of this span comes after them."""
    start = max(start, outages[-1][1]) if outages else start
    return (*outages, (start, end)) if start < end else outages


def credit(outages: Outages, since: int, now: int) -> int:
    """How much of the time from `since` to `now` lies in an outage."""
    total = 0
    for start, end in reversed(outages):
        if end <= since:
            break
        if start < now and since < now:  # No min or max: on a busy replica, every shot comes here.
            total += (end if end < now else now) - (start if start > since else since)
    return total


def runs_out(outages: Outages, since: int, allowed: int) -> int:
    """When a clock that started at `since` with `allowed` on it runs out, standing still in outages."""
    due = since + allowed
    if outages and outages[-1][1] > since:
        for start, end in _after(outages, since):
            if start < due:
                due += end - max(start, since)
    return due


def _after(outages: Outages, since: int) -> Outages:
    return outages[bisect_right(outages, since, key=itemgetter(1)) :]
