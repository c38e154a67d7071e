"""What is known about each square of a sea. It shows only what the match that it is given holds."""

from enum import Enum, auto

from salvo.server.engine.cell import Cell
from salvo.server.engine.events import Ended, Result, Shot, turns_of
from salvo.server.engine.match import Match
from salvo.server.engine.rules import Rules
from salvo.server.engine.ship import Fleet


class Mark(Enum):
    OPEN = auto()
    SHIP = auto()
    MISS = auto()
    HIT = auto()
    SUNK = auto()
    WATER = auto()
    HELD = auto()
    FAULT = auto()
    AIMED = auto()


SquareMarks = dict[Cell, Mark]


def fleet_marks(rules: Rules, fleet: Fleet) -> SquareMarks:
    ships = {cell for ship in fleet for cell in ship.cells}
    return {cell: Mark.SHIP if cell in ships else Mark.OPEN for cell in rules.sea.cells}


def sea_marks(match: Match, seat: int) -> SquareMarks:
    """The sea of `seat`, with the other seat's shots on it."""
    rules, placed = match.terms.rules, match.sides[seat].placed
    fleet = match.outcome.fleets[seat] if isinstance(match.outcome, Ended) else placed.fleet if placed else ()
    marks = fleet_marks(rules, fleet)
    marks.update(dict.fromkeys(rules.sea.cells_of(match.sides[1 - seat].closed), Mark.WATER))
    for shot in match.shots:
        if shot.seat != seat:
            marks[shot.cell] = Mark.MISS if shot.result is Result.MISS else Mark.HIT
            marks.update(dict.fromkeys(shot.sunk.cells if shot.sunk else (), Mark.SUNK))
    return marks


def turns_at(match: Match, seat: int) -> list[tuple[Shot, ...]]:
    """The turns that were fired at the sea of `seat`, oldest first."""
    return turns_of(shot for shot in match.shots if shot.seat != seat)


def last_turn_at(match: Match, seat: int) -> list[Cell]:
    return [shot.cell for turn in turns_at(match, seat)[-1:] for shot in turn]


def lengths_afloat(match: Match, seat: int) -> list[int]:
    lengths = [ship.length for ship in match.terms.rules.fleet]
    for shot in match.shots:
        if shot.seat != seat and shot.sunk:
            lengths.remove(len(shot.sunk.cells))
    return lengths
