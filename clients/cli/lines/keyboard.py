"""Lines from standard input, awaited without holding up the match.

Nothing is read until a line is wanted, so input that arrives early waits in its pipe, however much of it
there is. Cancelling a wait loses nothing.
"""

import asyncio
import os

from salvo.cli.failure import Failure
from salvo.cli.inputs.files import decode

MAX_LINE_BYTES = 4096
_STDIN = 0


class Keyboard:
    def __init__(self) -> None:
        self.is_terminal = os.isatty(_STDIN)
        self._unread = b""
        self._ended = False

    async def line(self, prompt: str) -> str | None:
        """The next line, or None at the end of input."""
        line = None
        if prompt:
            # With no terminal to echo the answer, nothing else would end the prompt's line.
            print(f"{prompt}>", end=" " if self.is_terminal else "\n", flush=True)
        try:
            line = await self._next_line()
            return line
        finally:
            if prompt and line is None and self.is_terminal:
                print()

    async def _next_line(self) -> str | None:
        while b"\n" not in self._unread and not self._ended:
            if len(self._unread) > MAX_LINE_BYTES:
                raise Failure(f"A line of input is longer than the limit of {MAX_LINE_BYTES} bytes.")
            await _readable()
            chunk = os.read(_STDIN, MAX_LINE_BYTES)
            self._unread += chunk
            self._ended = not chunk
        if not self._unread:
            return None
        line, _, self._unread = self._unread.partition(b"\n")
        try:
            return decode(line).strip()
        except ValueError:
            return line.decode(errors="replace").strip()


async def _readable() -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    try:
        loop.add_reader(_STDIN, ready.set)
    except OSError:
        return  # Files cannot be polled, and never make a reader wait.
    try:
        await ready.wait()
    finally:
        loop.remove_reader(_STDIN)
