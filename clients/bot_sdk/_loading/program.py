"""The processes of an exec bot: one JSON line in, one JSON line out.

A process has one request at a time, so whatever it does wrong has one game to
blame. It is then killed with its whole group, and a later request starts
another. Every wait has a deadline, and every failure is a ChildProcessError.
"""

import atexit
import json
import os
import select
import shlex
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any

from salvo._child import child_process

MAX_ANSWER_BYTES = 1 << 20
FAREWELL_SECONDS = 0.5
# A grandchild can keep the output open after the process has died, so silence is checked this often.
_PULSE_SECONDS = 0.1
_SECRETS = frozenset({"SALVO_TOKEN", "SALVO_OPERATOR_TOKEN", "SALVO_REDIS"})


class Program:
    """Runs as many processes of a command as there are requests at once. Any thread may ask."""

    def __init__(self, command: Sequence[str]) -> None:
        self._command = command
        self._idle: list[_Process] = []
        self._all: set[_Process] = set()
        atexit.register(self.close)

    def ask(self, request: dict[str, Any], seconds: float) -> dict[str, Any]:
        process = self._take()
        try:
            answer = _parse(process.exchange(json.dumps(request).encode() + b"\n", seconds))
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

    def _take(self) -> "_Process":
        with suppress(IndexError):
            # One that died or spoke between requests must not cost the next game.
            while not (process := self._idle.pop()).is_ready():
                self._discard(process)
            return process
        process = _Process(self._command)
        self._all.add(process)
        return process

    def _discard(self, process: "_Process") -> None:
        self._all.discard(process)
        process.kill()
        process.close()


class _Process:
    def __init__(self, command: Sequence[str]) -> None:
        environment = {name: value for name, value in os.environ.items() if name not in _SECRETS}
        with ExitStack() as stack:
            theirs, ours = os.pipe()
            self.requests = stack.enter_context(open(ours, "wb", buffering=0))
            with open(theirs, "rb"):
                started = child_process(command, env=environment, stdin=theirs, stdout=subprocess.PIPE)
                self._child = stack.enter_context(started)
            self.close = stack.pop_all().close
        os.set_blocking(ours, False)
        assert self._child.stdout
        self._answers = self._child.stdout.fileno()

    def is_ready(self) -> bool:
        return self._child.poll() is None and not self._readable(0, writing=False)

    def exchange(self, request: bytes, seconds: float) -> bytes:
        give_up, answer = time.monotonic() + seconds, b""
        while b"\n" not in answer:
            left = give_up - time.monotonic()
            if left <= 0:
                raise ChildProcessError(
                    f"gave no answer in {seconds:.1f} s. End each answer with a line feed, and flush it."
                )
            if request:
                with suppress(BrokenPipeError):  # Reading tells how it ended.
                    request = request[self.requests.write(request) or 0 :]
            dead = self._child.poll() is not None
            if self._readable(min(left, _PULSE_SECONDS), writing=bool(request)):
                chunk = os.read(self._answers, 1 << 16)
                answer, dead = answer + chunk, not chunk
                if len(answer) > MAX_ANSWER_BYTES:
                    raise ChildProcessError(f"printed a line of more than {MAX_ANSWER_BYTES:,} bytes.")
            if dead:
                raise ChildProcessError(f"{self._ending()} before it answered.")
        return answer

    def status(self, patience: float) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            return self._child.wait(max(0, patience))
        return None

    def kill(self) -> None:
        # The watcher is in the group, so the group's id stays ours even after the process has gone.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)

    def _readable(self, seconds: float, writing: bool) -> bool:
        poll = select.poll()
        poll.register(self._answers, select.POLLIN)
        if writing:
            poll.register(self.requests, select.POLLOUT)
        return self._answers in dict(poll.poll(seconds * 1000))

    def _ending(self) -> str:
        status = self.status(FAREWELL_SECONDS)
        if status is None:
            return "closed its standard output"
        return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"


def _parse(output: bytes) -> dict[str, Any]:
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
