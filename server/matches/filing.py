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
from salvo.server.engine.events import Ended, Withdrawn
from salvo.server.engine.match import Match, Phase
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.archiving import Archiving, is_archived
from salvo.server.matches.aside import Aside
from salvo.server.matches.cached import CachedMatch
from salvo.server.matches.commits import Commits, no_events
from salvo.server.plays import needed_for
from salvo.server.store.accounts.directory import Directory
from salvo.server.store.matches.inboxes import Inboxes, Listing, Standing
from salvo.server.store.matches.logs import Logs

_log = structlog.get_logger()
_KEEP_WITHDRAWN_MS = 600_000
_TRIES = 3
_MOST_FAILING = 10_000
_PASSING = (Code.UNAVAILABLE, Code.STORE_FULL)


class Filing:
    def __init__(
        self,
        commits: Commits,
        logs: Logs,
        inboxes: Inboxes,
        directory: Directory,
        aside: Aside,
        archiving: Archiving,
        keep_ms: int,
    ) -> None:
        self.on_over: list[Callable[[Match, int], Awaitable[None]]] = []
        """Told of a match that is over, and when it ended, at least once."""
        self.on_ending: Callable[[], None] = lambda: None
        self._commits = commits
        self._logs = logs
        self._inboxes = inboxes
        self._directory = directory
        self._keep_ms = keep_ms
        self._aside = aside
        self._archiving = archiving
        self._failures: Counter[str] = Counter()
        self._latest: dict[str, asyncio.Task[None]] = {}
        commits.on_new_phase = self._new_phase

    async def done(self, match_id: str) -> None:
        """Wait for this replica's filing of a match, so that its caller's next call sees the effect."""
        if task := self._latest.get(match_id):
            await asyncio.wait([task])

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

    def _start(self, cached: CachedMatch, count: int) -> None:
        task = self._latest[cached.id] = in_background(self._try(cached, count, self._latest.get(cached.id)))
        task.add_done_callback(lambda _: self._latest.get(cached.id) is task and self._latest.pop(cached.id))

    async def _try(self, cached: CachedMatch, count: int, earlier: asyncio.Task[None] | None) -> None:
        if earlier is not None:
            await asyncio.wait([earlier])
        try:
            await self._file(cached, count)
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
            await self._logs.filed(cached.id, count, 0)
        self._failures.pop(cached.id, None)

    async def _file(self, cached: CachedMatch, count: int) -> None:
        while (state := cached.state) is not None:
            await self._list(cached, state)
            if state.outcome is not None:
                break
            # Another replica may have filed the end meanwhile, which this filing has just undone.
            cached = await self._commits.do(cached.id, no_events)
            if cached.state is not None and cached.state.outcome is None:
                break
        keep_ms = 0
        if state is not None and state.outcome is not None:
            keep_ms = (
                min(self._keep_ms, _KEEP_WITHDRAWN_MS)
                if isinstance(state.outcome, Withdrawn)
                else self._keep_ms
            )
        await self._logs.filed(cached.id, count, keep_ms)

    async def _list(self, cached: CachedMatch, state: Match) -> None:
        first, latest = cached.event(1), cached.event(cached.count)
        over, terms = state.outcome is not None, state.terms
        listing = Listing(
            cached.id, first.time_ms, over, latest.time_ms if state.phase is Phase.ENDED else None
        )
        archived = listing.ended is not None and is_archived(terms)
        if archived:
            listing = listing._replace(archived_ms=self._archiving.keep_ms)
        players = [await self._directory.player(name) if name else None for name in terms.players]
        needs = needed_for(terms.rules.name)
        writes: list[Awaitable[object]] = []
        if not terms.private and state.phase not in (Phase.CHALLENGE, Phase.WITHDRAWN):
            writes.append(self._inboxes.list_match(None, listing))
        for seat, player in enumerate(players):
            if player is not None:
                standing = _standing(state, seat)
                client = dict(cached.askers).get(player.name, "")
                writes.append(self._inboxes.list_match(player, listing))
                writes.append(self._inboxes.assign(player, cached.id, standing, client, needs))
        if over:
            writes += [tell(state, latest.time_ms) for tell in self.on_over]
        if archived:
            writes.append(self._archiving.keep(cached.id, latest.time_ms))
        await asyncio.gather(*writes)


def _standing(state: Match, seat: int) -> Standing:
    if state.phase is Phase.CHALLENGE:
        return "asking" if seat == state.terms.challenger else "offered"
    return "playing" if state.outcome is None else "over"
