"""One process's share of a run: it starts its matches, keeps their pace, and sees them out.

It always ends: it replaces no match once told that the time is up, and gives up when no event arrives.
"""

import asyncio
import math
import random
import time
from typing import Literal

from salvo._tuning import collect_seldom, defer_other_threads
from salvo.load.generator.groups import LoadTarget, form_groups
from salvo.load.generator.pace import FixedRatePace, ThinkingPace
from salvo.load.generator.plan import Plan
from salvo.load.generator.stream import GeneratedClient, route_from, run_stream
from salvo.load.generator.tally import LoadTally
from salvo.sdk import Client
from salvo.sdk._connection.channel import tls_credentials

Order = Literal["measure", "time up"]

PATIENCE_SECONDS = 30.0

_POLL_SECONDS = 0.02
_PACE_SECONDS = 0.001
_CALLS_AT_ONCE = 32
_MOST_STARTING = {"ladder": 1000, "crowd": 100}


class LoadShare:
    def __init__(self, target: LoadTarget, plan: Plan, tally: LoadTally) -> None:
        self._target = target
        self._plan = plan
        self._tally = tally
        self._tls = tls_credentials(target.tls, target.ca_file)
        thinking = ThinkingPace(plan.think_time) if plan.think_time else None
        self._pace = FixedRatePace(plan.rate, tally) if plan.rate else thinking
        self._groups = form_groups(target, plan, tally, self._pace)
        self._unfinished = self._groups.copy()
        self._started = 0
        self._connected: list[GeneratedClient] = []
        self._tasks: dict[GeneratedClient | str, asyncio.Task[None]] = {}
        self._failure: BaseException | None = None
        self._churning = True
        tally.opens = math.inf

    async def prepare(self) -> None:
        """Make the players."""
        addresses, token, tls, ca_file, _ = self._target
        names = {client.name for group in self._groups for client in group.clients}
        async with Client(
            ",".join(addresses), token, patience=PATIENCE_SECONDS, tls=tls, ca_file=ca_file
        ) as api:

            async def create() -> None:
                while names:
                    await api.create_player(names.pop())

            for outcome in await asyncio.gather(
                *(create() for _ in range(_CALLS_AT_ONCE)), return_exceptions=True
            ):
                if outcome:
                    raise outcome

    def obey(self, order: Order) -> None:
        now = time.perf_counter()
        if order == "measure":
            self._tally.opens = now
            defer_other_threads()
            return
        if self._plan.steady:
            self._tally.closes = now
        self._churning = False
        for group in self._groups:
            group.host.wind_down(now)
            group.guest.wind_down(now)

    async def play(self) -> None:
        """Raises Refusal if the server will not have the run."""
        collector = collect_seldom(lambda: self._started, lambda: len(self._connected))
        self._watch("collector", asyncio.create_task(collector))  # A pause would pass for latency.
        if self._pace:
            self._watch("pace", asyncio.create_task(self._keep_pace(self._pace)))
        try:
            await self._see_out()
        finally:
            for task in self._tasks.values():
                task.cancel()
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _see_out(self) -> None:
        plan, tally = self._plan, self._tally
        start = now = tally.last_event_at = time.perf_counter()
        cpu, to_drop = time.thread_time(), 0.0
        while self._started < plan.matches or self._busy():
            self._ramp_up(now - start, now)
            before, cpu_before = now, cpu
            asleep = time.perf_counter()
            await asyncio.sleep(_POLL_SECONDS)
            now, cpu = time.perf_counter(), time.thread_time()
            tally.count_effort(cpu - cpu_before, now - asleep - _POLL_SECONDS, now)
            if self._failure:
                raise self._failure
            if (
                now - tally.last_event_at
                > PATIENCE_SECONDS + plan.longest_pause + plan.ramp_up / plan.matches
            ):
                tally.abandoned = True
                tally.errors["UNFINISHED"] += max(tally.live, 1)
                return
            drops, to_drop = divmod(to_drop + (now - before) * plan.churn * self._churning, 1)
            for client in random.sample(self._connected, min(int(drops), len(self._connected))):
                tally.reconnects += 1
                self._connect(client, random.randrange(len(self._target.addresses)))

    def _busy(self) -> bool:
        """A group that has played all its matches is not looked at again: a crowd has thousands."""
        while self._unfinished and not any(client.busy for client in self._unfinished[-1].clients):
            self._unfinished.pop()
        return bool(self._unfinished)

    def _ramp_up(self, elapsed: float, now: float) -> None:
        plan = self._plan
        due = math.floor(plan.matches * elapsed / plan.ramp_up) + 1 if plan.ramp_up else plan.matches
        due = min(due, plan.matches, self._tally.matches_begun + _MOST_STARTING[plan.profile])
        for number in range(self._started, due):
            group = self._groups[number % len(self._groups)]
            if number < len(self._groups):
                # The clients of a group start on different replicas, as strangers would.
                for place, client in enumerate(group.clients, number):
                    self._connected.append(client)
                    self._connect(client, place)
            group.host.start(1, now)
            self._started += 1

    def _connect(self, client: GeneratedClient, place: int) -> None:
        """Give a client a new connection, dropping the one that it has."""
        if old := self._tasks.get(client):
            old.cancel()
        route = route_from(place, self._target.addresses)
        connection = run_stream(client, route, self._target.token, self._tally, self._tls)
        self._watch(client, asyncio.create_task(connection))

    def _watch(self, owner: GeneratedClient | str, task: asyncio.Task[None]) -> None:
        def note_failure(done: asyncio.Task[None]) -> None:
            if not done.cancelled():
                self._failure = done.exception()

        self._tasks[owner] = task
        task.add_done_callback(note_failure)

    async def _keep_pace(self, pace: ThinkingPace | FixedRatePace) -> None:
        while True:
            await asyncio.sleep(_PACE_SECONDS)
            pace.release(time.perf_counter())
