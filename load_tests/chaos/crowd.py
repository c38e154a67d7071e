"""All the clients of a run: a pair of players for each rule set, and a spectator for each replica.

The two players of a pair start on different replicas, and move on whenever their streams break.
"""

import asyncio
import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Sequence

from salvo.load.chaos.clients import Spectator, Witness
from salvo.load.chaos.history import History
from salvo.load.plan import Plan
from salvo.load.player import Player
from salvo.load.stream import stay_connected
from salvo.load.tally import Tally
from salvo.sdk import Client
from salvo.server.engine.rules import PRESETS

SHOT_SECONDS = 2.0
"""Shorter than most faults, so that one which is not credited costs a match."""
PATIENCE_SECONDS = 60.0

_WATCH_ONE_IN = 10
_POLL_SECONDS = 0.02


class Crowd:
    def __init__(self, addresses: Sequence[str]) -> None:
        self.tally = Tally()
        self.started = 0
        self._addresses = addresses
        self._spectators = [Spectator(f"spectator-{place}") for place in range(len(addresses))]
        self._audience = itertools.cycle(
            [each for spectator in self._spectators for each in (spectator, *[None] * (_WATCH_ONE_IN - 1))]
        )
        self._hosts, self._guests = [], []
        for rules in PRESETS.values():
            plan = Plan(rules, matches=0, seconds=0, shot_time=SHOT_SECONDS)
            guest = Player(f"{rules.name}-guest", plan, self.tally)
            host = Player(f"{rules.name}-host", plan, self.tally, guest.name)
            self._guests.append(Witness(guest, 1, lambda _: None))
            self._hosts.append(Witness(host, 0, self._offer_to_spectators))
        self._groups: list[Sequence[Witness | Spectator]] = [self._hosts, self._guests, self._spectators]
        self._sides = itertools.cycle((self._hosts, self._guests))
        self._streams: list[asyncio.Task[None]] = []

    async def connect(self) -> None:
        async with Client(",".join(self._addresses)) as client:
            token = await client.create_account("chaos", scopes=["load"])
            for offset, group in enumerate(self._groups):
                for place, talker in enumerate(group, offset):
                    await client.create_player(talker.name)
                    first = place % len(self._addresses)
                    route = [*self._addresses[first:], *self._addresses[:first]]
                    self._streams.append(
                        asyncio.create_task(stay_connected(talker, route, token, self.tally, None))
                    )

    async def disconnect(self) -> None:
        for stream in self._streams:
            stream.cancel()
        await asyncio.gather(*self._streams, return_exceptions=True)

    def start(self, matches: int, *, stall: bool) -> None:
        """Start matches, spread over the rule sets. With `stall`, a seat stalls in one of them."""
        pairs = len(self._hosts)
        if stall:
            next(self._sides)[self.started % pairs].stall()
        for number in range(self.started, self.started + matches):
            self._hosts[number % pairs].start(1)
        self.started += matches

    async def shots_land(self) -> bool:
        before = self.tally.shots
        return await self._until(lambda: self.tally.shots > before)

    async def stallers_lose(self) -> bool:
        """Wait for the proof that clocks are running again."""
        return await self._until(lambda: not any(each.stalling for each in (*self._hosts, *self._guests)))

    async def matches_end(self) -> bool:
        def over() -> bool:
            busy = any(each.player.busy for each in (*self._hosts, *self._guests))
            return not busy and not any(spectator.latest for spectator in self._spectators)

        return await self._until(over)

    def histories(self) -> dict[str, list[History]]:
        by_match = defaultdict(list)
        for group in self._groups:
            for client in group:
                for match_id, history in client.histories.items():
                    by_match[match_id].append(history)
        return by_match

    def _offer_to_spectators(self, match_id: str) -> None:
        if spectator := next(self._audience):
            spectator.watch(match_id)

    async def _until(self, condition: Callable[[], bool]) -> bool:
        """False once no event has come for too long. Raises what a client could not ride through."""
        began = time.perf_counter()
        while not condition():
            if time.perf_counter() - max(began, self.tally.last_event_at) > PATIENCE_SECONDS:
                return False
            failed, _ = await asyncio.wait(
                self._streams, timeout=_POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
            for stream in failed:
                stream.result()
        return True
