"""What can happen in a match. A match is nothing but the list of its events.

A fact carries its own outcome, so applying it needs no secret: a client folds
the events that it may see with the same `apply` as the server.
"""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from salvo.server.engine.cell import Cell
from salvo.server.engine.clock import TimeControl
from salvo.server.engine.rules import Rules
from salvo.server.engine.ship import Fleet, Ship


class Result(StrEnum):
    MISS = "miss"
    HIT = "hit"
    SUNK = "sunk"


class Reason(StrEnum):
    FLEET_SUNK = "fleet_sunk"
    RESIGNED = "resigned"
    TIMEOUT = "timeout"
    VOIDED = "voided"


class Withdrawal(StrEnum):
    DECLINED = "declined"
    CANCELLED = "cancelled"
    EXPIRED = "expired"


class Created(NamedTuple):
    """The terms of a match. An empty name is a seat that an invitation code has yet to fill."""

    id: str
    rules: Rules
    time_control: TimeControl
    players: tuple[str, str]
    challenger: int = 0
    answer_ms: int = 600_000
    first: int | None = None
    private: bool = False
    rematch_of: str = ""
    rated: bool = False
    competition: str = ""
    versions: tuple[str, str] = ("", "")
    round: int = 0


class Accepted(NamedTuple):
    """Both seats are filled, and placement begins."""

    players: tuple[str, str]


class Withdrawn(NamedTuple):
    """The challenge closed without a game."""

    reason: Withdrawal


class FleetConfirmed(NamedTuple):
    """`fleet` and `salt` are empty for every viewer but the seat itself."""

    seat: int
    commitment: str
    automatic: bool
    fleet: Fleet = ()
    salt: str = ""


class BattleStarted(NamedTuple):
    first: int


class Shot(NamedTuple):
    """One shot. `ship` is the name where the rules give it, and `sunk` the ship that went down.

    `more` says that another shot of the same volley follows. A volley's time is charged on its first shot.
    """

    seat: int
    cell: Cell
    result: Result
    ship: str | None = None
    sunk: Ship | None = None
    automatic: bool = False
    more: bool = False


def turns_of(shots: Iterable[Shot]) -> list[tuple[Shot, ...]]:
    """The shots, grouped by the turn that named them. The last turn may be unfinished."""
    turns: list[tuple[Shot, ...]] = []
    for shot in shots:
        turns.append((*turns.pop(), shot) if turns and turns[-1][-1].more else (shot,))
    return turns


class Ended(NamedTuple):
    """The result. Pairs are indexed by seat; a seat that never placed has an empty fleet."""

    winner: int | None
    reason: Reason
    ships_sunk: tuple[int, int]
    fleets: tuple[Fleet, Fleet]
    salts: tuple[str, str]


Fact = Created | Accepted | Withdrawn | FleetConfirmed | BattleStarted | Shot | Ended


class Event(NamedTuple):
    """A fact, when it happened, and how the running clock's time was split."""

    time_ms: int
    fact: Fact
    charged_ms: int = 0
    credited_ms: int = 0
