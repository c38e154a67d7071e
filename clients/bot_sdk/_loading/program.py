"""The processes of an exec bot: one JSON line in, one JSON line out.

A process has one request at a time, so whatever it does wrong has one game to
blame. It is then killed with its whole group, and a later request starts
another. Every wait has a deadline, and every failure is a ChildProcessError.
"""

import atexit
import json
import shlex
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from salvo.sdk._loading.process import FAREWELL_SECONDS, BotProcess


class Program:
    """Runs as many processes of a command as there are requests at once. Any thread may ask."""

    def __init__(self, command: Sequence[str]) -> None:
        self._command = command
        self._idle: list[BotProcess] = []
        self._all: set[BotProcess] = set()
        atexit.register(self.close)

    def ask(self, request: dict[str, Any], seconds: float) -> dict[str, Any]:
        process = self._take()
        try:
            answer = parse_answer(process.exchange(json.dumps(request).encode() + b"\n", seconds))
        except BaseException as error:
            self._discard(process)
            if isinstance(error, ChildProcessError):
                raise ChildProcessError(f"`{shlex.join(self._command)}` {error}") from None
            raise
        self._idle.append(process)
        return answer

    def close(self) -> None:
        """End the idle processes' input, give them a moment to leave, and kill whatever remains."""
        idle, self._idle = self._idle, []
        give_up = time.monotonic() + FAREWELL_SECONDS
        for process in idle:
            process.requests.close()
        for process in idle:
            process.status(give_up - time.monotonic())
            self._discard(process)
        for process in list(self._all):
            process.kill()

    def _take(self) -> BotProcess:
        with suppress(IndexError):
            # One that died or spoke between requests must not cost the next game.
            while not (process := self._idle.pop()).is_ready():
                self._discard(process)
            return process
        process = BotProcess(self._command)
        self._all.add(process)
        return process

    def _discard(self, process: BotProcess) -> None:
        self._all.discard(process)
        process.kill()
        process.close()


def parse_answer(output: bytes) -> dict[str, Any]:
    line, _, more = output.partition(b"\n")
    try:
        answer = json.loads(line)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        shown = line[:80].decode(errors="replace")
        raise ChildProcessError(f"printed {shown!r}, which is not a JSON object. Log to standard error.")
    if more:
        raise ChildProcessError("printed more than one line for one request. Log to standard error.")
    return answer
