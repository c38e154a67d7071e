"""Getting a whole turn from any bot. A single shot is a turn of one.

One call gives one square or all of them, so whoever drives a bot asks until no shot is due.
"""

import reprlib
from collections.abc import Callable, Iterable
from itertools import islice
from time import monotonic

from salvo.sdk._game.bot import Bot
from salvo.sdk._game.conduct import BotError, checked_shot, crash
from salvo.sdk._game.view import View, aiming
from salvo.server.engine.cell import Cell

Squares = tuple[Cell, ...]
FIRING = ("fire", "fire_volley")


def method_for(hook: str, bot: Bot | None, view: View) -> str:
    """The method that answers `hook`. An inherited `fire_volley` never hides a subclass's own `fire`."""
    if hook != "fire" or view.rules.shots == 1:
        return hook
    nearest = next((it for it in type(bot).__mro__ if not vars(it).keys().isdisjoint(FIRING)), Bot)
    return "fire_volley" if nearest is not Bot and "fire_volley" in vars(nearest) else "fire"


def checked_squares(method: str, answer: object, view: View) -> Squares:
    """The open squares that `fire` or `fire_volley` meant."""
    if method == "fire":
        return (checked_shot(answer, view),)
    if isinstance(answer, str | Cell) or not isinstance(answer, Iterable):
        advice = 'Return a list of squares, each a Cell or text like "E5".'
        raise BotError(f"{method}() returned {reprlib.repr(answer)}, which is not a volley. {advice}", view)
    due = view.shots_due
    try:
        named = tuple(islice(answer, due + 1))
    except Exception as error:  # A generator's body runs only here.
        raise crash(method, error, view) from error
    if len(named) != due:
        count = "too many" if len(named) > due else len(named)
        raise BotError(f"{method}() named {count} squares, and view.shots_due is {due}.", view)
    squares: Squares = ()
    for square in named:
        squares += (checked_shot(square, aiming(view, squares), method),)
    return squares


def whole_turn(ask: Callable[[View], Squares], view: View) -> Squares:
    """Call `ask` until the turn's squares are named. The calls share the turn's time."""
    runs_out, due = monotonic() + view.time_left, view.shots_due
    squares = ask(view)
    while len(squares) < due:
        squares += ask(aiming(view, squares, runs_out - monotonic()))
    return squares


def turn_of(bot: Bot, view: View) -> Squares:
    """The turn of a bot with plain methods, made on this thread."""
    method = method_for("fire", bot, view)
    return whole_turn(lambda seen: checked_squares(method, getattr(bot, method)(seen), seen), view)
