"""Making clocks run out with no client connected.

Any replica may expire a due match, and the commit's check makes that happen
once. A match that turns out not to be due, because of an outage, gets its
deadline written again.
"""

import asyncio
from random import SystemRandom

from salvo.server import metrics
from salvo.server.chores import in_background
from salvo.server.engine.clock import Outages
from salvo.server.engine.commands import Expire
from salvo.server.engine.decide import decide
from salvo.server.engine.events import Event
from salvo.server.engine.match import Match
from salvo.server.engine.refusal import Refusal
from salvo.server.matches.aside import Aside
from salvo.server.matches.cached import CachedMatch
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.commits import CommandFailed, Commits
from salvo.server.matches.filing import Filing
from salvo.server.store.matches.logs import Logs


class Deadlines:
    def __init__(
        self, commits: Commits, logs: Logs, clock: ServiceClock, filing: Filing, aside: Aside
    ) -> None:
        self._commits = commits
        self._logs = logs
        self._clock = clock
        self._filing = filing
        self._aside = aside
        self._rng = SystemRandom()

    async def sweep(self) -> None:
        """Take on the deadlines that are due, and the filings that another replica left undone."""
        now, clock = self._clock.now(), self._clock
        working = clock.beating.is_set()
        # No clock runs in an outage of all, so loading the matches that were due before it would be waste.
        start, end = clock.troubles.of_all[-1] if clock.troubles.of_all else (0, 0)
        due_by = min(clock.settled, start) if end > now else clock.settled
        due, unfiled = await asyncio.gather(
            self._logs.claim_deadlines(due_by if working else 0, now),
            self._logs.claim_unfiled(now if working else 0),
        )
        for match_id in due:
            self._commits.submit(match_id, self._expire, self._looked).rearm = True
        for match_id, count in unfiled:
            in_background(self._filing.refile(match_id, count))

    def _expire(self, state: Match | None, now: int, outages: Outages) -> tuple[Event, ...]:
        if state is None or state.outcome is not None:
            return ()
        deadline = state.deadline(outages)
        if deadline > self._commits.settled:
            return ()
        metrics.DEADLINE_LATENESS_SECONDS.observe(max(0, now - deadline) / 1000)
        return decide(state, Expire(), now, self._rng, outages)

    def _looked(self, cached: CachedMatch, refusal: Refusal | None) -> None:
        if refusal is None:
            return
        if cached.id in self._aside.matches:
            in_background(self._aside.put_off(cached.id))
        elif isinstance(refusal, CommandFailed):
            self._aside.add(cached.id, "match", "the server failed when its clock ran out")
