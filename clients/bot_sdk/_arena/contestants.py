"""A bot as the referee calls it. No user's code runs in the referee's process, which holds both fleets.

Each call may take `view.time_left`. It returns a legal move or raises Faulted.
The move of "fire" is one or more of the squares that are due.
"""

import signal
from collections.abc import Callable
from time import monotonic
from typing import Any, Protocol

from salvo.sdk._game.bot import Bot
from salvo.sdk._game.conduct import BotError, Faulted, checked_fleet, crash, new_bot
from salvo.sdk._game.turn import checked_squares, method_for
from salvo.sdk._game.view import View
from salvo.sdk._isolation.conversation import COMMAND, INTERRUPT, Conversation, check_loaded, move_in
from salvo.sdk._loading.exec_bot import close_program
from salvo.sdk._loading.loader import UnloadableBot, load_bot
from salvo.sdk._loading.params import Params
from salvo.sdk._loading.process import BotProcess, NoAnswer
from salvo.sdk._loading.program import parse_answer

LOAD_SECONDS = 120
_GRACE_SECONDS = 0.2  # A call that is only a little late is told how long it took.
_KILL_AFTER_SECONDS = 2


class Contestant(Protocol):
    warnings: tuple[str, ...]

    def begin(self, view: View, seed: int, forget: bool) -> None:
        """Make the bot for a new game. `forget` empties its memory first."""

    def call(self, hook: str, view: View) -> Any: ...

    def close(self) -> None: ...


def contestant(spec: str, params: Params) -> Contestant:
    """Raises UnloadableBot."""
    if spec.startswith("exec:") or spec.rpartition(":")[0] == "house":
        # As on a server, an exec bot has all the time that the clock shows.
        return _BesideReferee(load_bot(spec, online=True, params=params))
    return _InChild(spec, params)


class _BesideReferee:
    """A house bot, or the stand-in for a program, which keeps that program's time."""

    def __init__(self, kind: type[Bot]) -> None:
        self.warnings: tuple[str, ...] = ()
        self._kind = kind
        self._memory: dict[str, Any] = {}
        self._bot: Bot | None = None

    def begin(self, view: View, seed: int, forget: bool) -> None:
        if forget:
            self._memory = {}
        self._bot = None
        self._bot = self._timed("__init__", lambda _: new_bot(self._kind, seed, self._memory), view)

    def call(self, hook: str, view: View) -> Any:
        if self._bot is None:
            return None
        method = method_for(hook, self._bot, view)
        answer = self._timed(method, getattr(self._bot, method), view)
        try:
            if hook == "fire":
                return checked_squares(method, answer, view)
            return checked_fleet(answer, view) if hook == "place" else None
        except BotError as error:
            raise Faulted("illegal", error) from None

    def close(self) -> None:
        close_program(self._kind)

    def _timed(self, hook: str, method: Callable[[View], Any], view: View) -> Any:
        started = monotonic()
        try:
            answer = method(view)
        except Exception as error:
            # An exec bot gives up on its program just before the limit.
            slow = monotonic() - started >= 0.9 * view.time_left
            raise Faulted("slow" if slow else "crash", crash(hook, error, view)) from None
        _check_time(hook, started, view)
        return answer


class _InChild:
    """A child that dies or has to be killed takes the bot's memory with it. The next game starts another."""

    def __init__(self, spec: str, params: Params) -> None:
        self.warnings: tuple[str, ...] = ()
        self._spec, self._params = spec, params
        self._process: BotProcess | None = None
        self._start()

    def begin(self, view: View, seed: int, forget: bool) -> None:
        if not (self._process and self._process.is_ready()):
            self._start()
        self._ask("__init__", self._conversation.begin(view, seed, forget=forget), view)

    def call(self, hook: str, view: View) -> Any:
        return self._ask(hook, self._conversation.call(hook, view), view) if self._process else None

    def close(self) -> None:
        if self._process:
            self._process.dismiss()
        self._kill()

    def _start(self) -> None:
        self._kill()
        self._process, self._conversation = BotProcess(COMMAND), Conversation()
        request = self._conversation.load(self._spec, self._params)
        try:
            self.warnings = check_loaded(parse_answer(self._process.exchange(request, LOAD_SECONDS)))
        except BaseException as error:
            self._kill()
            if isinstance(error, ChildProcessError):
                what = f"took over {LOAD_SECONDS} s to load." if isinstance(error, NoAnswer) else error
                raise UnloadableBot(f"{self._spec} {what}") from None
            raise

    def _kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.close()
            self._process = None

    def _ask(self, hook: str, request: bytes, view: View) -> Any:
        process, started = self._process, monotonic()
        assert process
        try:
            try:
                line = process.exchange(request, view.time_left + _GRACE_SECONDS)
            except NoAnswer:
                process.send_signal(INTERRUPT)
                line = process.exchange(b"", _KILL_AFTER_SECONDS)
            answer = parse_answer(line)
        except NoAnswer:
            self._kill()
            message = f"{hook}() ran out of time, and could not be interrupted."
            raise Faulted("slow", BotError(message, view)) from None
        except ChildProcessError as error:
            status = process.status(0)
            self._kill()
            what = f"broke off: its process {error}"
            if status is not None:
                cause = f"exit status {status}" if status >= 0 else signal.strsignal(-status)
                what = f"ended its process ({cause})."
            raise Faulted("crash", BotError(f"{hook}() {what}", view)) from None
        if answer.get("fault") == "slow":
            answer["message"] = str(answer.get("message")).replace("in time", f"in {view.time_left:g} s", 1)
        move = move_in(answer, hook, view)
        _check_time(hook, started, view)
        return move


def _check_time(hook: str, started: float, view: View) -> None:
    if (took := monotonic() - started) > view.time_left:
        message = f"{hook}() took {took:.3g} s, and the limit is {view.time_left:g} s."
        raise Faulted("slow", BotError(message, view))
