"""Making clocks run out with no client connected.

Any replica may expire a due match, and the commit's check makes that happen
once. A match that turns out not to be due, because of an outage, gets its
deadline written again.
"""

import asyncio
from functools import partial
from typing import TypeGuard

from salvo.server import metrics
from salvo.server.chores import in_background
from salvo.server.engine.clock import Outages
from salvo.server.engine.commands import Expire
from salvo.server.engine.decide import Events
from salvo.server.engine.match import Match, Phase
from salvo.server.engine.refusal import Refusal
from salvo.server.matches import hosted_clock
from salvo.server.matches.aside import Aside
from salvo.server.matches.cached import CachedMatch
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.commits import CommandFailed, Commits
from salvo.server.matches.credit import awaited
from salvo.server.matches.filing import Filing
from salvo.server.matches.rulebook import Rulebook
from salvo.server.store.accounts.directory import Directory
from salvo.server.store.matches.logs import Logs


class Deadlines:
    def __init__(
        self,
        commits: Commits,
        logs: Logs,
        clock: ServiceClock,
        filing: Filing,
        aside: Aside,
        directory: Directory,
        rulebook: Rulebook,
        host_patience: float,
    ) -> None:
        self._commits = commits
        self._logs = logs
        self._clock = clock
        self._filing = filing
        self._aside = aside
        self._directory = directory
        self._rulebook = rulebook
        self._host_patience_ms = int(host_patience * 1000)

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
            self._commits.submit(match_id, partial(self._look, match_id), self._looked)
        for match_id, count in unfiled:
            in_background(self._filing.refile(match_id, count))

    def _is_due(self, state: Match | None, outages: Outages) -> TypeGuard[Match]:
        return bool(state and state.outcome is None and state.deadline(outages) <= self._commits.settled)

    def _look(self, match_id: str, state: Match | None, now: int, outages: Outages) -> Events:
        # A match that is due keeps its claim, so one that waits for a host is seen again when that ends.
        self._commits.cache[match_id].rearm = not self._is_due(state, outages)
        return ()

    def _looked(self, cached: CachedMatch, refusal: Refusal | None) -> None:
        if refusal is None and self._is_due(cached.state, cached.outages):
            in_background(self._run_out(cached.id, cached.state))
        self._note_failure(cached, refusal)

    async def _run_out(self, match_id: str, due: Match) -> None:
        names, rules = due.terms.players, due.terms.rules
        players = [await self._directory.player(name) if name else None for name in names]
        hosted = tuple(seat for seat, player in enumerate(players) if player and player.hosted)
        # A crowded fleet is slow to draw, and inside the commit that would hold up every other match.
        unplaced = set(awaited(due)).difference(hosted) if due.phase is Phase.PLACEMENT else ()
        command = Expire(hosted, tuple([await self._rulebook.draw_fleet(rules) for _ in unplaced]))

        def ask(state: Match | None, now: int, outages: Outages) -> Events:
            if not self._is_due(state, outages) or state.terms.players != names:
                return ()
            events = hosted_clock.expire(state, command, self._host_patience_ms, now, outages)
            if events and not hosted:
                metrics.DEADLINE_LATENESS_SECONDS.observe(max(0, now - state.deadline(outages)) / 1000)
            return events

        self._commits.submit(match_id, ask, self._note_failure)

    def _note_failure(self, cached: CachedMatch, refusal: Refusal | None) -> None:
        if refusal is None:
            return
        if cached.id in self._aside.matches:
            in_background(self._aside.put_off(cached.id))
        elif isinstance(refusal, CommandFailed):
            self._aside.add(cached.id, "match", "the server failed when its clock ran out")
