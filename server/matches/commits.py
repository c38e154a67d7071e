"""Group commit: appends for many matches share one trip to the store.

A match has at most one append in flight, and its jobs are done in order. No
job is answered, and no event sent, before the store has confirmed the state
on which it was decided; that goes for refusals too. On a conflict the match
catches up and its jobs are decided again, which is also how it is first loaded.
A busy replica pauses between commits, and no seat is charged for the pause.
Whatever goes wrong with one match sets that match aside, and the batch goes on.
"""

import asyncio
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Mapping

import structlog

from salvo.server import metrics
from salvo.server.engine.clock import Outages, with_span
from salvo.server.engine.events import Accepted, Created, Ended, Event, FleetConfirmed, Shot, Withdrawn
from salvo.server.engine.match import Match, apply, begin, build
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.value import Value
from salvo.server.matches import entries
from salvo.server.matches.aside import Aside
from salvo.server.matches.cached import Answer, Ask, CachedMatch
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.feed import Feed
from salvo.server.matches.ids import checked_id
from salvo.server.matches.loading import Step, load, load_decided, unpacked
from salvo.server.matches.pacing import Pacing
from salvo.server.matches.whereabouts import Whereabouts
from salvo.server.store.matches.logs import (
    ARCHIVED,
    FILE,
    KEEP_DEADLINE,
    KNOWN_OVER,
    NO_DEADLINE,
    WAKE_ME,
    Append,
    Conflict,
    Logs,
    appends_in,
)
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.link import unavailable
from salvo.server.store.replicas.beats import Beat

_log = structlog.get_logger()
_MOST_IN_BATCH = 500
_MOST_IDLE = 512
_SLICE_SECONDS = 0.01
_FILED_FACTS = frozenset((Created, Accepted, Withdrawn, Ended))
_MOVES = (Shot, FleetConfirmed)


class CommandFailed(Refusal):
    """A job met a bug. Its input may be the cause, so that alone does not set a match aside."""

    def __init__(self) -> None:
        super().__init__(Code.INTERNAL, "The server failed on this command.")


class _Plan(Value, frozen=True):
    """What was decided for a match: a refusal or None for each job, and the last job's events."""

    cached: CachedMatch
    refusals: list[Refusal | None]
    steps: list[Step]
    append: Append


