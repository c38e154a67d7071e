"""The games that a child has open, and its calls into their bots, one at a time on the main thread."""

import io
import pickle
import signal
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from inspect import isawaitable
from types import FrameType
from typing import Any

from salvo.sdk._game.bot import Bot
from salvo.sdk._game.conduct import BotError, checked_fleet, checked_shot, crash, new_bot, seed_global_sources
from salvo.sdk._game.turn import checked_squares, method_for
from salvo.sdk._game.view import View
from salvo.sdk._isolation.conversation import INTERRUPT, shortened
from salvo.sdk._loading.bot_files import code_of, text_of
from salvo.server.engine.records.record import fleet_json


class OutOfTime(BaseException):
    """Not an Exception, so that a bot's own `except Exception` lets it through."""


@dataclass
class _Game:
    bot: Bot | None = None
    _news: io.BytesIO = field(default_factory=io.BytesIO)

    def __post_init__(self) -> None:
        self._unpickler = pickle.Unpickler(self._news)

    def view(self, news: bytes, seat: int) -> View:
        self._news.seek(0)
        self._news.write(news)
        self._news.truncate()
        self._news.seek(0)
        time_left, aimed, match = self._unpickler.load()
        view = View.__new__(View)  # The parent's view has already hidden what this seat may not know.
        vars(view).update(_match=match, _seat=seat, _time_left=time_left, _aimed=aimed)
        return view


class OpenGames:
    def __init__(self, kind: type[Bot], spec: str) -> None:
        self._kind = kind
        self._games: dict[tuple[str, int], _Game] = {}
        self._memories: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        self._in_call = False
        signal.signal(INTERRUPT, self._interrupt)
        if any(b"numpy" in text_of(file) for file in code_of(spec, kind)):
            with suppress(ImportError):
                import_module("numpy")  # A bot that imports it late finds it seeded, in its first game too.
        if "asyncio" in sys.modules:  # Most bots need no event loop, and start sooner without.
            import_module("salvo.sdk._isolation.event_loop")

    def answer(
        self, hook: str, key: tuple[str, int], news: bytes, seed: int = 0, forget: bool = False
    ) -> dict[str, Any]:
        if hook == "__init__":
            self._games[key] = _Game()
        game = self._games.pop(key) if hook in ("on_result", "abandon") else self._games[key]
        if hook == "abandon":
            return {}
        view = game.view(news, key[1])
        if hook != "__init__":
            hook = method_for(hook, game.bot, view)
            return self._guarded(hook, partial(_answer, game.bot, hook, view), view) if game.bot else {}
        if forget:
            self._memories.clear()

        def make() -> dict[str, Any]:
            game.bot = new_bot(self._kind, seed, self._memories[view.opponent])
            return {}

        seed_global_sources(seed)
        return self._guarded(hook, make, view)

    def _guarded(self, hook: str, call: Callable[[], dict[str, Any]], view: View) -> dict[str, Any]:
        try:
            try:
                self._in_call = True
                return call()
            finally:
                self._in_call = False
        except OutOfTime as error:
            trace = crash(hook, error, view).message.partition("\n")[2].rpartition(f'  File "{__file__}"')[0]
            kind, message = "slow", f"{hook}() gave no answer in time.\n{trace}".rstrip()
        except BotError as error:
            kind, message = "crash" if error.__cause__ else "illegal", error.message
        except BaseException as error:
            kind, message = "crash", crash(hook, error, view).message
        return {"fault": kind, "message": shortened(message)}

    def _interrupt(self, _: int, frame: FrameType | None) -> None:
        if self._in_call:
            self._in_call = False
            raise OutOfTime


def _answer(bot: Bot, hook: str, view: View) -> dict[str, Any]:
    move = getattr(bot, hook)(view)
    if isawaitable(move):
        from salvo.sdk._isolation.event_loop import awaited

        move = awaited(move)
    if hook == "fire":
        return {"at": str(checked_shot(move, view))}
    if hook == "fire_volley":
        return {"volley": list(map(str, checked_squares(hook, move, view)))}
    return {"fleet": fleet_json(checked_fleet(move, view))} if hook == "place" else {}
