"""The state of a match, and `apply`, which folds one event into it.

`apply` trusts its event and never refuses. Every pair is indexed by seat.
"""

import struct
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from salvo.server.engine.clock import AUTOMATIC_SHOTS_TO_LOSE, Outages, credit, runs_out
from salvo.server.engine.events import (
    Accepted,
    BattleStarted,
    Created,
    Ended,
    Event,
    FleetConfirmed,
    Result,
    Shot,
    Withdrawn,
)

TURN_TIME = struct.Struct("<IQ")
"""The milliseconds of one turn: charged, and credited."""


class Phase(StrEnum):
    CHALLENGE = "challenge"
    PLACEMENT = "placement"
    BATTLE = "battle"
    ENDED = "ended"
    WITHDRAWN = "withdrawn"


class Side(NamedTuple):
    """One seat. `ships` masks its own squares; `closed` and `hits` mask the enemy's sea."""

    placed: FleetConfirmed | None
    ships: int
    closed: int
    hits: int
    fired: int
    sunk: int
    reserve: int
    automatic_run: int


class Match(NamedTuple):
    """`since` is when the running clock started, and `turn` means something only in battle."""

    terms: Created
    phase: Phase
    sides: tuple[Side, Side]
    turn: int
    since: int
    earlier_shots: tuple[Shot, ...]
    latest_shots: tuple[Shot, ...]  # Kept apart, so that a shot copies a few and not the whole history.
    outcome: Ended | Withdrawn | None
    dates: tuple[int, int]  # When it was created, and when it ended or else 0.
    turn_times: bytes  # A TURN_TIME for each shot, and for the ending. Tuples would take six times the room.
    volley: tuple[Shot, ...] = ()  # The shots that have landed of a volley that has more to come.

    @property
    def shots(self) -> tuple[Shot, ...]:
        return self.earlier_shots + self.latest_shots

    def shots_due(self) -> int:
        """How many squares the seat on turn must still name."""
        rules = self.terms.rules
        if rules.shots == 1:
            return 1
        shots = rules.shots or len(rules.fleet) - self.sides[1 - self.turn].sunk
        return min(shots - len(self.volley), len(rules.sea.cells) - self.sides[self.turn].closed.bit_count())

    def allowed(self) -> int:
        """The time that the running clock started with."""
        if self.phase is _BATTLE:
            return self.terms.time_control.shot_ms * self.shots_due() + self.sides[self.turn].reserve
        if self.phase is Phase.PLACEMENT:
            return self.terms.time_control.placement_ms
        return self.terms.answer_ms if self.phase is Phase.CHALLENGE else 0

    def decided(self) -> bool:
        """Whether the latest shot settled the match, so that only its result is still to come."""
        side = self.sides[self.latest_shots[-1].seat]
        return side.sunk == len(self.terms.rules.fleet) or side.automatic_run >= AUTOMATIC_SHOTS_TO_LOSE

    def deadline(self, outages: Outages = ()) -> int:
        return runs_out(outages, self.since, self.allowed())

    def time_left(self, now: int, outages: Outages = ()) -> int:
        used = max(0, now - self.since - credit(outages, self.since, now))
        return max(0, self.allowed() - used)


def begin(event: Event) -> Match:
    """The state after a match's first event."""
    terms = event.fact
    if not isinstance(terms, Created):
        raise ValueError("A match's first event must be its creation.")
    side = Side(None, 0, 0, 0, 0, 0, terms.time_control.reserve_ms, 0)
    return Match(
        terms, Phase.CHALLENGE, (side, side), 0, event.time_ms, (), (), None, (event.time_ms, 0), b""
    )


def apply(match: Match, event: Event) -> Match:
    fact = event.fact
    if type(fact) is Shot:
        return _apply_shot(match, fact, event)
    match fact:
        case Accepted():
            terms = match.terms._replace(players=fact.players)
            return match._replace(terms=terms, phase=Phase.PLACEMENT, since=event.time_ms)
        case FleetConfirmed():
            ships = match.terms.rules.sea.mask(cell for ship in fact.fleet for cell in ship.cells)
            side = match.sides[fact.seat]._replace(placed=fact, ships=ships)
            return match._replace(sides=(match.sides[0], side) if fact.seat else (side, match.sides[1]))
        case BattleStarted():
            terms = match.terms._replace(first=fact.first)
            return match._replace(terms=terms, phase=Phase.BATTLE, turn=fact.first, since=event.time_ms)
        case Ended():
            times = match.turn_times + TURN_TIME.pack(event.charged_ms, event.credited_ms)
            dates = match.dates[0], event.time_ms
            return match._replace(phase=Phase.ENDED, outcome=fact, dates=dates, turn_times=times)
        case Withdrawn():
            return match._replace(phase=Phase.WITHDRAWN, outcome=fact)
    raise ValueError("A match is created only once.")


def replay(events: Iterable[Event]) -> Match:
    remaining = iter(events)
    match = begin(next(remaining))
    for event in remaining:
        match = apply(match, event)
    return match


# Building a named tuple through its own constructor takes twice as long, and a shot builds four.
build = tuple.__new__
_BATTLE, _MISS = Phase.BATTLE, Result.MISS
_MOST_LATEST = 16


def _apply_shot(match: Match, shot: Shot, event: Event) -> Match:
    terms, phase, sides, _, _, earlier, latest, _, dates, times, volley = match
    seat, cell, result, _, wreck, automatic, more = shot
    placed, ships, closed, hits, fired, sunk, reserve, automatic_run = sides[seat]
    time, _, charged, credited = event
    rules = terms.rules
    bit = rules.sea.bits[cell]
    closed |= bit
    if result is not _MISS:
        hits |= bit
        if wreck is not None:
            sunk += 1
    if charged > terms.time_control.shot_ms:
        reserve = max(0, reserve - max(0, charged - terms.time_control.shot_ms * match.shots_due()))
    if more:
        turn, volley = seat, (*volley, shot)
    else:
        turn = 1 - seat
        if rules.fire_again_on_hit or rules.mark_water:
            for landed in (*volley, shot):
                if rules.fire_again_on_hit and landed.result is not _MISS:
                    turn = seat
                if rules.mark_water and landed.sunk is not None:
                    closed |= rules.sea.halo(rules.sea.mask(landed.sunk.cells))
        volley = ()
        automatic_run = automatic_run + 1 if automatic else 0
    side = build(Side, (placed, ships, closed, hits, fired + 1, sunk, reserve, automatic_run))
    sides = (sides[0], side) if seat else (side, sides[1])
    if len(latest) == _MOST_LATEST:
        earlier, latest = earlier + latest, ()
    latest += (shot,)
    times += TURN_TIME.pack(charged, credited)
    return build(Match, (terms, phase, sides, turn, time, earlier, latest, None, dates, times, volley))
