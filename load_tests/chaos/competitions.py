"""A ladder and one tournament after another, kept going through the faults by the public API alone.

Every entrant has an account of its own. Once told to wind down, nothing new is queued for or opened.
"""

import asyncio
import itertools
import time
from collections.abc import Sequence

from salvo.load.chaos.clients import RecordedPlayer
from salvo.load.chaos.standings import Published, PublishedTournament
from salvo.sdk import Client
from salvo.sdk._connection.client import connection_of
from salvo.sdk._connection.queue import LadderWaiter
from salvo.sdk._connection.rpcs import Rpcs
from salvo.v1 import ladder_pb2
from salvo.v1 import tournaments_pb2 as pb
from salvo.v1.game_pb2 import TimeControl

RULES = "classic"

_FORMATS = (
    pb.TOURNAMENT_FORMAT_SINGLE_ELIMINATION,
    pb.TOURNAMENT_FORMAT_SWISS,
    pb.TOURNAMENT_FORMAT_ROUND_ROBIN,
)
_GAMES_IN_A_SERIES = 3
_RATED_GAMES_AT_ONCE = 3
_POLL_SECONDS = 0.1
_REFIT_SECONDS = 30


class Competitions:
    def __init__(self, operator: Client, shot_seconds: float) -> None:
        self._operator = operator
        self._rpcs = Rpcs(connection_of(operator))
        self._clock = TimeControl(shot_ms=round(shot_seconds * 1000), reserve_ms=0)
        self._queues: list[LadderWaiter] = []
        self._tournaments: list[str] = []
        self._open = True

    async def open_ladder(self) -> None:
        await self._rpcs.update_ladder(
            ladder=ladder_pb2.LadderId(rules=RULES), time_control=self._clock, reason="a chaos run"
        )

    def wind_down(self) -> None:
        self._open = False
        for queue in self._queues:
            queue.close()

    async def climb(self, client: Client, entrant: RecordedPlayer) -> None:
        """Keep a few rated games going."""
        queue = LadderWaiter(connection_of(client), RULES, on_notice=lambda _: None)
        self._queues.append(queue)
        given: set[str] = set()
        while self._open and (match_id := await queue.next_match()):
            given.add(match_id)
            while len(given - entrant.over) >= _RATED_GAMES_AT_ONCE:
                await asyncio.sleep(_POLL_SECONDS)
        while given - entrant.over:
            await asyncio.sleep(_POLL_SECONDS)

    async def hold_tournaments(self, entrants: Sequence[str]) -> None:
        for number, format in enumerate(itertools.cycle(_FORMATS), 1):
            name = f"cup-{number}"
            terms = pb.TournamentTerms(
                name=name, format=format, rules=RULES, time_control=self._clock, games=_GAMES_IN_A_SERIES
            )
            await self._rpcs.create_tournament(terms=terms)
            self._tournaments.append(name)
            for player in entrants:
                await self._rpcs.enter_tournament(name=name, player=player)
            await self._rpcs.start_tournament(name=name)
            while (await self._tournament(name)).phase == pb.TOURNAMENT_PHASE_RUNNING:
                await asyncio.sleep(_POLL_SECONDS)
            if not self._open:
                return

    async def published(self) -> Published:
        """What a reader is told, once the standings have had time to catch up with the results."""
        operator, ladder = self._operator, ladder_pb2.LadderId(rules=RULES)
        published = Published([result async for result in self._rpcs.list_results(ladder=ladder)])
        deadline = time.monotonic() + _REFIT_SECONDS
        while True:
            published.standings = [line async for line in operator.list_standings(RULES)]
            seats = sum(line.games for line in published.standings)
            if seats >= 2 * len(published.results) or time.monotonic() > deadline:
                break
            await asyncio.sleep(_POLL_SECONDS)
        published.tables = [await self._table(name) for name in self._tournaments]
        return published

    async def _tournament(self, name: str) -> pb.Tournament:
        return (await self._rpcs.get_tournament(name=name)).tournament

    async def _table(self, name: str) -> PublishedTournament:
        return PublishedTournament(
            await self._tournament(name),
            [entrant async for entrant in self._rpcs.list_entrants(name=name)],
            [pairing async for pairing in self._rpcs.list_pairings(name=name)],
        )
