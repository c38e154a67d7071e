"""A leased bot at play: it attends as its player, and takes a seat in each match that it is given.

A version plays its matches to their end, on whichever host, so a new one takes over between games.
"""

import asyncio
from typing import NamedTuple, NoReturn

from salvo.host.installed import HostContext, InstalledVersion
from salvo.host.seat import HostedSeat
from salvo.sdk._connection.connection import Connection
from salvo.sdk._connection.stream import PlayerStream
from salvo.sdk._running.admission import RunnerAdmission
from salvo.sdk._running.pace import log
from salvo.server.engine.refusal import Refusal
from salvo.v1 import hosting_pb2 as pb

MOST_GAMES_OF_A_BOT = 16
"""Beyond this many, a challenge waits its turn."""
_SWEEP_SECONDS = 10


class _Identity(NamedTuple):
    token: str
    player: str


class HostedPlayer:
    def __init__(self, context: HostContext, leased: pb.LeasedBot) -> None:
        self._context = context
        self._name = leased.name
        own = context.calls.connection
        connection = Connection(own.replicas, _Identity(own.identity.token, leased.name))
        self._stream = PlayerStream(connection, self._assigned)
        self._admission = RunnerAdmission(MOST_GAMES_OF_A_BOT, None)
        self._tasks = asyncio.TaskGroup()
        self._seats: dict[str, HostedSeat] = {}
        self._assigned_again: set[str] = set()
        self._current = InstalledVersion(context, leased.name, leased.version)
        self._versions = {leased.version.version: self._current}

    def use(self, version: pb.BotVersion) -> None:
        self._current = self._installed(version)
        self._current.version = version

    def _installed(self, version: pb.BotVersion) -> InstalledVersion:
        return self._versions.setdefault(
            version.version, InstalledVersion(self._context, self._name, version)
        )

    async def run(self) -> None:
        """Play until cancelled."""
        try:
            async with self._tasks:
                self._tasks.create_task(self._sweep_versions())
                await self._stream.run()
        finally:
            for installed in self._versions.values():
                await installed.remove()

    async def _sweep_versions(self) -> NoReturn:
        outdated: set[str] = set()
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            # A match that was made just before a change of version may still be on its way, so wait a round.
            for name in outdated:
                if name in self._unused():
                    await self._versions.pop(name).remove()
            outdated = self._unused()

    def _unused(self) -> set[str]:
        return {name for name, it in self._versions.items() if it is not self._current and not it.playing}

    async def _choose(self, version: str) -> InstalledVersion:
        """Raises Refusal if the version is no longer kept. No other code may play under its name."""
        if not version:
            return self._current
        if version in self._versions:
            return self._versions[version]
        return self._installed(await self._context.calls.version(self._name, version))

    def _assigned(self, match_id: str) -> None:
        if match_id not in self._seats:
            self._seats[match_id] = HostedSeat(self._stream, match_id, self._admission, self._choose)
            self._tasks.create_task(self._play(match_id))
        elif self._seats[match_id].over:  # The store may have lost that end.
            self._assigned_again.add(match_id)

    async def _play(self, match_id: str) -> None:
        seat = self._seats[match_id]
        try:
            await seat.play()
        finally:
            await seat.stop_thinking()
        del self._seats[match_id]
        self._admission.release(match_id)
        printed = seat.installed.finish(match_id) if seat.installed else None
        if match_id in self._assigned_again:
            self._assigned_again.remove(match_id)
            self._assigned(match_id)
        if printed is not None:
            try:
                await self._context.calls.report_log(self._name, printed)
            except Refusal as refusal:
                log.warning("The log of %s in match %s was not kept. %s", self._name, match_id, refusal)
