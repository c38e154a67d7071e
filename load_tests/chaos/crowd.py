"""All the clients of a run: a pair of players for each rule set, spectators, and competitions' entrants.

The two players of a pair start on different replicas, and move on whenever their streams break.
One of them speaks gRPC, and the other is on a WebSocket.
"""

import asyncio
import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Sequence

from salvo.load.chaos.clients import STRANGER, RecordedPlayer, RecordedSpectator
from salvo.load.chaos.competitions import RULES, Competitions
from salvo.load.chaos.entrant import CompetingPlayer
from salvo.load.chaos.history import History
from salvo.load.chaos.pair import Pair
from salvo.load.generator.plan import Plan
from salvo.load.generator.player import GeneratedPlayer
from salvo.load.generator.stream import route_from, run_stream
from salvo.load.generator.tally import LoadTally
from salvo.sdk import Client
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import ORIGINAL_RULES, PRESETS, VOLLEY, Rules, ShipClass

SHOT_SECONDS = 2.0
"""Shorter than most faults, so that one which is not credited costs a match."""
PATIENCE_SECONDS = 60.0

_MOST_LIVE = 600
"""One process plays every seat. With thousands of matches live, its own turn-round nears a shot's time."""
_WATCH_ONE_IN = 10
_ASK_AGAIN_SECONDS = 0.5
_ENTRANTS = 4
_POLL_SECONDS = 0.02
_CUSTOM = Rules(
    "squall",
    (ShipClass("frigate", 4), ShipClass("frigate", 4), ShipClass("sloop", 2), ShipClass("skiff", 1)),
    ships_may_touch=False,
    fire_again_on_hit=True,
    hit_names_ship=False,
    mark_water=True,
    width=13,
    height=7,
    shots=3,
)
_NEWER_RULES = VOLLEY, _CUSTOM


