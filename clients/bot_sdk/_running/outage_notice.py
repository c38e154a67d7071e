"""A runner whose client never gives up says when it is waiting for the server, and when that is over."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from salvo.sdk._connection.channel import SILENCE_SECONDS, Replicas
from salvo.sdk._connection.stream import PlayerStream
from salvo.sdk._running.pace import log

_LOOK_SECONDS = 0.5


async def tell_outages(stream: PlayerStream, replicas: Replicas, meanwhile: Callable[[], None]) -> NoReturn:
    """A break as short as a replica's restart is not told. A longer one calls `meanwhile` often."""
    where = ", ".join(replicas.addresses)
    while True:
        await stream.broken.wait()
        if not await _attends_within(stream, SILENCE_SECONDS):
            log.warning("Cannot reach %s. The bot waits for it, however long that takes.", where)
            while not await _attends_within(stream, _LOOK_SECONDS):
                meanwhile()
            log.warning("The server at %s is back.", where)


async def _attends_within(stream: PlayerStream, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            return await stream.attending.wait()
    return False
