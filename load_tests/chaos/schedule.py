"""The faults of a run. The same seed gives the same schedule, and every round holds every kind."""

from collections.abc import Collection
from enum import StrEnum
from random import Random
from typing import NamedTuple

REPLICAS = 3
LINKED_REPLICA = 0
"""The one whose link to the store can fail."""


class FaultKind(StrEnum):
    KILL = "kill a replica"
    DRAIN = "drain a replica"
    SHORT_FREEZE = "freeze a replica briefly"
    LONG_FREEZE = "freeze a replica"
    KILL_ALL = "kill every replica"
    KILL_STORE = "kill the store's primary"
    FREEZE_STORE = "freeze the store's primary"
    CUT = "cut connections"
    FLUSH = "flush the script cache"
    CUT_LINK = "cut a replica off from the store"
    SLOW_LINK = "slow a replica's link to the store"
    CRASH_LOOP = "put a replica in a crash loop"
    DAMAGE_AND_VOID = "damage a match, then void it"
    DAMAGE_AND_RETRY = "damage a match, then repair and retry it"
    FLOOD = "flood a seat with challenges"
    RELEASE = "swap a replica for a released one"


class PlannedFault(NamedTuple):
    """It strikes `delay` seconds after shots are seen to land, and is mended `seconds` later.

    `lag` is what a slow link adds each way.
    """

    kind: FaultKind
    replica: int
    delay: float
    seconds: float
    lag: float


_ROUND = (*FaultKind, FaultKind.CUT, FaultKind.CUT, FaultKind.SHORT_FREEZE)
# The freezes lie on both sides of the silence that is an outage, and of the one that gives a replica up.
_SECONDS = {
    FaultKind.KILL: (0.0, 1.0),
    FaultKind.SHORT_FREEZE: (0.2, 1.4),
    FaultKind.LONG_FREEZE: (2.5, 5.5),
    FaultKind.KILL_ALL: (0.5, 2.0),
    FaultKind.FREEZE_STORE: (0.5, 3.0),
    FaultKind.CUT_LINK: (1.5, 5.5),
    FaultKind.SLOW_LINK: (3.0, 6.0),
    FaultKind.DAMAGE_AND_RETRY: (2.0, 3.0),
}
_LAG_SECONDS = (0.05, 0.8)
_LONGEST_DELAY = 0.4


def rounds_of(
    faults: int, seed: int, kinds: Collection[FaultKind] = tuple(FaultKind)
) -> list[list[PlannedFault]]:
    """The faults, in rounds. A calm stretch follows each round."""
    rng, chosen = Random(seed), [kind for kind in _ROUND if kind in kinds]
    return [
        [_fault(kind, rng) for kind in rng.sample(chosen, len(chosen))][: faults - done]
        for done in range(0, faults, len(chosen))
    ]


def _fault(kind: FaultKind, rng: Random) -> PlannedFault:
    seconds = rng.uniform(*_SECONDS.get(kind, (0, 0)))
    lag = rng.uniform(*_LAG_SECONDS) if kind is FaultKind.SLOW_LINK else 0
    return PlannedFault(kind, rng.randrange(REPLICAS), rng.uniform(0, _LONGEST_DELAY), seconds, lag)
