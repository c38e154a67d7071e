"""What can be asked of a match. Who may speak for a seat is settled before the engine is reached."""

from typing import NamedTuple

from salvo.server.engine.cell import Cell
from salvo.server.engine.ship import Fleet
from salvo.server.engine.value import Value


class Accept(NamedTuple):
    player: str


class Withdraw(NamedTuple):
    """The challenger cancels, or the other seat declines."""

    seat: int


class ConfirmFleet(NamedTuple):
    seat: int
    fleet: Fleet


class Fire(Value, frozen=True):
    """A whole turn. `number` is its first shot's, counting the seat's own from 1; 0 means whichever is next.

    `waited` is how long the service has held the shot, which is not the seat's time.
    """

    seat: int
    cells: tuple[Cell, ...]
    number: int = 0
    waited: int = 0


class Resign(NamedTuple):
    seat: int


class Expire(NamedTuple):
    """Apply the consequence of the running clock, if it has run out.

    `spared` seats are given no fleet. Other late seats get the random `layouts`, or else ones drawn now.
    """

    spared: tuple[int, ...] = ()
    layouts: tuple[Fleet, ...] = ()


class Void(NamedTuple):
    """An operator stops the match with no result."""


Command = Accept | Withdraw | ConfirmFleet | Fire | Resign | Expire | Void
