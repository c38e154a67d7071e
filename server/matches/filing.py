"""Filing: bringing the lists, the players' clients, the results and the archive in line with a match's phase.

The commit that changes a phase also puts the match in the outbox. The replica
that made it files at once, and any replica files what stays in the outbox. So
a filing happens at least once, and every step of it can be repeated. One that
keeps failing is set aside.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable

import structlog

from salvo.server import metrics
from salvo.server.chores import in_background
from salvo.server.engine.events import Ended
from salvo.server.engine.match import Match, Phase
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.archiving import Archiving, is_archived
from salvo.server.matches.aside import Aside
from salvo.server.matches.cached import CachedMatch
from salvo.server.matches.commits import Commits, no_events
from salvo.server.plays import needed_for
from salvo.server.store.accounts.directory import Directory, StoredPlayer
from salvo.server.store.matches import steps
from salvo.server.store.matches.inboxes import Inboxes
from salvo.server.store.matches.steps import Listing, Standing, Step

_log = structlog.get_logger()
_KEEP_WITHDRAWN_MS = 600_000
_UNPLAYED = (Phase.CHALLENGE, Phase.WITHDRAWN)
_TRIES = 3
_MOST_FAILING = 10_000
_PASSING = (Code.UNAVAILABLE, Code.STORE_FULL)


class Filing:
    def __init__(
        self,
        commits: Commits,
        inboxes: Inboxes,
        directory: Directory,
        aside: Aside,
        archiving: Archiving,
        keep_ms: int,
    ) -> None:
        self.on_over: list[Callable[[Match, int], Awaitable[None]]] = []
        """Told at least once of a withdrawal, or the end of a competition's game, and when that was."""
        self.on_ending: Callable[[], None] = lambda: None
        self._commits = commits
        self._inboxes = inboxes
        self._directory = directory
        self._keep_ms = keep_ms
        self._aside = aside
        self._archiving = archiving
        self._failures: Counter[str] = Counter()
        # Those who wait for a match's latest filing.
        self._latest: dict[str, list[asyncio.Future[None]]] = {}
        commits.on_new_phase = self._new_phase

    async def done(self, match_id: str) -> None:
        """Wait for this replica's filing of a match, so that its caller's next call sees the effect."""
        if match_id in self._latest:
            await self._turn_after(match_id)

    async def refile(self, match_id: str, count: int) -> None:
        if match_id in self._aside.matches:
            await self._aside.put_off(match_id, count)
        elif match_id not in self._latest:
            self._start(await self._commits.do(match_id, no_events), count)

    def _new_phase(self, cached: CachedMatch) -> None:
        state = cached.state
        assert state is not None
        if state.phase is Phase.PLACEMENT:
            metrics.MATCHES_STARTED.labels(metrics.rules_label(state.terms.rules)).inc()
        elif isinstance(state.outcome, Ended):
            reason, winner, players = state.outcome.reason.value, state.outcome.winner, state.terms.players
            self.on_ending()
            metrics.MATCHES_ENDED.labels(metrics.rules_label(state.terms.rules), reason).inc()
            winner_name = None if winner is None else players[winner]
            _log.info("match ended", match=cached.id, players=players, winner=winner_name, reason=reason)
        self._start(cached, cached.count)

    def _turn_after(self, match_id: str) -> asyncio.Future[None]:
        turn = asyncio.get_running_loop().create_future()
        self._latest[match_id].append(turn)
        return turn

    def _start(self, cached: CachedMatch, count: int) -> None:
        earlier = self._turn_after(cached.id) if cached.id in self._latest else None
        waiting = self._latest[cached.id] = []
        in_background(self._try(cached, count, earlier, waiting))

    async def _try(
        self,
        cached: CachedMatch,
        count: int,
        earlier: asyncio.Future[None] | None,
        waiting: list[asyncio.Future[None]],
    ) -> None:
        try:
            if earlier is not None:
                await earlier
            await self._file(cached, count)
            self._failures.pop(cached.id, None)
        except Exception as error:
            if (isinstance(error, Refusal) and error.code in _PASSING) or cached.id in self._aside.matches:
                return
            if len(self._failures) >= _MOST_FAILING:
                self._failures.clear()
            self._failures[cached.id] += 1
            if self._failures[cached.id] < _TRIES:
                raise
            cause = error.message if isinstance(error, Refusal) else "The server failed on it."
            self._aside.add(cached.id, "filing", cause)
            await self._inboxes.file((), steps.strike(cached.id, count))
            self._failures.pop(cached.id, None)
        finally:
            if self._latest.get(cached.id) is waiting:
                del self._latest[cached.id]
            for turn in waiting:
                if not turn.done():
                    turn.set_result(None)

    async def _file(self, cached: CachedMatch, count: int) -> None:
        match_id = cached.id
        if (state := cached.state) is not None and state.outcome is None:
            first = await self._steps(cached, state, None)
            if not await self._inboxes.file(first, steps.strike_if_live(match_id, count)):
                return
            # Another replica may have filed the end meanwhile, which this filing has just undone.
            cached = await self._commits.do(match_id, no_events)
        if (state := cached.state) is None or state.outcome is None:
            await self._inboxes.file((), steps.strike(match_id, count))
            return
        time, played = cached.event(cached.count).time_ms, isinstance(state.outcome, Ended)
        first = await self._steps(cached, state, time if played else None)
        if not played or is_archived(state.terms):
            writes = [self._inboxes.file(first), *(tell(state, time) for tell in self.on_over)]
            if played:
                writes.append(self._archiving.keep(match_id, time))
            await asyncio.gather(*writes)
            first = []
        keep_ms = self._keep_ms if played else min(self._keep_ms, _KEEP_WITHDRAWN_MS)
        await self._inboxes.file(first, steps.retire(match_id, count, keep_ms))

    async def _steps(self, cached: CachedMatch, state: Match, ended: int | None) -> list[Step]:
        match_id, terms = cached.id, state.terms
        archived_ms = self._archiving.keep_ms if ended is not None and is_archived(terms) else 0
        listing = Listing(match_id, cached.event(1).time_ms, state.outcome is not None, ended, archived_ms)
        listed: list[StoredPlayer | None] = [] if terms.private or state.phase in _UNPLAYED else [None]
        askers, needs, assignments = dict(cached.askers), needed_for(terms.rules.name), []
        for seat, name in enumerate(terms.players):
            if name and (player := await self._directory.player(name)):
                listed.append(player)
                asker = askers.get(player.name, "")
                assignments.append(steps.assign(player, match_id, _standing(state, seat), asker, needs))
        return steps.list_in(listed, listing, self._keep_ms) + assignments


def _standing(state: Match, seat: int) -> Standing:
    if state.phase is Phase.CHALLENGE:
        return "asking" if seat == state.terms.challenger else "offered"
    return "playing" if state.outcome is None else "over"
