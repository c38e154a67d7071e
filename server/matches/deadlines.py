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
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.commits import Commits, no_answer
from salvo.server.matches.filing import Filing
from salvo.server.store.matches.logs import Logs


class Deadlines:
    def __init__(self, commits: Commits, logs: Logs, clock: ServiceClock, filing: Filing) -> None:
        self._commits = commits
        self._logs = logs
        self._clock = clock
        self._filing = filing
        self._rng = SystemRandom()

    async def sweep(self) -> None:
        """Take on the deadlines that are due, and the filings that another replica left undone."""
        now, clock = self._clock.now(), self._clock
        working = clock.beating.is_set()
        # No clock runs in an outage, so loading the matches that were due before it began would be waste.
        paused = bool(clock.outages) and clock.outages[-1][1] > now
        due_by = min(clock.settled, clock.outages[-1][0]) if paused else clock.settled
        due, unfiled = await asyncio.gather(
            self._logs.claim_deadlines(due_by if working else 0, now),
            self._logs.claim_unfiled(now if working else 0),
        )
        for match_id in due:
            self._commits.submit(match_id, self._expire, no_answer).rearm = True
        for match_id, count in unfiled:
            in_background(self._filing.refile(match_id, count))

    def _expire(self, state: Match | None, now: int, outages: Outages) -> tuple[Event, ...]:
        if state is None or state.outcome is not None:
            return ()
        deadline = state.deadline(outages)
        if deadline > self._clock.settled:
            return ()
        metrics.DEADLINE_LATENESS_SECONDS.observe(max(0, now - deadline) / 1000)
        return decide(state, Expire(), now, self._rng, outages)
