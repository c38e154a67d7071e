"""Making a bot and judging its answers, with no I/O, so that it is the same offline and online.

Whatever a bot does wrong comes out of here as a BotError.
"""

import random
import reprlib
import sys
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from operator import index
from random import Random
from types import CodeType, FrameType, FunctionType
from typing import Any, Literal

from salvo.sdk._game.bot import Bot
from salvo.sdk._game.view import View
from salvo.server.engine.cell import Cell
from salvo.server.engine.fleet import legal_fleet
from salvo.server.engine.refusal import Refusal
from salvo.server.engine.ship import Fleet, Ship

_OUR_MODULES = ("salvo.sdk._", "asyncio.")
"""What calls a bot. Its frames are cut from the top of a traceback, so that the bot's own come first."""


class BotError(Exception):
    """A bot raised or moved illegally at `view`. The text has the bot's own traceback, if there is one.

    `seed` is what that instance's `rng` started from. It gives away the bot's fleet, so keep it from
    the opponent.
    """

    def __init__(self, message: str, view: View, seed: int | None = None) -> None:
        super().__init__(message, view)
        self.message = message
        self.view = view
        self.seed = seed

    def __str__(self) -> str:
        return self.message


FaultKind = Literal["crash", "illegal", "slow", "memory"]


class Faulted(Exception):
    """A BotError with its kind, for a referee."""

    def __init__(self, kind: FaultKind, error: BotError) -> None:
        self.kind, self.error = kind, error


def seed_global_sources(seed: int) -> None:
    """Many bots draw from these instead of `self.rng`, and their games should repeat too."""
    random.seed(f"global {seed}")
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(random.getrandbits(32))


def new_bot(kind: type[Bot], seed: int, memory: dict[str, Any]) -> Bot:
    """An instance whose `rng` and `memory` are already in place when its `__init__` runs.

    Whoever catches a BotError of this instance sets its `seed`.
    """
    bot = kind.__new__(kind)
    vars(bot).update(rng=Random(seed), memory=memory)
    kind.__init__(bot)
    return bot


def is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(_OUR_MODULES)


def crash(hook: str, error: BaseException, view: View) -> BotError:
    frames = error.__traceback__
    while frames and is_ours(frames.tb_frame):
        frames = frames.tb_next
    trace = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
    failure = BotError(f"{hook}() raised {type(error).__name__}.\n{trace}", view)
    failure.__cause__ = error
    return failure


def checked_shot(answer: Any, view: View, method: str = "fire") -> Cell:
    """The open square that `method` meant. A (row, column) pair of any integer type will do."""
    try:
        cell = Cell.parse(answer) if isinstance(answer, str) else Cell(*map(index, answer))
    except (TypeError, ValueError):
        problem = f'{reprlib.repr(answer)}, which is not a square. Return a Cell, or text like "E5".'
        raise BotError(f"{method}() returned {problem}", view) from None
    if is_open(cell, view):
        return cell
    if cell not in view.rules.sea.bits:
        problem = "is off the sea"
    elif cell in view.aimed:
        problem = "it has already named in this volley"
    elif any(shot.cell == cell for shot in view.shots):
        problem = "it has fired at before"
    else:
        problem = "is marked as water"
    raise BotError(f"{method}() chose {cell}, which {problem}. Choose from view.open_cells.", view)


def is_open(cell: Cell, view: View) -> bool:
    closed = view._match.sides[view.seat].closed
    return bool(view.rules.sea.bits.get(cell, 0) & ~closed) and cell not in view.aimed


def checked_fleet(answer: object, view: View) -> Fleet:
    """The legal fleet that `place` meant. Each ship is a Ship, or text like "A1-A5"."""
    try:
        ships = tuple(answer) if isinstance(answer, Iterable) and not isinstance(answer, str) else None
    except Exception as error:  # A generator's body runs only here.
        raise crash("place", error, view) from error
    if ships is None or not all(isinstance(ship, Ship | str) for ship in ships):
        advice = 'Return a list of ships, each a Ship or text like "A1-A5".'
        raise BotError(f"place() returned {reprlib.repr(answer)}, which is not a fleet. {advice}", view)
    try:
        return legal_fleet(view.rules, [Ship.parse(it) if isinstance(it, str) else it for it in ships])
    except Refusal as refusal:
        raise BotError(f"place() returned an illegal fleet. {refusal.message}", view) from None
    except Exception as error:  # Text that is no ship, or a Ship made of something other than squares.
        raise BotError(f"place() returned an illegal fleet. {error}", view) from None


def misspelt_methods(kind: type[Bot]) -> list[str]:
    """A sentence for each method that nothing uses, and whose name is near one that the bot leaves out."""
    left_out = [hook for hook in ("place", "on_result") if getattr(kind, hook) is getattr(Bot, hook)]
    members = {name: it for base in kind.__mro__ for name, it in vars(base).items()}
    methods = {name: it.__code__ for name, it in members.items() if isinstance(it, FunctionType)}
    used = {name for code in methods.values() for name in _names_in(code)}
    return [
        f"{kind.__name__}.{name}() is never called. Did you mean {hook}()?"
        for name in methods
        if name not in used and not name.startswith("_") and not hasattr(Bot, name)
        for hook in left_out
        if name.lower().startswith(f"{hook}_") or get_close_matches(name.lower(), [hook], cutoff=0.75)
    ]


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names_in(it) for it in code.co_consts if isinstance(it, CodeType)))
