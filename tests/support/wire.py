"""Players that use nothing but the generated stubs, so that tests see exactly what the server sends."""

import asyncio
import secrets
from contextlib import contextmanager

import grpc
import pytest

from salvo._wire.statuses import refusal_of, status_of
from salvo.server.engine.ship import Ship
from salvo.v1 import accounts_pb2, accounts_pb2_grpc, game_pb2, matches_pb2_grpc
from salvo.v1 import matches_pb2 as pb

CLASSIC = ("A1-E1", "A3-D3", "A5-C5", "A7-C7", "A9-B9")
TEN_SHIPS = ("A1-D1", "F1-H1", "A3-C3", "E3-F3", "H3-I3", "A5-B5", "D5", "F5", "H5", "J5")
EMPTY_WATER = [f"{column}{row}" for row in (10, 8) for column in "ABCDEFGHIJ"]


def fleet(*ships):
    return game_pb2.Fleet(ships=[game_pb2.Ship(at=at) for at in ships])


def squares(*ships):
    return [str(cell) for at in ships for cell in Ship.parse(at).cells]


def kinds(events):
    return [event.WhichOneof("fact") for event in events]


@contextmanager
def refused(code):
    """Expect a call to fail with this code, under the status that the catalogue gives it."""
    seen = []
    with pytest.raises(grpc.aio.AioRpcError) as failure:
        yield seen
    seen.append(refusal_of(failure.value))
    assert seen[0].code == code, seen[0]
    assert failure.value.code() == status_of(seen[0].code)
    assert failure.value.details().startswith(f"{code}: ")


async def write(call, message):
    """Write to a stream. If the call ends first, raise the status that the server gave it.

    A plain `call.write` that fails has grpc.aio replace that status with INTERNAL. A cancelled one does not.
    """
    writing = asyncio.create_task(call.write(message))
    call.add_done_callback(lambda _: writing.cancel())
    try:
        await writing
    except (asyncio.CancelledError, asyncio.InvalidStateError):
        if asyncio.current_task().cancelling() or not call.done():
            raise
        await call.wait_for_connection()  # On a call that has ended, this raises its status.


class Wire:
    """One player on one replica. `await ada.Fire(match_id=..., at=...)` calls the RPC of that name."""

    plays = "2"

    def __init__(self, address, name="", token="", options=()):
        self.name, self.token = name, token
        self.channel = grpc.aio.insecure_channel(
            address, options=[("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1), *options]
        )
        self.matches = matches_pb2_grpc.MatchServiceStub(self.channel)
        self.accounts = accounts_pb2_grpc.AccountServiceStub(self.channel)

    @classmethod
    async def new(cls, address, **account):
        player = cls(address, account.pop("name", None) or f"p{secrets.token_hex(5)}")
        player.token = (await player.CreateAccount(name=player.name, **account)).token
        return player

    def at(self, address):
        return Wire(address, self.name, self.token)

    @property
    def metadata(self):
        who = (("authorization", f"Bearer {self.token}"), ("salvo-player", self.name)) if self.token else ()
        return (*who, ("salvo-plays", self.plays)) if self.plays else who

    def __getattr__(self, rpc):
        stub, messages = (self.matches, pb) if hasattr(self.matches, rpc) else (self.accounts, accounts_pb2)
        request = getattr(messages, f"{rpc}Request")
        return lambda **fields: getattr(stub, rpc)(request(**fields), metadata=self.metadata, timeout=60)

    async def events(self, match_id):
        return list((await self.GetMatch(match_id=match_id)).events)

    async def wait_for(self, match_id, kind):
        """The match's events up to the first of this kind."""
        events, call = [], self.Follow(match_id=match_id)
        try:
            async for message in call:
                for event in message.events:
                    events.append(event)
                    if event.HasField(kind):
                        return events
        finally:
            call.cancel()
        raise AssertionError(f"no {kind} in {kinds(events)}")

    def play(self):
        return Frames(self.matches.Play(metadata=self.metadata))


class Frames:
    """A Play stream, with all that it has received."""

    def __init__(self, call):
        self.call = call
        self.events, self.replies, self.assigned = [], [], []

    async def send(self, *commands):
        await write(self.call, pb.PlayRequest(commands=commands))

    async def read_until(self, condition):
        async with asyncio.timeout(30):
            while not (value := condition()):
                frame = await self.call.read()
                self.events += frame.events
                self.replies += frame.replies
                self.assigned += frame.assigned
        return value

    async def ask(self, **request):
        tag = secrets.randbits(60) + 1
        await self.send(pb.Command(id=tag, **request))
        return (await self.read_until(lambda: [reply for reply in self.replies if reply.id == tag]))[0]


async def placing(one, other, **terms):
    match_id = (await one.Challenge(opponent=other.name, **terms)).match.id
    await other.Accept(match_id=match_id)
    return match_id


async def battle(one, other, ships=CLASSIC, **terms):
    """A match whose firing is about to start: its id, who fires first and who second."""
    match_id = await placing(one, other, **terms)
    for player in (one, other):
        await player.ConfirmFleet(match_id=match_id, fleet=fleet(*ships))
    first = (await one.events(match_id))[4].battle_started.first
    return (match_id, other, one) if first else (match_id, one, other)


async def play_out(match_id, winner, loser):
    """The first to fire sinks the whole classic fleet, while the other misses."""
    targets = squares(*CLASSIC)
    for at, miss in zip(targets, EMPTY_WATER, strict=False):
        await winner.Fire(match_id=match_id, at=at)
        if at != targets[-1]:
            await loser.Fire(match_id=match_id, at=miss)
