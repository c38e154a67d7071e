"""Keeping the store told where each seat is, and asking it when an outage makes that matter.

Visits are written just before each heartbeat, so they cost a shot nothing, and
a heartbeat vouches for them too.
"""

import asyncio
from collections.abc import Sequence

from salvo.server.engine.clock import Outages
from salvo.server.matches.cached import CachedMatch
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.credit import awaited, outages_of_match, outages_of_streams_on
from salvo.server.store.matches.visits import How, Visit, Visits
from salvo.server.store.redis.connection import Store


class Whereabouts:
    def __init__(self, store: Store, clock: ServiceClock) -> None:
        self._store = store
        self._visits = Visits(store)
        self._clock = clock
        self._unwritten: dict[tuple[str, int], Visit] = {}
        store.on_break.append(self._unwritten.clear)

    def note(self, cached: CachedMatch, seat: int | None, how: How) -> None:
        """A call, or the end of a stream, changes nothing while the seat has a stream here."""
        if seat is None or (how != "stream" and seat in cached.viewers.values()):
            return
        # Where this replica ends the streams, their seats stay its own, and are credited for its outage.
        if self._clock.beating.is_set() and self._clock.duty != "stopping":
            self._clock.note_serving()
            self._unwritten[cached.id, seat] = Visit(seat, self._store.replica, how, self._clock.now())

    async def write(self) -> None:
        if visits := [(match_id, visit) for (match_id, _), visit in self._unwritten.items()]:
            self._unwritten.clear()
            await self._visits.note(visits)

    async def outages(self, batch: Sequence[CachedMatch]) -> dict[str, Outages]:
        """For each match whose running clock some replica's outage overlaps, the outages that it gets."""
        until, troubles, replica = self._clock.troubled_until, self._clock.troubles, self._store.replica
        troubled = [
            (it, state)
            for it in batch
            if (state := it.state) and state.since < until and state.outcome is None
        ]
        if not troubled:
            return {}
        # A replica that is behind has an outage. Asking about its own seats would put it further behind.
        here, others_until = outages_of_streams_on(replica, troubles)
        found, unknown = {}, []
        for cached, match in troubled:
            seats = cached.viewers.values()
            if match.since >= others_until and all(seat in seats for seat in awaited(match)):
                found[cached.id] = here
            else:
                unknown.append(match)
        visits = await asyncio.gather(*(self._visits.of(match.terms.id) for match in unknown))
        for match, its in zip(unknown, visits, strict=True):
            found[match.terms.id] = outages_of_match(match, its, self._clock.troubles)
        return found
