"""Matches that a competition arranges: they start in placement, and count against no one's limits to start.

Each step can be repeated, so whoever finds an arrangement half done simply does it again.
"""

from collections.abc import Mapping
from random import SystemRandom

from salvo.server.engine.clock import Outages
from salvo.server.engine.commands import Void
from salvo.server.engine.decide import Events, decide
from salvo.server.engine.events import Accepted, Created, Event
from salvo.server.engine.match import Match
from salvo.server.engine.refusal import Refusal
from salvo.server.matches.commits import Commits, no_events
from salvo.server.matches.filing import Filing
from salvo.server.matches.mending import Mending


class Arranging:
    def __init__(self, commits: Commits, filing: Filing, mending: Mending) -> None:
        self._commits = commits
        self._filing = filing
        self._mending = mending

    async def start(self, terms: Created, clients: Mapping[str, str] | None = None) -> None:
        """Make the match, unless it exists. `clients` names the client that should get it, by player."""

        def ask(state: Match | None, now: int, outages: Outages) -> Events:
            return () if state else (Event(now, terms), Event(now, Accepted(terms.players)))

        await self._commits.do(terms.id, ask, askers=clients)
        await self._filing.done(terms.id)

    async def state(self, match_id: str) -> Match | None:
        return (await self._commits.do(match_id, no_events)).state

    async def void(self, match_id: str) -> Match | None:
        """Stop the match if it is live or set aside, and return how it stands."""

        def ask(state: Match | None, now: int, outages: Outages) -> Events:
            return decide(state, Void(), now, SystemRandom()) if state else ()

        try:
            cached = await self._commits.do(match_id, ask)
        except Refusal:
            if not await self._mending.end_if_aside(match_id):
                raise
            cached = await self._commits.do(match_id, no_events)
            await self._filing.refile(match_id, cached.count)
        await self._filing.done(match_id)
        return cached.state
