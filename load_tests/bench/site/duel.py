"""One long match, whose shots are timed as a bot on a gRPC stream sees them."""

import asyncio
import secrets
import time
from random import Random
from typing import Any, Self

import grpc

from salvo.sdk._connection.channel import open_channel
from salvo.server.engine.rules import CLASSIC
from salvo.server.engine.ship import Ship
from salvo.v1 import accounts_pb2, game_pb2
from salvo.v1 import matches_pb2 as pb
from salvo.v1.accounts_pb2_grpc import AccountServiceStub
from salvo.v1.matches_pb2_grpc import MatchServiceStub

_FLEET = ("A1-E1", "A3-D3", "A5-C5", "A7-C7", "A9-B9")
_SHIPS = [cell for at in _FLEET for cell in Ship.parse(at).cells]
# Water first, and one square short of winning.
_TARGETS = [str(cell) for cell in sorted(CLASSIC.sea.cells, key=_SHIPS.__contains__)][:-1]
_NO_HURRY = game_pb2.TimeControl(placement_ms=600_000, shot_ms=600_000)
MOST_SHOTS = 2 * len(_TARGETS)


class Duel:
    """Within its block, the battle has started."""

    def __init__(self, address: str) -> None:
        self._channel = open_channel(address)
        self._streams: list[Any] = []
        self._commands = 0

    async def __aenter__(self) -> Self:
        accounts: Any = AccountServiceStub(self._channel)
        matches: Any = MatchServiceStub(self._channel)
        names = [f"duel-{secrets.token_hex(4)}" for _ in range(2)]
        for name in names:
            token = (await accounts.CreateAccount(accounts_pb2.CreateAccountRequest(name=name))).token
            self._streams.append(matches.Play(metadata=(("authorization", f"Bearer {token}"),)))
        challenge = pb.ChallengeRequest(opponent=names[1], time_control=_NO_HURRY)
        self.id: str = (await self._ask(0, challenge=challenge)).challenge.match.id
        await self._ask(1, accept={"match_id": self.id})
        fleet = {"ships": [{"at": at} for at in _FLEET]}
        for seat in (0, 1):
            await self._ask(seat, confirm_fleet={"match_id": self.id, "fleet": fleet})
        for seat in (0, 1):
            turn = (await self._ask(seat, follow={"match_id": self.id})).follow.clock.turn
        self._streams = self._streams[::-1] if turn else self._streams
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._channel.close()

    async def play(self, shots: int, per_second: float) -> list[float]:
        """The milliseconds from each shot to its result. The match ends by resignation."""
        rng, taken = Random(shots), []
        for number in range(shots):
            # At an even pace, each shot could miss the work that the one before it caused.
            await asyncio.sleep(rng.expovariate(per_second))
            began = time.perf_counter()
            await self._ask(number % 2, fire={"match_id": self.id, "at": _TARGETS[number // 2]})
            taken.append((time.perf_counter() - began) * 1000)
        await self._ask(0, resign={"match_id": self.id})
        return taken

    async def _ask(self, seat: int, **command: Any) -> Any:
        self._commands += 1
        stream = self._streams[seat]
        await stream.write(pb.PlayRequest(commands=[pb.Command(id=self._commands, **command)]))
        while (frame := await stream.read()) is not grpc.aio.EOF:
            for reply in frame.replies:
                if reply.HasField("error"):
                    raise RuntimeError(f"A player was refused: {reply.error.message}")
                return reply
        raise RuntimeError("A player's stream ended.")
