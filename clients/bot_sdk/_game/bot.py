"""What a bot's author subclasses. It has no `__init__`, so a bot's own need not call one."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Iterable
from functools import cached_property
from random import Random
from typing import Any

from salvo.sdk._game.view import View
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
        """Choose one of `view.open_cells`, as a Cell or written like "E5"."""

    def place(self, view: View) -> Iterable[Ship] | Awaitable[Iterable[Ship]]:
        """Lay out the fleet of `view.rules`, each ship a Ship or written like "A1-A5".

        By default every legal layout is equally likely.
        """
        return random_fleet(view.rules, self.rng)

    def on_result(self, view: View) -> Awaitable[None] | None:
        """Hear how the match ended: see `view.won`, `view.reason` and `view.enemy_fleet`."""
        return None
