"""How bots and trials are shared among the live hosts. Nothing here does any I/O."""

import math
from collections.abc import Collection, Sequence

from salvo.server.store.hosts.roll import LiveHost, RollCall

MOST_TRIALS = 2
"""How many trials one host has at a time."""
_SETTLING_MS = 2000
"""After an outage every host looks dead. The first one back gives the others this long to return."""


def share_of_bots(host: LiveHost, roll: RollCall, bots: int) -> int:
    """The host's part of all the bots, in proportion to what it can serve."""
    room = sum(other.most_bots for other in roll.hosts.values())
    return min(host.most_bots, math.ceil(bots * host.most_bots / max(1, room)))


def held(host: LiveHost, roll: RollCall, work: Collection[str]) -> list[str]:
    return [it for it in work if it in roll.leases and roll.leases[it].host == host.id]


def to_take(host: LiveHost, roll: RollCall, work: Sequence[str], share: int) -> list[str]:
    """What the host takes to fill its share: work that no live host holds, in the order given."""
    settled = roll.now - host.since_ms >= _SETTLING_MS

    def is_free(it: str) -> bool:
        lease = roll.leases.get(it)
        return lease is None or not lease.host or (settled and lease.host not in roll.hosts)

    return list(filter(is_free, work))[: max(0, share - len(held(host, roll, work)))]
