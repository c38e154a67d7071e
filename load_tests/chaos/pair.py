"""Two players that play one match at a time, on the replicas that a fault needs them on.

The guest has an ordinary account, so every limit binds it.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from salvo.load.chaos.clients import RecordedPlayer
from salvo.load.generator.plan import Plan
from salvo.load.generator.player import GeneratedPlayer
from salvo.load.generator.stream import run_stream
from salvo.load.generator.tally import LoadTally
from salvo.sdk import Client
from salvo.server.engine.rules import CLASSIC

_POLL_SECONDS = 0.02


class Pair:
    def __init__(self, shot_seconds: float, patience: float) -> None:
        self.tally = LoadTally()
        self.started = 0
        self.match_id = ""
        self.tokens: dict[RecordedPlayer, str] = {}
        plan = Plan(CLASSIC, matches=0, seconds=0, shot_time=shot_seconds)
        self.guest = RecordedPlayer(GeneratedPlayer("pair-guest", plan, self.tally))
        self.host = RecordedPlayer(GeneratedPlayer("pair-host", plan, self.tally, self.guest.name))
        self._patience = patience
        self._streams: list[asyncio.Task[None]] = []

    async def sign_up(self, operator: Client, guest: Client) -> None:
        await operator.create_player(self.host.name)
        self.tokens = {self.host: operator.token, self.guest: await guest.create_account(self.guest.name)}

    @asynccontextmanager
    async def in_battle(self, host_route: str, guest_route: str) -> AsyncIterator[str]:
        """A new match, from its first shot. Leaving the block waits for its end."""
        self._streams = [
            asyncio.create_task(run_stream(player, route, self.tokens[player], self.tally))
            for player, route in ((self.host, host_route), (self.guest, guest_route))
        ]
        try:
            shots = self.tally.shots
            self.host.start(1)
            self.started += 1
            await self._until("began", lambda: self.tally.shots > shots)
            self.match_id = next(reversed(self.host.histories))
            yield self.match_id
            await self._until("ended", self.is_over)
        finally:
            for stream in self._streams:
                stream.cancel()
            await asyncio.gather(*self._streams, return_exceptions=True)

    def is_over(self) -> bool:
        return self.match_id in self.host.over and self.match_id in self.guest.over

    async def _until(self, what: str, condition: Callable[[], bool]) -> None:
        give_up = asyncio.get_running_loop().time() + self._patience
        while not condition():
            if asyncio.get_running_loop().time() > give_up:
                raise TimeoutError(f"the match of {self.host.name} never {what}")
            await asyncio.sleep(_POLL_SECONDS)
            for stream in self._streams:
                if stream.done():
                    stream.result()
