"""The faults of a run. The same seed gives the same schedule, and every round holds every kind."""

from enum import StrEnum
from random import Random
from typing import NamedTuple

REPLICAS = 3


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


class PlannedFault(NamedTuple):
    """It strikes `delay` seconds after shots are seen to land, and is mended `seconds` later."""

    kind: FaultKind
    replica: int
    delay: float
    seconds: float


_ROUND = (*FaultKind, FaultKind.CUT, FaultKind.CUT, FaultKind.SHORT_FREEZE)
# The freezes lie on both sides of the silence that is an outage, and of the one that gives a replica up.
_SECONDS = {
    FaultKind.KILL: (0.0, 1.0),
    FaultKind.SHORT_FREEZE: (0.2, 1.4),
    FaultKind.LONG_FREEZE: (2.5, 5.5),
    FaultKind.KILL_ALL: (0.5, 2.0),
    FaultKind.FREEZE_STORE: (0.5, 3.0),
}
_LONGEST_DELAY = 0.4


def rounds_of(faults: int, seed: int) -> list[list[PlannedFault]]:
    """The faults, in rounds. A calm stretch follows each round."""
    rng = Random(seed)
    return [
        [_fault(kind, rng) for kind in rng.sample(_ROUND, len(_ROUND))][: faults - done]
        for done in range(0, faults, len(_ROUND))
    ]


def _fault(kind: FaultKind, rng: Random) -> PlannedFault:
    seconds = rng.uniform(*_SECONDS.get(kind, (0, 0)))
    return PlannedFault(kind, rng.randrange(REPLICAS), rng.uniform(0, _LONGEST_DELAY), seconds)
