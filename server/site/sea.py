"""Both seas as `_sea.html` draws them, for a reader without scripts.

A picture is made from the events that the reader was given, so it can show nothing that the rules hide.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from salvo._wire.events import decode_event
from salvo.server.engine.events import Ended, Result, Shot
from salvo.server.engine.match import Match, Phase, replay
from salvo.server.engine.ship import Ship
from salvo.v1 import matches_pb2

Square = tuple[int, int]


class DrawnShip(NamedTuple):
    name: str
    length: int
    sunk: bool
    row: int = 0
    column: int = 0
    upright: bool = False


class DrawnSide(NamedTuple):
    """A seat's own sea. `ships` are those whose place is known, and `fleet` is all that the rules give it."""

    player: str
    standing: str
    under_fire: bool
    ships: list[DrawnShip]
    fleet: list[DrawnShip]
    marks: dict[Square, str]
    last: list[Square]
    in_words: str


class Picture(NamedTuple):
    width: int
    height: int
    sides: list[DrawnSide]


def match_of(answer: matches_pb2.GetMatchResponse) -> Match:
    """The match as far as this reader knows it."""
    return replay(filter(None, (decode_event(event, answer.match.id) for event in answer.events)))


def picture_of(answer: matches_pb2.GetMatchResponse, at: int | None = None) -> Picture:
    """The position after `at` shots, or after all of them."""
    match = match_of(answer)
    shots, rules = match.shots[:at], match.terms.rules
    return Picture(rules.width, rules.height, [_side(match, shots, seat) for seat in (0, 1)])


def turn_around(shots: Sequence[Shot], index: int) -> range:
    """The indexes of the shots of the turn that holds one of them. Empty if there are no shots."""
    first, end = max(index, 0), index + 1
    while first and shots[first - 1].more:
        first -= 1
    while end < len(shots) and shots[end - 1].more:
        end += 1
    return range(first, end)


def _side(match: Match, shots: tuple[Shot, ...], seat: int) -> DrawnSide:
    rules, placed = match.terms.rules, match.sides[seat].placed
    taken = [shot for shot in shots if shot.seat != seat]
    wrecks = [shot.sunk for shot in taken if shot.sunk]
    known = match.outcome.fleets[seat] if isinstance(match.outcome, Ended) else placed.fleet if placed else ()

    marks: dict[Square, str] = {}
    latest = turn_around(taken, len(taken) - 1)
    if rules.mark_water:
        # Water is marked once a volley is over.
        settled = taken[: latest.start] if taken and taken[-1].more else taken
        water = rules.sea.halo(rules.sea.mask(cell for it in settled if it.sunk for cell in it.sunk.cells))
        marks = {cell: "water" for cell, bit in rules.sea.bits.items() if bit & water}
    marks.update({shot.cell: "miss" if shot.result is Result.MISS else "hit" for shot in taken})
    marks.update({cell: "sunk" for wreck in wrecks for cell in wreck.cells})

    lost = Counter((wreck.name, len(wreck.cells)) for wreck in wrecks)
    fleet = []
    for name, length in rules.fleet:
        fleet.append(DrawnShip(name, length, lost[name, length] > 0))
        lost[name, length] -= 1

    hits = [str(shot.cell) for shot in taken if marks[shot.cell] == "hit"]
    sunk = [f"{wreck.name} {wreck.at}" for wreck in wrecks]
    turn = _turn(match, len(shots))
    return DrawnSide(
        player=match.terms.players[seat],
        standing="To fire" if turn == seat else _standing(match, seat) if turn is None else "",
        under_fire=turn == 1 - seat,
        ships=[_drawn(ship, ship in wrecks) for ship in known or wrecks],
        fleet=fleet,
        marks=marks,
        last=[taken[index].cell for index in latest],
        in_words=f"Hit: {', '.join(hits) or 'none'}. Sunk: {', '.join(sunk) or 'none'}.",
    )


def _turn(match: Match, shown: int) -> int | None:
    if shown < len(match.shots):
        return match.shots[shown].seat
    return match.turn if match.phase is Phase.BATTLE else None


def _standing(match: Match, seat: int) -> str:
    if match.phase is Phase.PLACEMENT:
        return "Ready" if match.sides[seat].placed else "Placing"
    return "Winner" if isinstance(match.outcome, Ended) and match.outcome.winner == seat else ""


def _drawn(ship: Ship, sunk: bool) -> DrawnShip:
    (row, column), (last_row, _) = min(ship.cells), max(ship.cells)
    return DrawnShip(ship.name, len(ship.cells), sunk, row, column, last_row > row)
