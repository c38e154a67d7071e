"""A bot's process, with a request written to it and a line read back.

Every wait has a deadline, a line has a limit, and every failure is a ChildProcessError.
"""

import os
import select
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from salvo._child import child_process

MAX_ANSWER_BYTES = 1 << 20
FAREWELL_SECONDS = 0.5
# A grandchild can keep the output open after the process has died, so silence is checked this often.
_PULSE_SECONDS = 0.1
_SECRETS = frozenset({"SALVO_TOKEN", "SALVO_OPERATOR_TOKEN", "SALVO_REDIS"})


class NoAnswer(ChildProcessError):
    """The deadline passed."""


class BotProcess:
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
                raise NoAnswer(
                    f"gave no answer in {seconds:.1f} s. End each answer with a line feed, and flush it."
                )
            if request:
                with suppress(BrokenPipeError):  # Reading tells how it ended.
                    request = request[self.requests.write(request) or 0 :]
            if not self._readable(min(left, _PULSE_SECONDS), writing=bool(request)):
                dead = self._child.poll() is not None and not self._readable(0, writing=False)
            else:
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

    def send_signal(self, number: int) -> None:
        self._child.send_signal(number)

    def dismiss(self) -> None:
        """End its input, and give it a moment to leave."""
        self.requests.close()
        self.status(FAREWELL_SECONDS)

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
