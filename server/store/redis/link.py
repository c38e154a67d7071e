"""The two connections to one primary: one for commands, and one for wakes.

Commands that pile up while a batch is in flight go out as the next batch.
Nothing is retried here, apart from a script that the store has not run
because it did not have it. A command that meets damaged data fails alone. Any
other trouble ends `run` with an exception.
"""

import asyncio
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import hiredis
import structlog
from redis.asyncio.connection import AbstractConnection
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import NoScriptError, OutOfMemoryError, RedisError, ResponseError

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.redis.scripts import SOURCES
from salvo.server.store.redis.topology import fields, hang_up

_log = structlog.get_logger()
ANSWER_SECONDS = 3.0
_MOST_NAMED = 8
_SCRIPT_FAILED = re.compile(r"(user_script:|(hash )?value is not).*@user_script", re.DOTALL)
_WAIT_MS = 1000
# A script, because a full store refuses a plain SET.
_FENCE = "#!lua flags=allow-oom\nredis.call('SET', KEYS[1], '', 'PX', 1000)"

Argument = bytes | str | int | float
_Call = tuple[tuple[Argument, ...], asyncio.Future[Any]]


def unavailable() -> Refusal:
    return Refusal(Code.UNAVAILABLE, "This replica cannot reach its store. Try again.", 0.2)


def _if_confirmed(on_appends: Callable[[bytes], None], wake: bytes, call: asyncio.Future[Any]) -> None:
    if call.exception() is None:
        on_appends(wake)


class Link:
    def __init__(
        self, commands: AbstractConnection, wakes: AbstractConnection, fence: bytes, wait_replicas: int
    ) -> None:
        self._commands = commands
        self._wakes = wakes
        self._fence = fence
        self._wait_replicas = wait_replicas
        self._queued: list[_Call] = []
        self._sent: list[_Call] = []
        self._work = asyncio.Event()
        self._pongs: list[asyncio.Future[Any]] = []
        self._closed = False

    async def open(self, channels: Sequence[bytes]) -> None:
        await self._commands.send_command("HELLO", 2)
        if fields(await self._commands.read_response())["role"] != b"master":
            raise RedisConnectionError("That server is a replica, not a primary.")
        # One command each, since the channels are in different slots.
        await self._wakes.send_packed_command(
            self._wakes.pack_commands([("SSUBSCRIBE", channel) for channel in channels])
        )
        for _ in channels:
            await self._wakes.read_response()

    def call(self, command: tuple[Argument, ...]) -> asyncio.Future[Any]:
        future = asyncio.get_running_loop().create_future()
        self._queued.append((command, future))
        self._work.set()
        return future

    async def ping(self) -> None:
        """Return once every wake published so far has been heard."""
        if self._closed:  # Sending would open the connection again, with no one to read it.
            raise unavailable()
        pong = asyncio.get_running_loop().create_future()
        self._pongs.append(pong)
        with suppress(RedisError):  # The reader meets the same failure, and closing the link ends the wait.
            await self._wakes.send_command("PING")
        await pong

    async def run_commands(self, sending: asyncio.Event) -> None:
        while True:
            await self._work.wait()
            await sending.wait()
            self._work.clear()
            self._sent, self._queued = self._queued, []
            async with asyncio.timeout(ANSWER_SECONDS):
                answers = await self._exchange([command for command, _ in self._sent])
            for (command, future), answer in zip(self._sent, answers, strict=True):
                self._deliver(command, future, answer)
            self._sent = []

    async def run_wakes(self, on_wake: Callable[[str], None], on_appends: Callable[[bytes], None]) -> None:
        while True:
            kind, *rest = await self._wakes.read_response()
            if kind == b"smessage":
                channel, message = rest
                if not channel.endswith(keys.APPENDS):
                    on_wake(message.decode())
                elif self._wait_replicas:
                    # The store's replicas may lack these events yet. Any later call's WAIT covers them.
                    self.call(("PING",)).add_done_callback(partial(_if_confirmed, on_appends, message))
                else:
                    on_appends(message)
            elif kind != b"pong":
                raise RedisConnectionError("A partition has moved to another shard.")
            elif not (pong := self._pongs.pop(0)).done():
                pong.set_result(None)

    async def close(self) -> None:
        self._closed = True
        for future in [future for _, future in self._sent + self._queued] + self._pongs:
            if not future.done():
                future.set_exception(unavailable())
        for connection in (self._commands, self._wakes):
            await hang_up(connection)

    async def _exchange(self, commands: list[Any]) -> list[Any]:
        count = len(commands)
        if self._wait_replicas:
            # WAIT covers this connection's last write. The fence puts that after all that the batch read.
            commands += [("EVAL", _FENCE, 1, self._fence), ("WAIT", self._wait_replicas, _WAIT_MS)]
        await self._commands.send_packed_command(b"".join(map(hiredis.pack_command, commands)), False)
        answers = []
        for _ in commands:
            try:
                answers.append(await self._commands.read_response())
            except ResponseError as error:
                answers.append(error)
        if self._wait_replicas:
            for answer in answers[count:]:
                if isinstance(answer, ResponseError):
                    raise answer
            if answers[-1] < self._wait_replicas:
                raise RedisConnectionError(
                    f"--wait-replicas is {self._wait_replicas}, but {answers[-1]} confirmed a write."
                )
        return answers[:count]

    def _deliver(self, command: tuple[Argument, ...], future: asyncio.Future[Any], answer: Any) -> None:
        if future.done():
            return
        if not isinstance(answer, ResponseError):
            future.set_result(answer)
        elif isinstance(answer, NoScriptError) and isinstance(command[1], bytes):
            self._queued.append((("EVAL", SOURCES[command[1]], *command[2:]), future))
            self._work.set()
        elif isinstance(answer, OutOfMemoryError):
            message = "The store is full, so nothing new can be made. Running matches go on."
            future.set_exception(Refusal(Code.STORE_FULL, message))
        elif "WRONGTYPE" in str(answer) or (
            type(answer) is ResponseError and _SCRIPT_FAILED.match(str(answer))
        ):
            # One damaged key must not stop the whole service.
            named = command[3 : 3 + int(command[2])] if command[0] in ("EVAL", "EVALSHA") else command[1:2]
            names = [key.decode(errors="replace") for key in named[:_MOST_NAMED] if isinstance(key, bytes)]
            _log.error("a command met a damaged key", keys=names, wrong_type="WRONGTYPE" in str(answer))
            future.set_exception(Refusal(Code.INTERNAL, "A key in the store is damaged."))
        else:
            raise answer
