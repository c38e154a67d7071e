"""Replicas' heartbeats, and the outages that their gaps make."""

import json
from typing import NamedTuple

from salvo.server.engine.clock import Outages
from salvo.server.store import keys
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.scripts import script

_BEAT = script(__name__, "beat")

SILENCE_MS = 1000
"""A replica that has not beaten for this long may have cost its clients time."""
FORGET_MS = 4000
"""Clients leave a replica that is silent for this long."""
GRACE_MS = 2000
"""An outage lasts this much longer than its cause, for clients to reconnect."""
START_GRACE_MS = 4000
"""The same for an outage that a replica finds as it joins: its house bots may have yet to start."""


class Beat(NamedTuple):
    """`settled` is the time up to which every replica has shown that it was serving."""

    now: int
    settled: int
    outages: Outages
    others: frozenset[str]
    revocations: int


async def beat(store: Store, lag_ms: int, *, first: bool) -> Beat | None:
    """Vouch for the time up to `lag_ms` ago. None means that the others have given this replica up."""
    grace = START_GRACE_MS if first else GRACE_MS
    arguments = (store.replica, int(first), SILENCE_MS, FORGET_MS, grace, min(lag_ms, FORGET_MS // 2))
    answer = await store.run(keys.DIRECTORY, _BEAT, (keys.BEATS, keys.META), arguments)
    if answer is None:
        return None
    now, settled, outages, others, revocations = answer
    spans = tuple((int(start), int(end)) for start, end in json.loads(outages))
    return Beat(now, settled, spans, frozenset(name.decode() for name in others), int(revocations))
