"""A host: it renews its leases every second, and runs exactly the bots and trials that they list.

A bot or a trial that breaks down here is begun again at the next renewal, and troubles no other.
"""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, NamedTuple

from salvo.host.calls import HostCalls
from salvo.host.confined_bot import BotSettings
from salvo.host.installed import HostContext, InstalledVersion
from salvo.host.player import HostedPlayer
from salvo.host.scratch import scratch_folder
from salvo.host.trial import trial
from salvo.host.warm import WarmPlaces
from salvo.sdk._connection.connection import Connection
from salvo.sdk._running.pace import log
from salvo.server.engine.refusal import Refusal
from salvo.v1 import hosting_pb2 as pb

PROCESSES_FOR_A_GAME = 4
"""Two play it, and two stay warm for the games to come."""
_RENEW_SECONDS = 1
_FAREWELL_SECONDS = 2
_TRIALS_AT_ONCE = 4
_FETCHES_AT_ONCE = 2


class Capacity(NamedTuple):
    bots: int
    games: int


async def run_host(
    connection: Connection, capacity: Capacity, settings: BotSettings, on_ready: Callable[[], object]
) -> None:
    """Run until cancelled, and then hand the bots back. Raises Refusal if the service will not have it."""
    calls = HostCalls(connection)
    leases = await calls.lease(*capacity)
    settings = settings._replace(log_bytes=leases.log_bytes, host_patience_seconds=leases.patience_ms / 1000)
    on_ready()
    with scratch_folder() as folder:
        places = WarmPlaces(PROCESSES_FOR_A_GAME * capacity.games)
        work = _LeasedWork(HostContext(calls, folder, settings, places, asyncio.Semaphore(_FETCHES_AT_ONCE)))
        try:
            while True:
                work.follow(leases)
                with suppress(TimeoutError):
                    await asyncio.wait_for(work.tried.wait(), _RENEW_SECONDS)
                work.tried.clear()
                leases = await calls.lease(*capacity)
        finally:
            await work.stop()
            with suppress(TimeoutError, Refusal):  # The leases then lapse by themselves.
                await asyncio.wait_for(calls.leave(), _FAREWELL_SECONDS)


class _LeasedWork:
    def __init__(self, context: HostContext) -> None:
        self.tried = asyncio.Event()
        """A trial has been reported, so a new version or the next trial is there for the asking."""
        self._context = context
        self._players: dict[str, HostedPlayer] = {}
        self._running: dict[str, asyncio.Task[None]] = {}
        self._trying = asyncio.Semaphore(_TRIALS_AT_ONCE)

    def follow(self, leases: pb.LeaseResponse) -> None:
        bots = {each.name: each for each in leases.bots}
        trials = {f"The trial of {each.name} {each.version.version}": each for each in leases.trials}
        for name, task in self._running.items():
            if name not in bots and name not in trials and not task.cancelling():
                task.cancel()
        for name, leased in bots.items():
            if name not in self._running:
                self._players[name] = HostedPlayer(self._context, leased)
                self._start(name, self._players[name].run())
            self._players[name].use(leased.version)
        for name, leased in trials.items():
            if name not in self._running:
                self._start(name, self._try(leased))

    async def stop(self) -> None:
        self.follow(pb.LeaseResponse())
        await asyncio.gather(*self._running.values(), return_exceptions=True)

    def _start(self, name: str, work: Coroutine[Any, Any, None]) -> None:
        def reap(task: asyncio.Task[None]) -> None:
            del self._running[name]
            self._players.pop(name, None)
            error = None if task.cancelled() else task.exception()
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            if error:
                unexpected = None if isinstance(error, Refusal | OSError) else error
                log.warning("%s broke off, and will be begun again. %s", name, error, exc_info=unexpected)

        self._running[name] = asyncio.create_task(work)
        self._running[name].add_done_callback(reap)

    async def _try(self, leased: pb.LeasedBot) -> None:
        version, installed = leased.version, InstalledVersion(self._context, leased.name, leased.version)
        async with self._trying:
            try:
                folder, settings = await installed.unpacked(), self._context.settings
                rules = await self._context.calls.rules(version.rules)
                outcome = await trial(folder, version.run, version.params, rules, settings)
                outcome.version = version.version
                await self._context.calls.report_trial(leased.name, outcome)
            finally:
                await installed.remove()
        self.tried.set()
