"""A sandboxed process, and the clock that it thinks on.

It runs only while it has a request, and is frozen in between. It is charged the CPU time of all its
threads, and never for waiting. The far longer limits of wall time are counted in pulses that this
process has lived through, so a host that was itself frozen blames no bot for it.
"""

import asyncio
import os
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from salvo._child import child_process
from salvo.host.driving.settings import BotSettings
from salvo.host.sandbox import Limits, confined, environment
from salvo.sdk._game.conduct import FaultKind
from salvo.sdk._loading.process import MAX_ANSWER_BYTES

MOST_THREADS = 64
_PULSE_SECONDS = 0.02
_WALL_TIMES = 30  # A bot that gets a thirtieth of a core still has all of its clock.
_STEPS_OF_A_MOVE = 4  # At worst it is loaded, begun, asked and interrupted.
_START_SECONDS = 5
_LAST_WORDS_BYTES = 2000


class BrokeOff(Exception):
    """No answer came. The text goes on from the name of a bot's method."""

    def __init__(self, kind: FaultKind, what: str) -> None:
        super().__init__(what)
        self.kind = kind


class ConfinedProcess:
    def __init__(
        self, command: list[str], folder: Path, settings: BotSettings, log: Callable[[bytes], None]
    ) -> None:
        self._settings, self._log = settings, log
        self._loop = asyncio.get_running_loop()
        self._woken = asyncio.Event()
        self._unsent = self._answer = self._last_words = b""
        self._cpu = self._charged = 0.0
        self._silent = False
        command = confined(command, folder, Limits(memory_bytes=settings.memory_bytes))
        with ExitStack() as ours, ExitStack() as theirs:
            stdin, self._requests = _pipe(theirs, ours)
            self._answers, stdout = _pipe(ours, theirs)
            self._prints, stderr = _pipe(ours, theirs)
            self._child = ours.enter_context(
                child_process(
                    command, env=environment(), cwd=folder, stdin=stdin, stdout=stdout, stderr=stderr
                )
            )
            self._watched = psutil.Process(self._child.pid)
            self._release = ours.pop_all().close
        for descriptor in (self._requests, self._answers, self._prints):
            os.set_blocking(descriptor, False)
        self._loop.add_reader(self._answers, self._read_answer)
        self._loop.add_reader(self._prints, self._read_prints)

    def is_ready(self) -> bool:
        return not (self._silent or self._answer) and self._child.poll() is None

    async def settle(self) -> None:
        """Let a program start, free of charge, until it waits for its first request."""
        for _ in range(int(self._wall_limit(_START_SECONDS) / _PULSE_SECONDS)):
            before = self._cpu_seconds()
            await asyncio.sleep(_PULSE_SECONDS)
            self._check_size()
            if not self.is_ready() or self._is_asleep(before) or self._cpu > _START_SECONDS:
                break
        self._charged = self._cpu_seconds()

    async def exchange(self, request: bytes, seconds: float) -> bytes:
        """One line, for at most about `seconds` of CPU time. Raises BrokeOff."""
        self._unsent += request
        self._last_words = b""
        self._write()
        self.signal(signal.SIGCONT)
        try:
            await self._wait(seconds)
            self._check_size()
        finally:
            self.signal(signal.SIGSTOP)
            self._read_prints()
        answer, self._answer = self._answer, b""
        return answer

    def charge(self) -> float:
        """The CPU seconds used since this was last called."""
        before, self._charged = self._charged, self._cpu_seconds()
        return self._charged - before

    def signal(self, number: int) -> None:
        if self._child.returncode is None:  # Until it is reaped, the id is this child's.
            os.kill(self._child.pid, number)

    async def close(self) -> None:
        self._loop.remove_reader(self._answers)
        self._loop.remove_reader(self._prints)
        self._loop.remove_writer(self._requests)
        with suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal.SIGKILL)
        await asyncio.shield(self._loop.run_in_executor(None, self._release))

    async def _wait(self, seconds: float) -> None:
        patience, start = self._settings.patience_seconds, self._cpu_seconds()
        waited = slept = 0.0
        while b"\n" not in self._answer:
            if len(self._answer) > MAX_ANSWER_BYTES:
                raise BrokeOff("crash", f"printed a line of more than {MAX_ANSWER_BYTES:,} bytes.")
            if self._silent and self._child.poll() is not None:
                raise BrokeOff("crash", self._ending(self._child.returncode))
            if self._cpu - start > seconds:
                raise BrokeOff("slow", f"gave no answer in {seconds:.3g} s of CPU time.")
            if slept > seconds + patience or waited > self._wall_limit(seconds):
                advice = "End each answer with a line feed, and flush it."
                raise BrokeOff("slow", f"gave no answer in {waited:.0f} s, and was mostly idle. {advice}")
            before = self._cpu
            self._woken.clear()
            pulse = self._loop.call_later(_PULSE_SECONDS, self._woken.set)
            await self._woken.wait()
            pulse.cancel()
            if b"\n" not in self._answer:
                self._check_size()
                waited += _PULSE_SECONDS
                slept += _PULSE_SECONDS * self._is_asleep(before)

    def _wall_limit(self, seconds: float) -> float:
        """A bot that stalls must lose on time before the service gives up on its host and voids the game."""
        patience, share = (
            self._settings.patience_seconds,
            self._settings.host_patience_seconds / _STEPS_OF_A_MOVE,
        )
        return min(seconds * _WALL_TIMES + patience, seconds + max(patience, share))

    def _cpu_seconds(self) -> float:
        if self._child.returncode is None:
            with suppress(OSError):
                # What clock_getcpuclockid(3) gives. /proc counts in steps of 10 ms, longer than most moves.
                self._cpu = time.clock_gettime(~self._child.pid << 3 | 2)
        return self._cpu

    def _is_asleep(self, cpu_before: float) -> bool:
        """Waiting for a core or for the disk is not sleep."""
        with suppress(psutil.Error):
            return self._cpu_seconds() == cpu_before and self._watched.status() == psutil.STATUS_SLEEPING
        return True

    def _check_size(self) -> None:
        """The kernel's limit on data leaves out some mappings, and that on threads is for a whole user."""
        with suppress(psutil.Error):
            if self._watched.memory_info().rss > self._settings.memory_bytes:
                raise BrokeOff("memory", "took too much memory.")
            if self._watched.num_threads() > MOST_THREADS:
                raise BrokeOff("crash", f"had more than {MOST_THREADS} threads, the most for a hosted bot.")

    def _ending(self, status: int) -> str:
        self._read_prints()
        cause = f"exit status {status}" if status >= 0 else signal.strsignal(-status)
        return f"ended its process ({cause}).\n{self._last_words.decode(errors='replace')}".rstrip()

    def _write(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._requests, self._unsent) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:  # Reading tells how it ended.
            self._unsent = b""
        if self._unsent:
            self._loop.add_writer(self._requests, self._write)
        else:
            self._loop.remove_writer(self._requests)

    def _read_answer(self) -> None:
        try:
            chunk = os.read(self._answers, 1 << 16)
        except BlockingIOError:  # A bot can open its own pipe, and read first.
            return
        self._answer += chunk
        self._silent = not chunk or len(self._answer) > MAX_ANSWER_BYTES
        if self._silent:
            self._loop.remove_reader(self._answers)
        if self._silent or b"\n" in chunk:
            self._woken.set()

    def _read_prints(self) -> None:
        with suppress(BlockingIOError):
            if chunk := os.read(self._prints, 1 << 20):
                self._last_words = (self._last_words + chunk[-_LAST_WORDS_BYTES:])[-_LAST_WORDS_BYTES:]
                self._log(chunk)
            else:
                self._loop.remove_reader(self._prints)


def _pipe(reader: ExitStack, writer: ExitStack) -> tuple[int, int]:
    """Each end is closed with its owner."""
    ends = os.pipe()
    reader.callback(os.close, ends[0])
    writer.callback(os.close, ends[1])
    return ends
