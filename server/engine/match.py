"""The state of a match, and `apply`, which folds one event into it.

`apply` trusts its event and never refuses. Every pair is indexed by seat.
"""

import struct
from collections.abc import Iterable
from enum import StrEnum

from msgspec.structs import replace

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
from salvo.server.engine.value import Value

TURN_TIME = struct.Struct("<qIQ")
"""When one turn ended, and its milliseconds: charged, and credited."""


class Phase(StrEnum):
    CHALLENGE = "challenge"
    PLACEMENT = "placement"
    BATTLE = "battle"
    ENDED = "ended"
    WITHDRAWN = "withdrawn"


class Side(Value, frozen=True):
    """One seat. `ships` masks its own squares; `closed` and `hits` mask the enemy's sea."""

    placed: FleetConfirmed | None
    ships: int
    closed: int
    hits: int
    fired: int
    sunk: int
    reserve: int
    automatic_run: int


class Match(Value, frozen=True):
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
    earlier_times: tuple[bytes, ...]  # Pieces of one size, since a buffer that grows leaves holes in memory.
    latest_times: bytes
    volley: tuple[Shot, ...] = ()  # The shots that have landed of a volley that has more to come.

    @property
    def shots(self) -> tuple[Shot, ...]:
        return self.earlier_shots + self.latest_shots

    @property
    def turn_times(self) -> bytes:
        """A TURN_TIME for each shot, and for the ending. Tuples would take six times the room."""
        return b"".join(self.earlier_times) + self.latest_times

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
            terms = self.terms
            due = 1 if terms.rules.shots == 1 else self.shots_due()  # A lone shot is spared the call.
            return terms.time_control.shot_ms * due + self.sides[self.turn].reserve
        if self.phase is Phase.PLACEMENT:
            return self.terms.time_control.placement_ms
        return self.terms.answer_ms if self.phase is Phase.CHALLENGE else 0

    def decided(self) -> bool:
        """Whether the latest shot settled the match, so that only its result is still to come."""
        side = self.sides[self.latest_shots[-1].seat]
        return side.sunk == len(self.terms.rules.fleet) or side.automatic_run >= AUTOMATIC_SHOTS_TO_LOSE

    def deadline(self, outages: Outages = ()) -> int:
        return runs_out(outages, self.since, self.allowed()) if outages else self.since + self.allowed()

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
        terms, Phase.CHALLENGE, (side, side), 0, event.time_ms, (), (), None, (event.time_ms, 0), (), b""
    )


def apply(match: Match, event: Event) -> Match:
    fact = event.fact
    if type(fact) is Shot:
        return _apply_shot(match, fact, event)
    match fact:
        case Accepted():
            terms = match.terms._replace(players=fact.players)
            return replace(match, terms=terms, phase=Phase.PLACEMENT, since=event.time_ms)
        case FleetConfirmed():
            ships = match.terms.rules.sea.mask([cell for ship in fact.fleet for cell in ship.cells])
            side = replace(match.sides[fact.seat], placed=fact, ships=ships)
            return replace(match, sides=(match.sides[0], side) if fact.seat else (side, match.sides[1]))
        case BattleStarted():
            terms = match.terms._replace(first=fact.first)
            return replace(match, terms=terms, phase=Phase.BATTLE, turn=fact.first, since=event.time_ms)
        case Ended():
            times = match.latest_times + TURN_TIME.pack(event.time_ms, event.charged_ms, event.credited_ms)
            dates = match.dates[0], event.time_ms
            return replace(match, phase=Phase.ENDED, outcome=fact, dates=dates, latest_times=times)
        case Withdrawn():
            return replace(match, phase=Phase.WITHDRAWN, outcome=fact)
    raise ValueError("A match is created only once.")


def replay(events: Iterable[Event]) -> Match:
    remaining = iter(events)
    match = begin(next(remaining))
    for event in remaining:
        match = apply(match, event)
    return match


# Building a named tuple through its own constructor takes twice as long.
build = tuple.__new__
_BATTLE, _MISS = Phase.BATTLE, Result.MISS
_MOST_LATEST = 16


def _apply_shot(match: Match, shot: Shot, event: Event) -> Match:
    terms, seat, time, charged = match.terms, shot.seat, event.time_ms, event.charged_ms
    rules, (zero, one) = terms.rules, match.sides
    side = one if seat else zero
    bit = rules.sea.bits[shot.cell]
    closed, hits, sunk, reserve = side.closed | bit, side.hits, side.sunk, side.reserve
    if shot.result is not _MISS:
        hits |= bit
        if shot.sunk is not None:
            sunk += 1
    if charged > terms.time_control.shot_ms:
        reserve = max(0, reserve - max(0, charged - terms.time_control.shot_ms * match.shots_due()))
    if shot.more:
        turn, volley, automatic_run = seat, (*match.volley, shot), side.automatic_run
    else:
        turn, volley, automatic_run = 1 - seat, (), side.automatic_run + 1 if shot.automatic else 0
        if rules.fire_again_on_hit or rules.mark_water:
            for landed in (*match.volley, shot):
                if rules.fire_again_on_hit and landed.result is not _MISS:
                    turn = seat
                if rules.mark_water and landed.sunk is not None:
                    closed |= rules.sea.halo(rules.sea.mask(landed.sunk.cells))
    side = Side(side.placed, side.ships, closed, hits, side.fired + 1, sunk, reserve, automatic_run)
    sides = (zero, side) if seat else (side, one)
    earlier, latest = match.earlier_shots, match.latest_shots
    earlier_times, times = match.earlier_times, match.latest_times
    if len(latest) == _MOST_LATEST:
        earlier, latest, earlier_times, times = earlier + latest, (), (*earlier_times, times), b""
    latest += (shot,)
    times += TURN_TIME.pack(time, charged, event.credited_ms)
    return Match(
        terms,
        match.phase,
        sides,
        turn,
        time,
        earlier,
        latest,
        None,
        match.dates,
        earlier_times,
        times,
        volley,
    )