class Crowd:
    def __init__(self, addresses: Sequence[str], web_addresses: Sequence[str]) -> None:
        self.tally = LoadTally()
        self.started = 0
        self._addresses = addresses
        self._transports = addresses, [f"ws://{address}" for address in web_addresses]
        self._on_websockets: list[RecordedPlayer | RecordedSpectator] = []
        self._pairs_in_use = len(ORIGINAL_RULES) + len(_NEWER_RULES)
        self._spectators = [
            RecordedSpectator(f"spectator-{place}", self.tally) for place in range(len(addresses))
        ]
        self._audience = itertools.cycle(
            [each for spectator in self._spectators for each in (spectator, *[None] * (_WATCH_ONE_IN - 1))]
        )
        self._hosts, self._guests = [], []
        for rules in (*ORIGINAL_RULES, *_NEWER_RULES):
            plan = Plan(rules, matches=0, seconds=0, shot_time=SHOT_SECONDS)
            guest = GeneratedPlayer(f"{rules.name}-guest", plan, self.tally)
            host = GeneratedPlayer(f"{rules.name}-host", plan, self.tally, guest.name)
            self._guests.append(RecordedPlayer(guest))
            self._hosts.append(RecordedPlayer(host, self._offer_to_spectators))
        self._groups: list[Sequence[RecordedPlayer | RecordedSpectator]] = [
            self._hosts,
            self._guests,
            self._spectators,
        ]
        self._sides = itertools.cycle((self._hosts, self._guests))
        plan = Plan(PRESETS[RULES], matches=0, seconds=0)
        # Entrants never run out of games, so their events must not hide that the others are stuck.
        self.entrants_tally = LoadTally()
        self._climbers, self._contenders = (
            [
                RecordedPlayer(CompetingPlayer(f"{side}-{number}", plan, self.entrants_tally))
                for number in range(_ENTRANTS)
            ]
            for side in ("climber", "contender")
        )
        self._players = [*self._hosts, *self._guests, *self._climbers, *self._contenders]
        self._clients: list[Client] = []
        self.operator = self._client(0)
        self.competitions = Competitions(self.operator, SHOT_SECONDS)
        self.pair = Pair(SHOT_SECONDS, PATIENCE_SECONDS)
        self.strangers_token = ""
        self._streams: list[asyncio.Task[None]] = []
        self._competing: list[asyncio.Task[None]] = []

    async def connect(self) -> None:
        operator = self.operator
        token = await operator.create_account("chaos", scopes=["load", "admin"])
        for offset, group in enumerate(self._groups):
            for place, member in enumerate(group, offset):
                await operator.create_player(member.name)
                self._stream(member, place, token, self.tally)
        await self.pair.sign_up(operator, self._client(0))
        self.strangers_token = await self._client(0).create_account(STRANGER)
        await self.competitions.open_ladder()
        for place, entrant in enumerate((*self._climbers, *self._contenders)):
            client = self._client(place)
            self._stream(entrant, place, await client.create_account(entrant.name), self.entrants_tally)
            if entrant in self._climbers:
                self._competing.append(asyncio.create_task(self.competitions.climb(client, entrant)))
        names = [entrant.name for entrant in self._contenders]
        self._competing.append(asyncio.create_task(self.competitions.hold_tournaments(names)))

    async def disconnect(self) -> None:
        tasks = [*self._streams, *self._competing]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for client in self._clients:
            await client.close()

    def start(self, matches: int, *, stall: bool) -> None:
        """Start matches, spread over the rule sets. With `stall`, a seat stalls in one of them."""
        pairs = self._pairs_in_use
        if stall:
            next(self._sides)[self.started % pairs].stall()
        for number in range(self.started, self.started + matches):
            self._hosts[number % pairs].start(1)
        self.started += matches

    async def leave_newer_rules(self) -> bool:
        """Play out the matches that a released replica could not read, and start no more of them."""
        first = self._pairs_in_use = len(ORIGINAL_RULES)
        players = *self._hosts[first:], *self._guests[first:]

        def in_play(each: RecordedPlayer) -> bool:
            return each.player.busy or any(it.watches(each.histories) for it in self._spectators)

        return await self._until(lambda: not any(map(in_play, players)))

    async def return_to_newer_rules(self) -> None:
        """Wait until every replica has seen that the released one is gone."""
        if self._pairs_in_use == len(self._hosts):
            return
        async with asyncio.timeout(PATIENCE_SECONDS):
            for address in self._addresses:
                async with Client(address, self.strangers_token, player=STRANGER) as stranger:
                    while not await _may_play_volleys(stranger):
                        await asyncio.sleep(_ASK_AGAIN_SECONDS)
        self._pairs_in_use = len(self._hosts)

    @property
    def seats_on_websockets(self) -> int:
        return sum(len(each.histories) for each in self._on_websockets if isinstance(each, RecordedPlayer))

    async def has_room(self) -> bool:
        return await self._until(lambda: self.tally.live <= _MOST_LIVE)

    async def shots_land(self) -> bool:
        before = self.tally.shots
        return await self._until(lambda: self.tally.shots > before)

    async def stallers_lose(self) -> bool:
        """Wait for the proof that clocks are running again."""
        return await self._until(lambda: not any(each.stalling for each in (*self._hosts, *self._guests)))

    async def matches_end(self) -> bool:
        def over() -> bool:
            busy = any(each.player.busy for each in self._players)
            busy |= not all(task.done() for task in self._competing)
            return not busy and not any(spectator.busy for spectator in self._spectators)

        return await self._until(over, self.entrants_tally)

    def histories(self) -> dict[str, list[History]]:
        by_match = defaultdict(list)
        clients: list[RecordedPlayer | RecordedSpectator] = [*self._players, *self._spectators]
        for client in (*clients, self.pair.host, self.pair.guest):
            for match_id, history in client.histories.items():
                by_match[match_id].append(history)
        return by_match

    def _client(self, place: int) -> Client:
        self._clients.append(Client(route_from(place, self._addresses), patience=PATIENCE_SECONDS))
        return self._clients[-1]

    def _stream(
        self, client: RecordedPlayer | RecordedSpectator, place: int, token: str, tally: LoadTally
    ) -> None:
        if on_websocket := place % 2:
            self._on_websockets.append(client)
        route = route_from(place, self._transports[on_websocket])
        self._streams.append(asyncio.create_task(run_stream(client, route, token, tally)))

    def _offer_to_spectators(self, match_id: str) -> None:
        if spectator := next(self._audience):
            spectator.watch(match_id)

    async def _until(self, condition: Callable[[], bool], *others: LoadTally) -> bool:
        """False once no event has come for too long. Raises what a client could not ride through."""
        began = time.perf_counter()
        while not condition():
            latest = max(began, *(tally.last_event_at for tally in (self.tally, *others)))
            if time.perf_counter() - latest > PATIENCE_SECONDS:
                return False
            await asyncio.sleep(_POLL_SECONDS)
            for task in (*self._streams, *self._competing):
                if task.done():
                    task.result()
        return True


async def _may_play_volleys(client: Client) -> bool:
    try:
        invitation = await client.challenge(rules=VOLLEY.name)
    except Refusal as refusal:
        if refusal.code is not Code.WRONG_PHASE:
            raise
        return False
    await client.cancel(invitation.id)
    return True
