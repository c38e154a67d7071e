"""Calls into bots, plain or async, each under a time limit.

An alarm interrupts a call that overruns, which shows where it was. Against a
call that ignores the alarm or kills its process, each call is first noted in
shared memory: the parent reads the note, and has the series played again with
that call lost.
"""

import asyncio
import signal
from collections.abc import Callable, Mapping, MutableSequence
from inspect import isawaitable
from time import monotonic
from types import FrameType
from typing import Any, NamedTuple

from salvo.sdk._arena.series import BotFault, FaultKind
from salvo.sdk._game.conduct import BotError, crash
from salvo.sdk._game.view import View

# The places in the shared note. DUE is 0 between calls, and GAME is LOADING while bots are imported.
DUE, GAME, SEAT, CALL = range(4)
LOADING = -1

_TICK_SECONDS = 0.1
_GRACE_SECONDS = 0.2  # An exec bot keeps its own time, and has the better message.


class LostCall(NamedTuple):
    """A call that took its process with it. `number` counts both seats' calls in the game."""

    number: int
    kind: FaultKind
    what: str


LostCalls = Mapping[tuple[int, int], LostCall]
"""By game and seat."""


class Faulted(Exception):
    def __init__(self, fault: BotFault) -> None:
        self.fault = fault


class OutOfTime(BaseException):
    """Not an Exception, so that a bot's own `except Exception` lets it through."""


class CallTimer:
    """One to a process, on its main thread."""

    def __init__(self, note: MutableSequence[float]) -> None:
        self.took = 0.0
        self._note = note
        self._alarm_at = 0.0
        self._game = self._calls = 0
        self._lost: LostCalls = {}
        self._loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self._loop)
        signal.signal(signal.SIGALRM, self._tick)
        # One steady timer spares two system calls for each shot.
        signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS, _TICK_SECONDS)

    def close(self) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        self._loop.close()

    def start_game(self, number: int, lost: LostCalls) -> None:
        self._note[GAME] = self._game = number
        self._calls, self._lost = 0, lost

    def call(self, hook: str, method: Callable[[View], Any], view: View, limit: float) -> Any:
        """What `method` answers within `limit` seconds; raise Faulted otherwise."""
        seat, note = view.seat, self._note
        self._calls += 1
        if self._lost and (lost := self._lost.get((self._game, seat))) and self._calls >= lost.number:
            raise Faulted(BotFault(seat, lost.kind, BotError(f"{hook}() {lost.what}", view)))
        started = monotonic()
        note[SEAT], note[CALL], note[DUE] = seat, self._calls, started + limit
        try:
            try:
                self._alarm_at = started + limit + _GRACE_SECONDS
                answer = method(view)
                if isawaitable(answer):
                    answer = self._await(answer)
            finally:
                self._alarm_at = note[DUE] = 0.0
                self.took = monotonic() - started
        except KeyboardInterrupt:
            raise
        except OutOfTime as error:
            trace = crash(hook, error, view).message.partition("\n")[2].rpartition(f'  File "{__file__}"')[0]
            message = f"{hook}() gave no answer in {limit:g} s.\n{trace}".rstrip()
            raise Faulted(BotFault(seat, "slow", BotError(message, view))) from None
        except BaseException as error:
            # An exec bot gives up on its program just before the limit.
            failure = error if isinstance(error, BotError) else crash(hook, error, view)
            raise Faulted(BotFault(seat, "slow" if self.took >= 0.9 * limit else "crash", failure)) from None
        if self.took > limit:
            message = f"{hook}() took {self.took:.3g} s, and the limit is {limit:g} s."
            raise Faulted(BotFault(seat, "slow", BotError(message, view)))
        return answer

    def _await(self, answer: Any) -> Any:
        task = asyncio.ensure_future(answer, loop=self._loop)
        try:
            return self._loop.run_until_complete(task)
        finally:
            task.cancel()

    def _tick(self, _: int, frame: FrameType | None) -> None:
        if self._alarm_at and monotonic() > self._alarm_at:
            self._alarm_at = 0.0
            raise OutOfTime
