"""One call of a bot's method: which game and shot it is for, and where it was when its time ran out."""

import asyncio
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import takewhile

from salvo.sdk._game.conduct import BotError, is_ours
from salvo.sdk._game.view import View

RESULT_SECONDS = 30
_BLOCKED_SECONDS = 1.0


class NoAnswer(BotError):
    """A call was still running when its time ran out."""


class Interrupted(BaseException):
    """Not an Exception, so that a bot's own `except Exception` lets it through."""


@dataclass(slots=True)
class BotCall:
    """Times are by `time.monotonic`, and 0 until they come. `thread` is set while a plain method runs."""

    hook: str
    view: View
    due: float
    began: float = 0.0
    ended: float = 0.0
    thread: int = 0

    @property
    def deadline(self) -> float:
        """A result has no clock, and is given a fixed time instead."""
        return self.began + RESULT_SECONDS if self.hook == "on_result" else self.due

    def no_answer(self, stopped_by: BaseException) -> NoAnswer:
        """A plain method's place is read from its thread, and an async one's from what stopped it."""
        if frame := sys._current_frames().get(self.thread):
            inward = list(
                takewhile(lambda at: at[0].f_code.co_name != "stamped", traceback.walk_stack(frame))
            )
            inward.reverse()
        else:
            inward = list(traceback.walk_tb(stopped_by.__traceback__))
        lines = traceback.StackSummary.extract(at for at in inward if not is_ours(at[0])).format()
        trace = "".join(["Traceback (most recent call last):\n", *lines]) if lines else ""
        took = time.monotonic() - self.began
        return NoAnswer(f"{self.hook}() gave no answer in {took:.1f} s.\n{trace}".rstrip(), self.view)


current_call: ContextVar[BotCall | None] = ContextVar("current_call", default=None)


@contextmanager
def blocking_calls_interrupted() -> Iterator[None]:
    """Interrupt an async method that holds up the event loop after its clock has run out.

    Nothing else could end it. This takes a signal, so it works only on the main thread.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    loop, over = asyncio.get_running_loop(), threading.Event()

    def interrupt(*_: object) -> None:
        call = current_call.get()
        if call and not call.ended and time.monotonic() > call.deadline:
            raise Interrupted

    def watch() -> None:
        while not over.wait(_BLOCKED_SECONDS):
            turned = threading.Event()
            loop.call_soon_threadsafe(turned.set)
            while not (turned.wait(_BLOCKED_SECONDS) or over.is_set()):
                signal.pthread_kill(main, signal.SIGURG)

    main = threading.get_ident()
    before = signal.signal(signal.SIGURG, interrupt)  # Bots have no use for it, and a stray one is ignored.
    threading.Thread(target=watch, name="salvo-loop-watch", daemon=True).start()
    try:
        yield
    finally:
        over.set()
        signal.signal(signal.SIGURG, before)
