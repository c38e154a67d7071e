"""The child's event loop, for a bot's async methods. Importing this module makes it the current one.

asyncio wakes a loop through a pair of sockets, which a sandbox forbids, so this loop is given a pipe.
"""

import asyncio
import os
import socket
from collections.abc import Awaitable
from typing import Any


class _PipeEnd:
    """As much of a socket as the loop uses."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def fileno(self) -> int:
        return self._descriptor

    def setblocking(self, blocking: bool) -> None:
        os.set_blocking(self._descriptor, blocking)

    def recv(self, most: int) -> bytes:
        return os.read(self._descriptor, most)

    def send(self, data: bytes) -> int:
        return os.write(self._descriptor, data)

    def close(self) -> None:
        os.close(self._descriptor)


def _new_loop() -> asyncio.AbstractEventLoop:
    real = socket.socketpair
    vars(socket)["socketpair"] = lambda: tuple(map(_PipeEnd, os.pipe()))
    try:
        return asyncio.SelectorEventLoop()
    finally:
        socket.socketpair = real


_LOOP = _new_loop()
asyncio.set_event_loop(_LOOP)


def awaited(answer: Awaitable[Any]) -> Any:
    task = asyncio.ensure_future(answer, loop=_LOOP)
    try:
        return _LOOP.run_until_complete(task)
    finally:
        task.cancel()