class Commits:
    def __init__(
        self, store: Store, logs: Logs, clock: ServiceClock, whereabouts: Whereabouts, aside: Aside
    ) -> None:
        self.cache: dict[str, CachedMatch] = {}
        self.whereabouts = whereabouts
        self.settled = 0  # The clock's, as it was when this batch's outages were looked up.
        self.on_new_phase: Callable[[CachedMatch], None] = lambda cached: None
        self._store = store
        self._logs = logs
        self._clock = clock
        self._aside = aside
        self._ready: deque[CachedMatch] = deque()
        self._held: list[CachedMatch] = []
        self._idle: OrderedDict[str, CachedMatch] = OrderedDict()
        self._work = asyncio.Event()
        self._pacing = Pacing()
        store.on_wake["grown"] = self.catch_up
        store.on_appends = self._take_appends
        store.on_break.append(self._release_held)
        clock.on_beat.append(self._release_held)

    @property
    def in_use(self) -> int:
        """How many matches are followed here, or have work waiting."""
        return len(self.cache) - len(self._idle)

    def lag(self) -> float:
        """How many seconds the next job has waited."""
        return time.monotonic() - self._ready[0].queued_at if self._ready else 0.0

    def submit(self, match_id: str, ask: Ask, answer: Answer) -> CachedMatch:
        cached = self.cache.get(match_id)
        if cached is None:
            cached = self.cache[match_id] = CachedMatch(checked_id(match_id))
        cached.jobs.append((ask, answer))
        if not cached.queued_at:
            if not cached.viewers:
                self._idle.pop(match_id, None)
            cached.queued_at = time.monotonic()
            self._ready.append(cached)
            self._work.set()
        return cached

    async def do(self, match_id: str, ask: Ask, askers: Mapping[str, str] | None = None) -> CachedMatch:
        """Submit a job and wait for it. Cancelling the wait does not cancel the job."""
        done: asyncio.Future[Refusal | None] = asyncio.get_running_loop().create_future()
        cached = self.submit(
            match_id, ask, lambda _, refusal: None if done.done() else done.set_result(refusal)
        )
        if askers:
            cached.askers = (*cached.askers, *askers.items())[-2:]
        if refusal := await done:
            raise refusal
        return cached

    def unfollow(self, match_id: str, feed: Feed) -> None:
        feed.following.discard(match_id)
        if cached := self.cache.get(match_id):
            self.whereabouts.note(cached, cached.viewers.pop(feed, None), "left")
            if not cached.viewers and not cached.queued_at:
                self._shelve(cached)

    async def run(self) -> None:
        while True:
            paused_at = await self._pause()
            while not self._ready:
                paused_at = None
                self._work.clear()
                await self._work.wait()
            metrics.COMMIT_WAIT_SECONDS.observe(self.lag())
            batch = [self._ready.popleft() for _ in range(min(len(self._ready), _MOST_IN_BATCH))]
            self._pacing.note((cached.id for cached in batch), time.monotonic())
            try:
                self.settled = self._clock.settled
                outages = await self.whereabouts.outages(batch)
            except Refusal as refusal:
                self._fail(batch, refusal)
                continue
            now = self._clock.now()
            paused_at = min(paused_at or now, now)
            if not self._clock.beating.is_set():
                self._fail(batch, unavailable())
            elif self._clock.may_have_missed_an_outage(now):
                self._held += batch
            elif plans := self._plans(batch, outages, paused_at, now):
                await self._commit(plans, paused_at, now)

    async def _pause(self) -> int | None:
        """Let a busy replica's batch grow. Returns when the pause began, if there was one."""
        seconds = self._pacing.pause(time.monotonic())
        if not seconds or len(self._ready) >= _MOST_IN_BATCH:
            return None
        began = self._clock.now()
        await self._store.collect_calls(seconds)
        return began

    def _plans(
        self, batch: list[CachedMatch], outages: dict[str, Outages], paused_at: int, now: int
    ) -> list[_Plan]:
        plans, of_all, aside = [], self._clock.troubles.of_all, self._aside.matches
        usual = with_span(of_all, paused_at, now)
        for cached in batch:
            if cached.id in aside:
                self._fail([cached], self._aside.refusal(cached.id))
                continue
            cached.outages = own = outages.get(cached.id, of_all)
            credited = usual if own is of_all else with_span(own, paused_at, now)
            try:
                if plan := self._plan(cached, now, credited):
                    plans.append(plan)
            except Exception:
                self._blame(cached)
        return plans

    def _plan(self, cached: CachedMatch, now: int, credited: Outages) -> _Plan | None:
        """Decide a match's jobs, up to the first that has events."""
        state = cached.state
        refusals: list[Refusal | None] = []
        events: tuple[Event, ...] = ()
        for ask, _ in cached.jobs:
            try:
                events = ask(state, now, credited)
            except Refusal as refusal:
                if refusal.code is Code.TOO_LATE and self._may_be_credited(cached, now):
                    self._clock.hurry()
                    self._held.append(cached)
                    return None
                refusal.__context__ = None  # A traceback would hold the plan in a cycle that is never freed.
                refusals.append(refusal.with_traceback(None))
                continue
            except Exception:
                _log.exception("command failed", match=cached.id)
                refusals.append(CommandFailed())
                continue
            refusals.append(None)
            if events:
                break
        stored: list[bytes] = []
        steps: list[Step] = []
        number, flags = cached.count, 0
        for event in events:
            state = begin(event) if state is None else apply(state, event)
            number += 1
            stored.append(data := entries.to_stored(number, event))
            steps.append(build(Step, (event, data, state)))
            if type(event.fact) in _FILED_FACTS:
                flags = FILE
        deadline = KEEP_DEADLINE
        if state is None or state.outcome is not None:
            deadline = NO_DEADLINE if events or cached.rearm else KEEP_DEADLINE
            if state is not None and not events:
                flags = KNOWN_OVER
        else:
            if events or cached.rearm:
                # New events may start the other seat's clock, whose own outages are not known yet.
                due = state.deadline(self._clock.troubles.of_all if events else cached.outages)
                # An early deadline only costs a second look, so one that is still far off stays as it is.
                if cached.rearm or not (now + due) // 2 < cached.armed <= due:
                    deadline = due
            if cached.wakes_on != self._store.replica:
                flags |= WAKE_ME
        append = Append(
            cached.partition, cached.key, cached.id, cached.count, cached.last, deadline, flags, stored
        )
        return _Plan(cached, refusals, steps, append)

    def _may_be_credited(self, cached: CachedMatch, now: int) -> bool:
        """Whether the clock has run out at a time that an outage not yet noticed could cover."""
        if cached.state is None or cached.state.outcome is not None:
            return False
        return self.settled < cached.state.deadline(cached.outages) <= now

    async def _commit(self, plans: list[_Plan], paused_at: int, now: int) -> None:
        replica, started = self._store.replica, time.perf_counter()
        try:
            conflicts = await self._logs.commit([plan.append for plan in plans], now)
        except Refusal as refusal:
            self._fail([plan.cached for plan in plans], refusal)
            return
        pause_at = time.perf_counter() + _SLICE_SECONDS
        metrics.COMMIT_SECONDS.observe(time.perf_counter() - started)
        metrics.COMMIT_MATCHES.observe(len(plans))
        shots, credited_ms, paused_ms = 0, 0, now - paused_at
        for plan in plans:
            cached, append = plan.cached, plan.append
            if cached.id in conflicts:
                continue
            try:
                for event, stored, state in plan.steps:
                    fact = event.fact
                    shots += type(fact) is Shot
                    if event.credited_ms > paused_ms and not cached.hosted:  # A pause is not an outage.
                        credited_ms += event.credited_ms - paused_ms
                    if (
                        isinstance(fact, _MOVES)
                        and fact.seat not in cached.viewers.values()
                        and not fact.automatic
                    ):
                        self.whereabouts.note(cached, fact.seat, "call")
                    cached.take(event, stored, state)
                if append.flags & FILE:
                    self.on_new_phase(cached)
            except Exception:
                self._blame(cached)
                continue
            if append.flags & WAKE_ME:
                cached.wakes_on = replica
            if append.deadline != KEEP_DEADLINE:
                cached.armed, cached.rearm = append.deadline, False
            for refusal_or_none in plan.refusals:
                _answer(cached, refusal_or_none)
            self._next(cached)
        metrics.SHOTS.inc(shots)
        if credited_ms:
            metrics.CREDITED_SECONDS.inc(credited_ms / 1000)
        for plan in plans if conflicts else ():
            if conflict := conflicts.get(plan.cached.id):
                metrics.CONFLICTS.inc(bool(plan.steps and plan.cached.count))
                self._resolve(plan.cached, conflict)
                if time.perf_counter() > pause_at:  # Replaying many logs must not starve the heartbeat.
                    await asyncio.sleep(0)
                    pause_at = time.perf_counter() + _SLICE_SECONDS

    def _resolve(self, cached: CachedMatch, conflict: Conflict) -> None:
        keep, tail = conflict
        if keep == ARCHIVED:
            tail, fault = unpacked(cached.id, tail[0])
            if fault:
                self._set_aside(cached, fault)
                return
            keep = cached.count if cached.last in tail else 0
            tail = tail[keep:]
        steps, fault = load(cached.id, cached.state if keep else None, keep, tail)
        if fault:
            self._set_aside(cached, fault)
            return
        cached.armed = 0
        if keep < cached.count:
            _log.warning("the store lost events", match=cached.id, known=cached.count, stored=len(tail))
            cached.start_over(steps)
        elif not self._take(cached, steps):
            return
        self._next(cached)

    def _take(self, cached: CachedMatch, steps: list[Step]) -> bool:
        """Move a match on by events that this replica did not decide. If that fails, it is set aside."""
        try:
            for event, stored, state in steps:
                cached.take(event, stored, state)
        except Exception:
            self._blame(cached)
            return False
        return True

    def _blame(self, cached: CachedMatch) -> None:
        _log.exception("match failed", match=cached.id)
        self._set_aside(cached, "the server failed on it")

    def _set_aside(self, cached: CachedMatch, cause: str) -> None:
        self._aside.add(cached.id, "match", cause)
        self._fail([cached], self._aside.refusal(cached.id))

    def _fail(self, batch: list[CachedMatch], refusal: Refusal) -> None:
        for cached in batch:
            cached.armed = 0
            while cached.jobs:
                _answer(cached, refusal)
            self._next(cached)

    def _next(self, cached: CachedMatch) -> None:
        if cached.jobs:
            cached.queued_at = time.monotonic()
            self._ready.append(cached)
        else:
            cached.queued_at = 0.0
            if not cached.viewers:
                self._shelve(cached)

    def _shelve(self, cached: CachedMatch) -> None:
        """Keep a match that no one follows among a bounded few, in case it is asked for again."""
        if self.cache.get(cached.id) is not cached:
            return  # It was forgotten while it had a job.
        self._idle[cached.id] = cached
        self._idle.move_to_end(cached.id)
        if len(self._idle) > _MOST_IDLE:
            del self.cache[self._idle.popitem(last=False)[0]]

    def forget(self) -> None:
        """Drop the matches that are idle or over, whose players' names may have been replaced."""
        for cached in list(self.cache.values()):
            if cached.id in self._idle or (cached.state and cached.state.outcome is not None):
                del self.cache[cached.id]
        self._idle.clear()

    def catch_up(self, match_ids: list[str]) -> None:
        for match_id in match_ids:
            if (cached := self.cache.get(match_id)) and (cached.viewers or cached.queued_at):
                self.submit(match_id, no_events, no_answer)

    def _take_appends(self, wake: bytes) -> None:
        """Take other replicas' events straight from a wake. Wherever that is in doubt, the log decides."""
        for match_id, deadline, last, events in appends_in(wake):
            if (cached := self.cache.get(match_id)) is None:
                continue
            in_step = cached.last == last and not cached.queued_at and match_id not in self._aside.matches
            if not (in_step and (steps := load_decided(match_id, cached.state, cached.count, events))):
                self.catch_up([match_id])
                continue
            if not self._take(cached, steps):
                continue
            if deadline != KEEP_DEADLINE:
                cached.armed = deadline
            if not cached.viewers:
                self._shelve(cached)

    def _release_held(self, _: Beat | None = None) -> None:
        for cached in self._held:
            self._next(cached)
        self._held.clear()
        self._work.set()


def _answer(cached: CachedMatch, refusal: Refusal | None) -> None:
    """Answer the oldest job."""
    try:
        _, answer = cached.jobs.pop(0)
        answer(cached, refusal)
    except Exception:
        _log.exception("answer failed", match=cached.id)


def no_events(state: Match | None, now: int, outages: Outages) -> tuple[Event, ...]:
    return ()


def no_answer(cached: CachedMatch, refusal: Refusal | None) -> None:
    """For a job that no one waits for."""
