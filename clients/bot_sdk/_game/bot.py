"""What a bot's author subclasses. It has no `__init__`, so a bot's own need not call one."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Iterable
from functools import cached_property
from random import Random
from typing import Any, cast

from salvo.sdk._game.view import View, aiming
from salvo.server.engine.cell import Cell
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.ship import Ship


class Bot(ABC):
    """Plays one match: every match gets a new instance, made with no arguments.

    Only `fire` is required, and each method may be plain or `async`. A bot that
    raises or makes an illegal move resigns that match. Plain methods run off
    the event loop and one at a time, the most urgent clock first, except that
    other matches go on beside a call that has been blocked for a quarter of a
    second, or has computed for two.
    """

    @cached_property
    def rng(self) -> Random:
        """This match's random source. Draw from it alone, and a seeded game can be repeated."""
        return Random()

    @cached_property
    def memory(self) -> dict[str, Any]:
        """Notes on this opponent, shared by all of the bot's matches against it in this run."""
        return {}

    @abstractmethod
    def fire(self, view: View) -> Cell | str | Awaitable[Cell | str]:
        """Choose one of `view.open_cells`, as a Cell or written like "E5".

        In a volley it is asked once for each shot, and `view.aimed` has its earlier answers.
        """

    def fire_volley(self, view: View) -> Iterable[Cell | str] | Awaitable[Iterable[Cell | str]]:
        """Choose `view.shots_due` different open squares at once, under rules that have volleys.

        By default `fire` chooses them one by one, as it does in a subclass that overrides only `fire`.
        """
        for _ in range(view.shots_due):
            square = self.fire(view)
            view = aiming(view, (Cell.parse(square) if isinstance(square, str) else cast(Cell, square),))
        return view.aimed

    def place(self, view: View) -> Iterable[Ship] | Awaitable[Iterable[Ship]]:
        """Lay out the fleet of `view.rules`, each ship a Ship or written like "A1-A5".

        By default every legal layout is equally likely.
        """
        return random_fleet(view.rules, self.rng)

    def on_result(self, view: View) -> Awaitable[None] | None:
        """Hear how the match ended: see `view.won`, `view.reason` and `view.enemy_fleet`."""
        return None
