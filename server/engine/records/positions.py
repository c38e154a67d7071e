"""The positions of a record, as it tells them.

A record may be unfinished and hide a fleet, so its claims are applied, not
decided. Only what would leave no position to show is refused; `verify` judges the rest.
"""

from collections import Counter

from salvo.server.engine.events import BattleStarted, Ended, Event, Result, Shot
from salvo.server.engine.fleet import IllegalFleet, legal_fleet
from salvo.server.engine.match import Match, apply
from salvo.server.engine.records.record import Record
from salvo.server.engine.records.verify import Discrepancy, opening
from salvo.server.engine.rules import ShipClass


def positions(record: Record) -> list[Match]:
    """The match after each number of shots, from none to all. None of them has the result yet."""
    for seat, fleet in enumerate(record.fleets):
        try:
            if fleet:
                legal_fleet(record.rules, fleet)
        except IllegalFleet as illegal:
            raise Discrepancy(f"fleet of seat {seat}", illegal.message) from None
    match = opening(record)
    if record.shots:
        match = apply(match, Event(0, BattleStarted(record.shots[0].seat)))
    elif record.first is not None and (record.reason is None or all(record.fleets)):
        match = apply(match, Event(0, BattleStarted(record.first)))
    found, afloat = [match], [Counter(record.rules.fleet) for _ in record.fleets]
    for number, shot in enumerate(record.shots, 1):
        if not record.rules.sea.bits.get(shot.cell, 0) & ~match.sides[shot.seat].closed:
            raise Discrepancy(f"shot {number}", f"{shot.cell} is not an open square.")
        match = apply(match, Event(0, _with_wreck(record, shot, afloat[1 - shot.seat], f"shot {number}")))
        found.append(match)
    return found


def ending(record: Record) -> Ended | None:
    if record.reason is None:
        return None
    return Ended(record.winner, record.reason, record.ships_sunk, record.fleets, record.salts)


def _with_wreck(record: Record, shot: Shot, afloat: Counter[ShipClass], place: str) -> Shot:
    if shot.result is not Result.SUNK:
        return shot._replace(sunk=None)
    wreck = shot.sunk or next((s for s in record.fleets[1 - shot.seat] if shot.cell in s.cells), None)
    if wreck is None or not afloat[kind := ShipClass(wreck.name, len(wreck.cells))]:
        raise Discrepancy(place, f"{shot.cell} is given as sunk, but no ship is afloat there.")
    afloat[kind] -= 1
    return shot._replace(sunk=wreck)
