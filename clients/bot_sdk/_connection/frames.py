"""Putting a Play stream's commands into frames.

A frame costs a replica as much as several shots do, and a write returns long before the replica has read it.
So a frame holds what piled up until the replica next spoke: the busier the replica, the fuller the frames.
A lone shot has no frame ahead of it, and leaves at once.
"""

import asyncio
from contextlib import suppress
from typing import TypeAlias

import grpc

from salvo.v1.matches_pb2 import Command, PlayRequest, PlayResponse

PlayCall: TypeAlias = "grpc.aio.StreamStreamCall[PlayRequest, PlayResponse]"
MAX_FRAME_COMMANDS = 1000
# A hold is charged to the seat, so it ends within 20 ms, even by a timer that is a little late.
_HOLD_SECONDS = 0.018


async def write_frames(
    call: PlayCall, unsent: list[Command], ready: asyncio.Event, heard: asyncio.Event
) -> None:
    """Set `ready` after adding to `unsent`, and `heard` for each frame from the replica.

    Run it as a task of its own, which is cancelled when the call ends.
    """
    # If a write fails because the call has ended, grpc.aio puts INTERNAL in place of the status that the
    # replica sent (github.com/grpc/grpc/issues/36066). A write that is cancelled leaves the status alone.
    writer = asyncio.current_task()

    def stop_writing(_: object) -> None:
        if writer:
            writer.cancel()

    call.add_done_callback(stop_writing)
    may_hold = False  # The first frame has none ahead of it.
    with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):  # The reader learns why.
        while await ready.wait():
            if may_hold and not heard.is_set() and len(unsent) < MAX_FRAME_COMMANDS:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_HOLD_SECONDS):
                        await heard.wait()
            frame = PlayRequest(commands=unsent[:MAX_FRAME_COMMANDS])
            del unsent[:MAX_FRAME_COMMANDS]
            if not unsent:
                ready.clear()
            if frame.commands:
                may_hold = not unsent  # What did not fit may have been held already.
                heard.clear()
                await call.write(frame)
