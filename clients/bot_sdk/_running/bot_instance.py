"""One instance of a bot, and the time that its moves take.

A plain method is shown the clock as it stands when the call begins, however
long it queued. Whatever the bot raises comes out as a BotError.
"""

import asyncio
import inspect
import secrets
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from salvo.sdk._game.bot import Bot
from salvo.sdk._game.conduct import crash, new_bot
from salvo.sdk._game.turn import FIRING, Squares, checked_squares, method_for
from salvo.sdk._game.view import View, aiming
from salvo.sdk._running.bot_call import BotCall, Interrupted, NoAnswer, current_call
from salvo.sdk._running.bot_thread import BotThread
from salvo.sdk._running.pace import PaceMonitor, Timing

_STALE_SECONDS = 0.005


class BotSetup(NamedTuple):
    """What all of a runner's instances share."""

    kind: type[Bot]
    memory_of: Callable[[str], dict[str, Any]]
    thread: BotThread
    pace: PaceMonitor


class BotInstance:
    def __init__(self, setup: BotSetup, timing: Timing) -> None:
        self.bot: Bot | None = None
        self.seed = secrets.randbits(64)
        self.stuck: NoAnswer | None = None
        """Where a call was when it was cut short, if it had itself used most of its time."""
        self._setup = setup
        self._timing = timing

    async def turn(self, view: View) -> Squares:
        """All the squares of a turn, judged. The calls that name them share its time."""
        runs_out = time.monotonic() + view.time_left
        while True:
            answer = await self.ask("fire", view)
            squares = checked_squares(method_for("fire", self.bot, view), answer, view)
            if len(squares) >= view.shots_due:
                return view.aimed + squares
            view = aiming(view, squares, runs_out - time.monotonic())

    async def ask(self, name: str, view: View) -> Any:
        """The answer of the method for `name`. The instance is made for the first question."""
        setup, asked = self._setup, time.monotonic()
        due = asked + view.time_left  # A result is due at once: its match keeps a place until it is heard.
        if self.bot is None:
            make = partial(new_bot, setup.kind, self.seed, setup.memory_of(view.opponent))
            self.bot, error = await self._timed(make, BotCall("__init__", view, due))
            if error:
                raise crash("__init__", error, view)
        name = method_for(name, self.bot, view)
        hook = getattr(self.bot, name)

        def call() -> Any:
            now = time.monotonic()
            fresh = now - asked < _STALE_SECONDS
            return hook(view if fresh else aiming(view, (), due - now))

        answer, error = await self._timed(
            call, BotCall(name, view, due), not inspect.iscoroutinefunction(hook)
        )
        if error:
            raise crash(name, error, view)
        return answer

    async def _timed(
        self, method: Callable[[], Any], call: BotCall, plain: bool = True
    ) -> tuple[Any, BaseException | None]:
        """What the method returned, or else what it raised. A call that is cut short is counted too."""
        asked = time.monotonic()

        def stamped() -> Any:
            call.began, call.thread = time.monotonic(), threading.get_ident()
            before = current_call.set(call)
            try:
                return method()
            finally:
                current_call.reset(before)
                call.ended, call.thread = time.monotonic(), 0

        try:
            answer, error = await self._setup.thread.run(stamped, call.due) if plain else (stamped(), None)
            if hasattr(answer, "__await__"):
                call.ended, before = 0.0, current_call.set(call)
                try:
                    answer = await answer
                finally:
                    current_call.reset(before)
            return answer, error
        except (Exception, SystemExit) as raised:
            return None, raised
        except Interrupted as raised:
            raise call.no_answer(raised) from None
        except asyncio.CancelledError as raised:
            if (task := asyncio.current_task()) and task.cancelling():
                if call.began and not call.ended and time.monotonic() - call.began > (call.due - asked) / 2:
                    self.stuck = call.no_answer(raised)
                raise
            return None, raised  # The bot awaited something of its own that was cancelled.
        finally:
            now = time.monotonic()
            call.ended = call.ended or now
            if call.hook != "on_result":
                thought = call.ended - call.began if call.began else 0.0
                waited = now - asked - thought
                self._timing.thinking += thought
                self._timing.waiting += waited
                if plain and call.hook in FIRING:
                    shots = 1 if call.hook == "fire" else call.view.shots_due
                    self._setup.pace.note(call.view, waited / shots, thought / shots)
