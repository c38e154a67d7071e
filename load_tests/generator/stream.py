"""A player's Play stream, opened again on the next address whenever it breaks or falls silent."""

import asyncio
import math
import time
from collections.abc import Sequence
from typing import NoReturn, Protocol

import grpc

from salvo.load.generator.tally import Tally
from salvo.sdk._connection.channel import SILENCE_SECONDS, Attempts, Replicas, breakage
from salvo.sdk._connection.frames import PlayCall, write_frames
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1.matches_pb2 import Command, PlayResponse
from salvo.v1.matches_pb2_grpc import MatchServiceStub

_SLACK_SECONDS = 0.5


class Talker(Protocol):
    """What a stream carries frames for. It sets `ready` if it adds commands between frames."""

    name: str
    outbox: list[Command]
    ready: asyncio.Event

    def resume(self, now: float) -> None: ...

    def receive(self, frame: PlayResponse, now: float) -> None: ...


async def stay_connected(
    player: Talker,
    addresses: Sequence[str],
    token: str,
    tally: Tally,
    tls: grpc.ChannelCredentials | None = None,
) -> None:
    """Carry the player's frames until cancelled. Raises Refusal if no new stream could help."""
    metadata = (("authorization", f"Bearer {token}"), ("salvo-player", player.name))
    replicas = Replicas(",".join(addresses), patience=math.inf, tls=tls)
    replicas.reached = True  # The run has made contact, and it alone decides when to give up.
    attempts = Attempts(replicas)
    try:
        while True:
            try:
                await _carry(MatchServiceStub(attempts.channel()).Play(metadata=metadata), player)
            except (grpc.aio.AioRpcError, TimeoutError, Refusal) as error:
                refusal = breakage(error)
                if refusal.code is not Code.UNAVAILABLE:
                    tally.count_refusal(refusal)
                tally.reconnects += 1
                await attempts.failed(refusal)
    finally:
        await replicas.close()


async def _carry(call: PlayCall, player: Talker) -> NoReturn:
    ready, heard = player.ready, asyncio.Event()
    writer = asyncio.create_task(write_frames(call, player.outbox, ready, heard))
    try:
        player.resume(time.perf_counter())
        async with asyncio.timeout(SILENCE_SECONDS) as silence:
            put_off_at = time.perf_counter()
            while True:
                if player.outbox:
                    ready.set()
                frame = await call.read()
                if not isinstance(frame, PlayResponse):
                    raise Refusal(Code.UNAVAILABLE, "The server ended the stream.")
                heard.set()
                now = time.perf_counter()
                if now > put_off_at + _SLACK_SECONDS:  # A new timer for each frame costs as much as its shot.
                    put_off_at = now
                    silence.reschedule(asyncio.get_running_loop().time() + SILENCE_SECONDS + _SLACK_SECONDS)
                player.receive(frame, now)
    finally:
        writer.cancel()
        call.cancel()
