"""What a seat may know, in a bot's terms.

A view keeps only what the engine's `view_match` lets through, even when it is
built from a full state. One is made for each turn, so it works nothing out
until it is asked.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn

from salvo._analysis.ship_positions import positions_of
from salvo.sdk._game.sketch import sketched_match
from salvo.server.engine.cell import Cell
from salvo.server.engine.clock import TimeControl
from salvo.server.engine.events import Ended, Reason, Result, Shot
from salvo.server.engine.match import Match, Phase
from salvo.server.engine.rules import DEFAULT_RULES, Rules, ShipClass, rules_named
from salvo.server.engine.ship import Fleet, Ship
from salvo.server.engine.view import view_match

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray

    from salvo._analysis.odds import Odds

_SIDES = ((-1, 0), (0, -1), (0, 1), (1, 0))
_AROUND = tuple(sorted((*_SIDES, (-1, -1), (-1, 1), (1, -1), (1, 1))))


class View:
    """One moment of a match, seen from one seat. It never changes."""

    _match: Match
    _seat: int
    _time_left: float
    _aimed: tuple[Cell, ...] = ()

    def __init__(self, match: Match, seat: int, time_left: float | None = None) -> None:
        left = match.allowed() / 1000 if time_left is None else time_left
        vars(self).update(_match=view_match(match, seat), _seat=seat, _time_left=left)

    @staticmethod
    def from_picture(picture: str, rules: Rules | str = DEFAULT_RULES) -> "View":
        """A view for a test, drawn as the enemy's sea, or just its top left corner.

        `.` is open, `o` a miss, `~` water, `x` a hit and `#` a sunk ship. A letter names
        the ship, small for a hit and capital once sunk: in `classic`, `c` carrier,
        `b` battleship, `r` cruiser, `s` submarine and `d` destroyer. Column letters and
        row numbers may stand round the marks. Raises ValueError for a faulty picture.
        """
        return View(sketched_match(picture, rules_named(rules) if isinstance(rules, str) else rules), 0)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A View cannot be changed. Keep your own notes on the bot.")

    def __repr__(self) -> str:
        return f"<View of {self.rules.name} against {self.opponent} after {len(self.shots)} shots>"

    @property
    def match_id(self) -> str:
        return self._match.terms.id

    @property
    def seat(self) -> int:
        return self._seat

    @property
    def rules(self) -> Rules:
        return self._match.terms.rules

    @property
    def opponent(self) -> str:
        """The other player's name."""
        return self._match.terms.players[1 - self._seat]

    @property
    def fleet(self) -> Fleet:
        """Your ships; empty until they are confirmed."""
        placed = self._match.sides[self._seat].placed
        return placed.fleet if placed else ()

    @cached_property
    def shots(self) -> tuple[Shot, ...]:
        """Your shots, oldest first."""
        return tuple([shot for shot in self._match.shots if shot.seat == self._seat])

    @cached_property
    def enemy_shots(self) -> tuple[Shot, ...]:
        """The opponent's shots at your sea, oldest first."""
        return tuple([shot for shot in self._match.shots if shot.seat != self._seat])

    @cached_property
    def open_cells(self) -> tuple[Cell, ...]:
        """The squares that you may fire at, in reading order. Those in `aimed` are left out."""
        sea = self.rules.sea
        return sea.cells_of(sea.everything & ~self._match.sides[self._seat].closed & ~sea.mask(self._aimed))

    @property
    def shots_due(self) -> int:
        """How many squares you have still to name in this turn; 0 unless it is your turn."""
        match = self._match
        return match.shots_due() - len(self._aimed) if seat_to_fire(match) == self._seat else 0

    @property
    def aimed(self) -> tuple[Cell, ...]:
        """The squares that `fire` has already named for this volley, in order. They have no results yet."""
        return self._aimed

    @cached_property
    def hits(self) -> tuple[Cell, ...]:
        """Your hits on ships that are still afloat, in reading order."""
        sea = self.rules.sea
        wrecks = sea.mask(cell for ship in self.sunk for cell in ship.cells)
        return sea.cells_of(self._match.sides[self._seat].hits & ~wrecks)

    @cached_property
    def misses(self) -> tuple[Cell, ...]:
        """The squares where you have missed, in reading order."""
        return tuple(sorted([shot.cell for shot in self.shots if shot.result is Result.MISS]))

    @cached_property
    def sunk(self) -> Fleet:
        """The enemy ships that you have sunk, with their squares."""
        return tuple([shot.sunk for shot in self.shots if shot.sunk])

    @cached_property
    def afloat(self) -> tuple[ShipClass, ...]:
        """The name and length of each enemy ship that you have yet to sink."""
        afloat = list(self.rules.fleet)
        for ship in self.sunk:
            afloat.remove(ShipClass(ship.name, len(ship.cells)))
        return tuple(afloat)

    @cached_property
    def lost(self) -> Fleet:
        """Your ships that the opponent has sunk."""
        return tuple([shot.sunk for shot in self.enemy_shots if shot.sunk])

    @property
    def time_control(self) -> TimeControl:
        return self._match.terms.time_control

    @property
    def time_left(self) -> float:
        """Seconds on the running clock when this view was made, reserve included."""
        return self._time_left

    @property
    def reserve(self) -> float:
        """Seconds in your reserve when this turn began."""
        return self._match.sides[self._seat].reserve / 1000

    @property
    def enemy_reserve(self) -> float:
        return self._match.sides[1 - self._seat].reserve / 1000

    @property
    def won(self) -> bool | None:
        """Whether you won; None while the match runs, or if it was voided."""
        ended = self._match.outcome
        return ended.winner == self._seat if isinstance(ended, Ended) and ended.winner is not None else None

    @property
    def reason(self) -> Reason | None:
        """Why the match ended; None until it has."""
        ended = self._match.outcome
        return ended.reason if isinstance(ended, Ended) else None

    @property
    def enemy_fleet(self) -> Fleet:
        """The opponent's ships; empty until the match has ended."""
        ended = self._match.outcome
        return ended.fleets[1 - self._seat] if isinstance(ended, Ended) else ()

    def neighbours(self, cell: Cell, *, corners: bool = False) -> tuple[Cell, ...]:
        """The squares of the sea that share a side with `cell`, or also a corner, open or not."""
        near = [
            Cell(cell.row + down, cell.column + right) for down, right in (_AROUND if corners else _SIDES)
        ]
        return tuple([square for square in near if square in self.rules.sea.bits])

    def lines(self, cell: Cell) -> tuple[tuple[Cell, ...], ...]:
        """The squares from `cell` to each edge, nearest first: up, left, right, down. Some may be empty."""
        sea, steps = self.rules.sea, range(1, max(self.rules.width, self.rules.height))
        lines = (
            [Cell(cell.row + n * down, cell.column + n * right) for n in steps] for down, right in _SIDES
        )
        return tuple([tuple([square for square in line if square in sea.bits]) for line in lines])

    def placements(self, ship: ShipClass) -> tuple[Ship, ...]:
        """Where one of the ships `afloat` may lie, given every shot so far.

        Each ship is judged alone: a placement may leave no room for the others.
        """
        if ship not in self._possible:
            raise ValueError(f"{ship!r} is not afloat. Choose from view.afloat.")
        return positions_of(self.rules).ships(ship, self._possible[ship])

    @cached_property
    def _possible(self) -> dict[ShipClass, int]:
        return positions_of(self.rules).possible(self.shots, self.afloat)

    def odds(self) -> "NDArray[numpy.float64]":
        """A new array indexed by [row, column]: the chance of a ship on each open square, and 0 elsewhere.

        Every layout of the whole fleet that agrees with your shots counts equally.
        """
        return self._odds.chances * ~self.array(self._aimed)

    @property
    def odds_error(self) -> float:
        """0 where `odds()` is exact, as it always is in `classic`; else how far off a square may be."""
        return self._odds.error

    @cached_property
    def _odds(self) -> "Odds":
        from salvo._analysis.odds import knowledge_of, odds  # It loads numpy, which many bots never need.

        return odds(knowledge_of(self.rules, self.shots))

    def array(self, cells: Iterable[Cell]) -> "NDArray[numpy.bool_]":
        """The sea as a new numpy array indexed by [row, column], true at `cells`: `view.array(view.hits)`."""
        import numpy  # It takes longer to load than the rest of the SDK, and many bots never need it.

        sea = numpy.zeros((self.rules.height, self.rules.width), dtype=bool)
        for cell in cells:
            if cell not in self.rules.sea.bits:
                raise ValueError(f"{cell!r} is not a square of the sea.")
            sea[cell] = True
        return sea


def seat_to_fire(match: Match) -> int | None:
    """None outside the battle, while a volley is landing, and after the shot that settles the match."""
    if match.phase is not Phase.BATTLE or match.volley or (match.latest_shots and match.decided()):
        return None
    return match.turn


def aiming(view: View, squares: tuple[Cell, ...], time_left: float | None = None) -> View:
    """The same turn, once `squares` have been named too. It keeps what the view has worked out."""
    later = View.__new__(View)
    left = view.time_left if time_left is None else max(0.0, time_left)
    vars(later).update(vars(view), _aimed=view.aimed + squares, _time_left=left)
    vars(later).pop("open_cells", None)
    return later


def match_of(view: View) -> Match:
    """The engine's state behind a view, for the CLI to draw and to save. It is not exported."""
    return view._match
