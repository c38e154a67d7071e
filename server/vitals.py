"""A replica's round of looking: it leaves its report in the store, and reads the service's gauges from there.

A scrape never touches the store. While the store is away, what was read from it is unknown, not stale.
"""

import asyncio
import math
import socket
import time
from collections.abc import Sized
from contextlib import suppress
from importlib.metadata import version

from salvo.server import metrics
from salvo.server.engine.refusal import Refusal
from salvo.server.replica import Replica
from salvo.server.store.replicas.census import Census, Report

_ROUND_SECONDS = 2
_EVERY_INTERFACE = ("0.0.0.0", "[::]")
_HOSTING_GAUGES = metrics.HOSTS, metrics.BOTS_RUNNING, metrics.BOTS_WAITING, metrics.TRIALS


class Vitals:
    def __init__(self, replica: Replica, streams: Sized) -> None:
        self._replica = replica
        self._streams = streams
        self._census = Census(replica.store)
        self._version = version("salvo-arena")
        host, _, port = replica.address.rpartition(":")
        self._address = f"{socket.gethostname() if host in _EVERY_INTERFACE else host}:{port}"
        metrics.BUILD.info({"version": self._version})
        metrics.REPLICA_MATCHES.set_function(lambda: replica.commits.in_use)
        metrics.REPLICA_MATCHES_LIMIT.set(replica.settings.replica_matches)
        metrics.STORE_UP.set_function(replica.clock.beating.is_set)
        replica.store.on_break.append(_note_break)

    async def run(self) -> None:
        while True:
            due = time.monotonic() + _ROUND_SECONDS
            await asyncio.sleep(_ROUND_SECONDS)
            late = time.monotonic() - due
            await self._replica.clock.beating.wait()
            await self.look(late)

    async def look(self, late: float = 0) -> None:
        """`late` is how many seconds the event loop kept this round waiting."""
        commits, census = self._replica.commits, self._census
        lag_ms = int(max(late, commits.lag()) * 1000)
        report = Report(self._address, self._version, len(self._streams), commits.in_use, lag_ms)
        with suppress(Refusal):
            _, work, shards = await asyncio.gather(
                census.report(report), census.work(self._replica.clock.settled), census.memory()
            )
            metrics.LIVE_MATCHES.set(work.live_matches)
            metrics.OUTBOX_BACKLOG.set(work.outbox)
            metrics.DEADLINE_BACKLOG.set(work.deadlines)
            for shard, memory in enumerate(shards):
                if memory is not None:
                    metrics.STORE_MEMORY.labels(shard).set(memory.used)
                    metrics.STORE_MEMORY_LIMIT.labels(shard).set(memory.limit)
            for gauge, count in zip(_HOSTING_GAUGES, await self._replica.leases.state(), strict=True):
                gauge.set(count)


def _note_break() -> None:
    metrics.STORE_BREAKS.inc()
    metrics.STORE_MEMORY.clear()
    metrics.STORE_MEMORY_LIMIT.clear()
    backlogs = metrics.OUTBOX_BACKLOG, metrics.DEADLINE_BACKLOG
    for gauge in (metrics.LIVE_MATCHES, metrics.REPLICAS, *backlogs, *_HOSTING_GAUGES):
        gauge.set(math.nan)
