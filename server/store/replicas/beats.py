"""Replicas' heartbeats, and the outages that their gaps make."""

import json
from functools import lru_cache
from typing import Literal, NamedTuple

from salvo.server.engine.clock import Outages
from salvo.server.store import keys
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.scripts import named_script

_BEAT = named_script(__name__, "beat")

LEVEL = 2
"""What this version can do. A release raises it to store what the one before would break or ignore."""
SILENCE_MS = 1000
"""A replica that has not beaten for this long may have cost its clients time."""
FORGET_MS = 4000
"""Clients leave a replica that is silent for this long."""
GRACE_MS = 2000
"""An outage lasts this much longer than its cause, for clients to reconnect."""
START_GRACE_MS = 4000
"""The same for an outage that a replica finds as it joins: its house bots may have yet to start."""


Duty = Literal["idle", "serving", "stopping"]
"""An idle replica has yet to hear from a player, so its silence has cost no one anything."""


class Outage(NamedTuple):
    """Of one replica, of a replica of the first release, or of one match while it was set aside."""

    subject: str
    kind: Literal["replica", "first_release", "match"]
    start: int
    end: int


class Beat(NamedTuple):
    """`settled` is the time up to which every replica has shown that it was serving, or is in an outage."""

    now: int
    settled: int
    outages_of_all: Outages
    outages_of_each: tuple[Outage, ...]
    others: frozenset[str]
    revocations: int
    least_level: int


async def beat(store: Store, duty: Duty, lag_ms: int, *, first: bool) -> Beat | None:
    """Vouch for the time up to `lag_ms` ago. None means that the others have given this replica up."""
    answer = await store.run_named(
        keys.DIRECTORY,
        _BEAT,
        {"beats": keys.BEATS, "duties": keys.DUTIES, "meta": keys.META},
        {
            "replica": store.replica,
            "level": LEVEL,
            "duty": duty,
            "first": int(first),
            "silent": SILENCE_MS,
            "forget": FORGET_MS,
            "grace": GRACE_MS,
            "total_grace": START_GRACE_MS if first else GRACE_MS,
            "lag": min(lag_ms, FORGET_MS // 2),
        },
    )
    if answer is None:
        return None
    now, settled, of_all, of_each, others, revocations, least_level = answer
    names = frozenset(name.decode() for name in others)
    return Beat(now, settled, _spans(of_all), _outages(of_each), names, int(revocations), least_level)


@lru_cache(maxsize=1)  # The lists seldom change between beats.
def _spans(text: bytes) -> Outages:
    return tuple((int(start), int(end)) for start, end in json.loads(text))


@lru_cache(maxsize=1)
def _outages(text: bytes) -> tuple[Outage, ...]:
    return tuple(
        Outage(subject, kind, int(start), int(end)) for subject, kind, start, end in json.loads(text)
    )
