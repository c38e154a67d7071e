"""The one place that opens a Play stream, and opens another whenever it breaks or falls silent.

What the frames mean is up to a FrameHandler, which does no I/O and never learns what carries them.
"""

import asyncio
import time
from collections.abc import Callable
from typing import NoReturn, Protocol

from salvo.sdk._connection.attempts import Attempts
from salvo.sdk._connection.channel import SILENCE_SECONDS
from salvo.sdk._connection.connection import Connection
from salvo.sdk._connection.frames import PlayCall, write_frames
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1.matches_pb2 import Command, PlayResponse
from salvo.v1.matches_pb2_grpc import MatchServiceStub


class FrameHandler(Protocol):
    """It sets `ready` if it adds to `unsent` between frames. `now` is by `time.perf_counter`."""

    unsent: list[Command]
    ready: asyncio.Event

    def resume(self, now: float) -> None:
        """Fill `unsent` for a new stream."""

    def receive(self, frame: PlayResponse, now: float) -> None:
        """Take in a frame. Raising a Refusal ends the stream, as if the server had sent it."""


async def stay_connected(
    connection: Connection, handler: FrameHandler, on_break: Callable[[Refusal], object]
) -> NoReturn:
    """Carry the handler's frames until cancelled. Raises Refusal if no new stream could help."""
    attempts = Attempts(connection.replicas, on_break)
    while True:
        async with attempts as channel:
            call = MatchServiceStub(channel).Play(metadata=connection.metadata())
            await _carry(call, handler, attempts.answered)


async def _carry(call: PlayCall, handler: FrameHandler, answered: Callable[[], None]) -> NoReturn:
    loop, heard, heard_at = asyncio.get_running_loop(), asyncio.Event(), time.perf_counter()
    # After a failed write, `call.read()` drops the frames that are left, and the status behind them.
    frames = aiter(call)
    silence = asyncio.timeout(None)
    timer: asyncio.TimerHandle

    # A new timer for each frame costs as much as its shot, so one timer looks back at when the last came.
    def check_silence() -> None:
        nonlocal timer
        if (left := heard_at + SILENCE_SECONDS - time.perf_counter()) > 0:
            timer = loop.call_later(left, check_silence)
        else:
            silence.reschedule(loop.time())

    timer = loop.call_later(SILENCE_SECONDS, check_silence)
    writer = asyncio.create_task(write_frames(call, handler.unsent, handler.ready, heard))
    try:
        handler.resume(heard_at)
        async with silence:
            while True:
                if handler.unsent:
                    handler.ready.set()
                frame = await anext(frames, None)
                if frame is None:
                    raise Refusal(Code.UNAVAILABLE, "the server closed the stream")
                heard.set()
                heard_at = time.perf_counter()
                handler.receive(frame, heard_at)
                answered()
    finally:
        timer.cancel()
        writer.cancel()
        call.cancel()
