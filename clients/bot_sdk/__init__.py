"""Write a Battleship bot, and play it on a Salvo server.

The names in `__all__`, here, in `house` and in `env`, are the whole public interface.
gRPC is loaded only when a name that needs it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from salvo.sdk._game.bot import Bot
from salvo.sdk._game.conduct import BotError
from salvo.sdk._game.view import View
from salvo.server.engine.cell import Cell
from salvo.server.engine.clock import TimeControl, TimeoutPolicy
from salvo.server.engine.events import (
    Accepted,
    BattleStarted,
    Created,
    Ended,
    Event,
    FleetConfirmed,
    Reason,
    Result,
    Shot,
    Withdrawal,
    Withdrawn,
)
from salvo.server.engine.match import Phase
from salvo.server.engine.records.verify import Discrepancy
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import Rules, ShipClass
from salvo.server.engine.ship import Fleet, Ship

if TYPE_CHECKING:
    from salvo.sdk._connection.answers import Account, MatchSummary, Player, Standing
    from salvo.sdk._connection.client import Client
    from salvo.sdk._connection.feed import Update
    from salvo.sdk._running.runner import Runner

__all__ = [
    "Accepted",
    "Account",
    "BattleStarted",
    "Bot",
    "BotError",
    "Cell",
    "Client",
    "Code",
    "Created",
    "Discrepancy",
    "Ended",
    "Event",
    "Fleet",
    "FleetConfirmed",
    "MatchSummary",
    "Phase",
    "Player",
    "Reason",
    "Refusal",
    "Result",
    "Rules",
    "Runner",
    "Ship",
    "ShipClass",
    "Shot",
    "Standing",
    "TimeControl",
    "TimeoutPolicy",
    "Update",
    "View",
    "Withdrawal",
    "Withdrawn",
]

_ONLINE = {
    "Account": "_connection.answers",
    "MatchSummary": "_connection.answers",
    "Player": "_connection.answers",
    "Standing": "_connection.answers",
    "Client": "_connection.client",
    "Update": "_connection.feed",
    "Runner": "_running.runner",
}

if not TYPE_CHECKING:  # A type checker that sees this accepts any misspelt name.

    def __getattr__(name: str) -> object:
        if name not in _ONLINE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_ONLINE[name]}"), name)
