"""Laying out a fleet that is slow to find. Every legal layout stays possible, so none can be ruled out.

Where ships may touch, they lean to the edges, which fewest placements cover. Where
they may not, the long ones share their water, leaving a wide sea to hide the smallest.
"""

from collections import Counter
from functools import lru_cache
from random import Random
from typing import NamedTuple

from salvo.sdk import Cell, Fleet, Rules, Ship
from salvo.server.engine.layouts import random_fleet

SHYNESS = 4.0  # A placement is drawn in proportion to its exposure raised to minus this.
THRIFT = 0.4  # Each further square that a placement would give away multiplies its weight by this.
ATTEMPTS = 20


class _Berth(NamedTuple):
    cells: tuple[Cell, ...]
    hull: int
    claim: int  # The squares that it denies to other ships.
    exposure: int


def hidden_fleet(rules: Rules, rng: Random) -> Fleet:
    for _ in range(ATTEMPTS):
        fleet, taken = [], 0
        for name, length in rules.fleet:
            free = [berth for berth in _berths(rules, length) if not berth.hull & taken]
            if not free:
                break
            [berth] = rng.choices(free, [_weight(rules, berth, taken) for berth in free])
            fleet.append(Ship(name, berth.cells))
            taken |= berth.claim
        else:
            return tuple(fleet)
    return random_fleet(rules, rng)


def _weight(rules: Rules, berth: _Berth, taken: int) -> float:
    if len(berth.cells) == 1:
        return 1.0
    if rules.ships_may_touch:
        return float(berth.exposure**-SHYNESS)
    return THRIFT ** (berth.claim & ~taken).bit_count()


@lru_cache(maxsize=64)
def _berths(rules: Rules, length: int) -> list[_Berth]:
    sea, covering = rules.sea, _covering(rules)
    berths = []
    for run in sea.runs(length):
        hull = sea.mask(run)
        claim = hull if rules.ships_may_touch else sea.halo(hull)
        berths.append(_Berth(run, hull, claim, sum(covering[cell] for cell in run)))
    return berths


@lru_cache(maxsize=16)
def _covering(rules: Rules) -> Counter[Cell]:
    return Counter(cell for ship in rules.fleet for run in rules.sea.runs(ship.length) for cell in run)
