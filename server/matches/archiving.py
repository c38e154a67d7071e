"""Archiving: an ended game of a ladder or tournament is packed and kept before its log starts to expire.

Filing does that for each game as it ends. A replica of the first release does
not, so a catch-up looks through the logs: when a replica starts, while such a
replica is live, and once the last has gone. Every step can be repeated.
"""

import asyncio
import math
import time

import structlog

from salvo.server.engine.events import Created
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches import packing
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.loading import load
from salvo.server.store.accounts.directory import Directory
from salvo.server.store.matches.archive import Archive
from salvo.server.store.matches.inboxes import Inboxes
from salvo.server.store.matches.logs import Logs
from salvo.server.store.matches.steps import Listing
from salvo.v1 import events_pb2

_log = structlog.get_logger()
_CENTURY_MS = 100 * 365 * 86_400_000
_LOOK_SECONDS = 1
_RETRY_SECONDS = 10
_WHILE_MIXED_MS = 600_000
_REST = 4  # The catch-up rests for this many times as long as it works.


class Archiving:
    def __init__(
        self,
        archive: Archive,
        logs: Logs,
        inboxes: Inboxes,
        directory: Directory,
        clock: ServiceClock,
        keep_seconds: float,
    ) -> None:
        self.keep_ms = int(min(keep_seconds * 1000, _CENTURY_MS))
        """How long a list must last for an archived game. One with no expiry would be given a short one."""
        self._for_good = math.isinf(keep_seconds)
        self._archive = archive
        self._logs = logs
        self._inboxes = inboxes
        self._directory = directory
        self._clock = clock

    async def keep(self, match_id: str, ended_ms: int) -> None:
        """Archive a game that is being filed. Like the game itself, this goes on in a full store."""
        if log := await self._logs.whole(match_id):
            await self._put(match_id, log, ended_ms, even_if_full=True)

    async def ends(self, match_id: str) -> list[events_pb2.Event]:
        """The events that open a match and its latest one, from its log or else from the archive."""
        if stored := await self._logs.ends(match_id):
            return [events_pb2.Event.FromString(event) for event in stored]
        record = await self._archive.get(match_id)
        return packing.ends(record) if record else []

    async def run(self) -> None:
        await self._clock.beating.wait()
        due: int | None = self._clock.now()  # A catch-up must begin after this time.
        met_older = False
        while True:
            now, upgraded = self._clock.now(), self._clock.all_upgraded
            if not upgraded:
                due, met_older = now - _WHILE_MIXED_MS, True
            elif met_older:
                due = now
            try:
                if due is not None and await self._archive.catch_up_began() <= due:
                    await self._archive.note_catch_up(now)
                    await self._insist(relist=met_older and upgraded)
                due, met_older = None, not upgraded
            except Refusal:
                pass  # It is still due.
            await asyncio.sleep(_LOOK_SECONDS)

    async def _insist(self, *, relist: bool) -> None:
        while True:
            try:
                await self._clock.beating.wait()
                return await self.catch_up(relist=relist)
            except Refusal:
                await asyncio.sleep(_RETRY_SECONDS)

    async def catch_up(self, *, relist: bool) -> None:
        """Archive what is not yet. `relist` also restores the lists, which the first release trims by age."""
        for records in (True, False) if relist else (False,):
            async for ids in self._archive.walk(records=records):
                for match_id in ids:
                    began = time.thread_time()
                    try:
                        await self._catch_up_on(match_id, relist=records)
                    except Exception as error:
                        if isinstance(error, Refusal) and error.code in (Code.UNAVAILABLE, Code.STORE_FULL):
                            raise
                        _log.warning("a damaged or newer match was not archived", match=match_id)
                    await asyncio.sleep(min(0.01, _REST * (time.thread_time() - began)))

    async def _catch_up_on(self, match_id: str, *, relist: bool) -> None:
        ends = await self.ends(match_id)
        if not ends or not ends[-1].HasField("ended") or not is_archived(ends[0].created):
            return
        first, accepted, last = ends
        if last.time_ms + self.keep_ms <= self._clock.now() or (
            not relist and await self._archive.get(match_id)
        ):
            return
        # The lists come first: a record is the sign that nothing is left to do.
        listing = Listing(match_id, first.time_ms, True, last.time_ms, self.keep_ms)
        if not first.created.private:
            await self._inboxes.list_match(None, listing)
        for name in accepted.accepted.players:
            if player := await self._directory.player(name):
                await self._inboxes.list_match(player, listing)
        if not relist and (log := await self._logs.whole(match_id)):
            if fault := load(match_id, None, 0, log).fault:
                raise ValueError(fault)
            await self._put(match_id, log, last.time_ms, even_if_full=False)

    async def _put(self, match_id: str, log: list[bytes], ended_ms: int, *, even_if_full: bool) -> None:
        until = None if self._for_good else ended_ms + self.keep_ms
        await self._archive.put(match_id, packing.pack(match_id, log), until, even_if_full=even_if_full)


def is_archived(terms: Created | events_pb2.Created) -> bool:
    return terms.rated or bool(terms.competition)
