"""How the service stands: its replicas' reports, its backlog and the store's memory.

The cost of each call does not grow with the number of matches, and each works in a full store.
"""

import asyncio
import json
from typing import NamedTuple

from salvo.server.store import keys
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.scripts import script

_COUNT_WORK = script(__name__, "count_work")
_MEMORY = script(__name__, "memory")
_REPORT = script(__name__, "report")
_REPORTS = keys.directory("reports")  # hash: replica -> JSON, for as long as it has a beat


class Report(NamedTuple):
    """What a replica says of itself. Versions mix in an upgrade, so a reader takes the fields it knows."""

    address: str = ""
    version: str = ""
    streams: int = 0
    matches: int = 0
    lag_ms: int = 0


class Work(NamedTuple):
    live_matches: int
    outbox: int
    deadlines: int


class Memory(NamedTuple):
    """In bytes. A limit of 0 is none."""

    used: int
    limit: int


class Census:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def report(self, report: Report) -> None:
        arguments = self._store.replica, json.dumps(report._asdict())
        await self._store.run(keys.DIRECTORY, _REPORT, (_REPORTS, keys.BEATS), arguments)

    async def replicas(self) -> list[tuple[Report, int]]:
        """Each replica that has not been forgotten, with the time of its last beat, by address."""
        beats, reports = await asyncio.gather(
            *(self._store.call(keys.DIRECTORY, "HGETALL", key) for key in (keys.BEATS, _REPORTS))
        )
        beaten_at = dict(zip(beats[::2], beats[1::2], strict=True))
        return sorted(
            (_report_of(text), int(beaten_at[replica]))
            for replica, text in zip(reports[::2], reports[1::2], strict=True)
            if replica in beaten_at
        )

    async def work(self, due_by: int) -> Work:
        calls = []
        for group in self._store.groups(range(keys.PARTITIONS)):
            sets = [each[partition] for partition in group for each in (keys.DEADLINES, keys.OUTBOX)]
            calls.append(self._store.run(group[0], _COUNT_WORK, sets, (due_by,)))
        return Work(*map(sum, zip(*await asyncio.gather(*calls), strict=True)))

    async def memory(self) -> list[Memory | None]:
        """Each shard's, in the order of their slots. None is for one that does not say."""
        answers = await asyncio.gather(
            *(
                self._store.run(partition, _MEMORY, (keys.FENCE[partition],), ())
                for partition in self._store.one_partition_per_primary()
            )
        )
        return [Memory(*map(int, answer)) if answer else None for answer in answers]


def _report_of(text: bytes) -> Report:
    return Report(**{field: value for field, value in json.loads(text).items() if field in Report._fields})
