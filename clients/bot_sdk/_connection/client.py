"""A typed client for the plain calls.

No protobuf message or gRPC error reaches the caller.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterable
from pathlib import Path
from typing import Any, Self

from salvo._wire.events import decode_event
from salvo._wire.game import decode_fleet, decode_rules, encode_fleet, encode_rules, encode_time_control
from salvo.sdk._connection.answers import (
    Account,
    Kind,
    MatchSummary,
    Player,
    Standing,
    decode_account,
    decode_player,
    decode_standing,
    decode_summary,
    kind_number,
    scope_number,
)
from salvo.sdk._connection.attempts import Attempts
from salvo.sdk._connection.channel import SILENCE_SECONDS, Replicas, tls_credentials
from salvo.sdk._connection.connection import Connection
from salvo.sdk._connection.feed import FeedReader, Update
from salvo.sdk._connection.queue import LadderWaiter, log_notice
from salvo.sdk._connection.rpcs import Rpcs
from salvo.server.engine.cell import Cell
from salvo.server.engine.clock import TimeControl
from salvo.server.engine.events import Shot
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import PRESETS, Rules
from salvo.server.engine.ship import Fleet, Ship
from salvo.v1 import ladder_pb2
from salvo.v1 import matches_pb2 as pb
from salvo.v1.matches_pb2_grpc import MatchServiceStub as Matches


class Client:
    """Calls the service at `server`, which is HOST:PORT or several with commas. Use it with `async with`.

    An address such as ws://HOST:PORT or wss://HOST/PATH uses the server's HTTP port in place of gRPC.

    It acts as `player`, or else as the account's own player. A refused call
    raises `Refusal`. An outage is ridden out for `patience` seconds, but a
    server that has never answered is given up after two.

    With `tls`, the server needs a certificate from a public authority. `ca_file`
    names a PEM file of authorities to trust instead, and implies `tls`.
    """

    def __init__(
        self,
        server: str,
        token: str = "",
        *,
        player: str = "",
        patience: float = 60.0,
        tls: bool = False,
        ca_file: str | Path | None = None,
    ) -> None:
        self.token = token
        self.player = player
        self._replicas = Replicas(server, patience, tls_credentials(tls, ca_file))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._replicas.close()

    async def create_account(
        self, name: str, *, kind: Kind = "bot", invitation: str = "", scopes: Iterable[str] = ()
    ) -> str:
        """Make an account with a player of the same name. Returns its token, which this client then uses."""
        made = await self._rpcs.create_account(
            name=name, kind=kind_number(kind), invitation=invitation, scopes=map(scope_number, scopes)
        )
        self.token = made.token
        return self.token

    async def get_account(self) -> Account:
        return decode_account(await self._rpcs.get_account())

    async def create_player(self, name: str, *, kind: Kind = "bot", version: str = "") -> Player:
        """Add a player to the account, or set the version of one that it has."""
        answer = await self._rpcs.create_player(name=name, kind=kind_number(kind), version=version)
        return decode_player(answer.player)

    async def list_rules(self) -> list[Rules]:
        answer = await self._rpcs.list_rules()
        return [decode_rules(rules) for rules in answer.rules]

    async def challenge(
        self,
        opponent: str = "",
        *,
        rules: str | Rules = "classic",
        time_control: TimeControl | None = None,
        private: bool = False,
    ) -> MatchSummary:
        """Ask a player for a match. With no opponent, the answer has an invitation code to share."""
        clock = encode_time_control(time_control) if time_control else None
        answer = await self._rpcs.challenge(
            opponent=opponent, time_control=clock, private=private, **rules_fields(rules)
        )
        return decode_summary(answer.match)._replace(invitation_code=answer.invitation_code)

    async def accept(self, match_id: str = "", *, invitation_code: str = "") -> MatchSummary:
        answer = await self._rpcs.accept(match_id=match_id, invitation_code=invitation_code)
        return decode_summary(answer.match)

    async def decline(self, match_id: str) -> None:
        await self._rpcs.decline(match_id=match_id)

    async def cancel(self, match_id: str) -> None:
        await self._rpcs.cancel(match_id=match_id)

    async def draw_fleet(self, rules: str | Rules = "classic", *, match_id: str = "") -> Fleet:
        """A random layout for a rule set, or for a match's own rules. It binds no one."""
        return decode_fleet((await self._rpcs.draw_fleet(match_id=match_id, **rules_fields(rules))).fleet)

    async def confirm_fleet(self, match_id: str, fleet: Iterable[Ship]) -> None:
        await self._rpcs.confirm_fleet(match_id=match_id, fleet=encode_fleet(tuple(fleet)))

    async def fire(self, match_id: str, at: Cell | str, shot_number: int = 0) -> Shot:
        """Fire the seat's shot `shot_number`, counted from 1. Leaving it out costs a call to look it up."""
        shot_number = shot_number or await self._next_shot_number(match_id)
        answer = await self._rpcs.fire(match_id=match_id, at=str(at), shot_number=shot_number)
        event = decode_event(answer.event, match_id)
        assert event is not None and isinstance(event.fact, Shot)
        return event.fact

    async def fire_volley(
        self, match_id: str, squares: Iterable[Cell | str], shot_number: int = 0
    ) -> tuple[Shot, ...]:
        """Fire a whole turn, whose first shot is `shot_number`. Returns the shots that landed, in order."""
        volley = list(map(str, squares))
        if len(volley) == 1:
            return (await self.fire(match_id, volley[0], shot_number),)
        shot_number = shot_number or await self._next_shot_number(match_id)
        answer = await self._rpcs.fire(match_id=match_id, volley=volley, shot_number=shot_number)
        events = [decode_event(event, match_id) for event in answer.events]
        return tuple(event.fact for event in events if event and isinstance(event.fact, Shot))

    async def _next_shot_number(self, match_id: str) -> int:
        """Without a number, a retry could fire twice."""
        now = (await self.get_match(match_id))[-1]
        return now.state.sides[now.seat or 0].fired + 1

    async def resign(self, match_id: str) -> None:
        await self._rpcs.resign(match_id=match_id)

    async def rematch(self, match_id: str) -> MatchSummary:
        """Offer to play an ended match again, or accept the opponent's offer."""
        return decode_summary((await self._rpcs.rematch(match_id=match_id)).match)

    async def get_match(self, match_id: str) -> list[Update]:
        """The match so far, event by event. The last update is how it stands."""
        answer = await self._rpcs.get_match(match_id=match_id)
        seat = answer.match.seat if answer.match.HasField("seat") else None
        return FeedReader(match_id).catch_up(
            pb.FollowResponse(events=answer.events, clock=answer.clock, seat=seat)
        )

    async def list_matches(self, player: str = "", *, ended: bool = False) -> AsyncGenerator[MatchSummary]:
        """Live or ended matches, newest first: one player's, or all public ones. Pages come as needed."""
        async for match in self._rpcs.list_matches(player=player, ended=ended):
            yield decode_summary(match)

    async def queue(
        self,
        rules: str = "classic",
        *,
        timeout: float | None = None,
        on_notice: Callable[[str], object] = log_notice,
    ) -> str | None:
        """Wait for one rated game, and return its match's id. It is already in placement.

        None means that `timeout` seconds passed and the ticket was taken back in time. Cancelling
        takes it back too. `on_notice` hears why the wait is long, such as a pause.
        """
        queue = LadderWaiter(connection_of(self), rules, on_notice)
        timer = None if timeout is None else asyncio.get_running_loop().call_later(timeout, queue.close)
        try:
            return await queue.next_match()
        finally:
            if timer:
                timer.cancel()

    async def list_standings(
        self, rules: str = "classic", *, kind: Kind = "bot", season: int = 0
    ) -> AsyncGenerator[Standing]:
        """A ladder's standings, best first: in the latest season, or the one with this number.

        The first 1,000 come from one fit. Beyond them, a refit can repeat or skip a player.
        """
        ladder = ladder_pb2.LadderId(rules=rules, kind=kind_number(kind))
        async for standing in self._rpcs.list_standings(ladder=ladder, season=season, page_size=1000):
            yield decode_standing(standing)

    async def follow(self, match_id: str, after: int = 0) -> AsyncGenerator[Update]:
        """Each event after number `after`, past and then live, to the end. A broken feed resumes itself."""
        feed, attempts = FeedReader(match_id), Attempts(self._replicas)
        while not feed.over:
            async with attempts as channel:
                call = Matches(channel).Follow(feed.resume(), metadata=connection_of(self).metadata())
                take = feed.catch_up
                try:
                    while not feed.over:
                        async with asyncio.timeout(SILENCE_SECONDS):
                            answer = await call.read()
                        if not isinstance(answer, pb.FollowResponse):
                            raise Refusal(Code.UNAVAILABLE, "the feed ended before the match")
                        attempts.answered()
                        if any(event.rewound for event in answer.events):
                            after = 0
                        for update in take(answer):
                            if update.number > after:
                                yield update
                        take = feed.updates
                finally:
                    call.cancel()

    @property
    def _rpcs(self) -> Rpcs:
        return Rpcs(connection_of(self))


def rules_fields(rules: str | Rules) -> dict[str, Any]:
    """The fields of a request that choose its rules. A server that reads only names refuses a custom one."""
    if isinstance(rules, str):
        return {"rules": rules}
    return {"rules": rules.name, "rule_set": None if rules in PRESETS.values() else encode_rules(rules)}


def connection_of(client: Client) -> Connection:
    """For the rest of Salvo, which needs more of a client than its users do. It is not exported."""
    return Connection(client._replicas, client)
