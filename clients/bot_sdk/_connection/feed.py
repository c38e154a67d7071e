"""Folding a match's feed into its state: each event once and in order, however often the feed resumes.

The server is not taken on trust. A match ends here only if its revealed fleets
open the commitments that came before the first shot, and explain every result.
"""

import time
from typing import NamedTuple

from salvo._wire.events import decode_event
from salvo.sdk._game.view import View, seat_to_fire
from salvo.server.engine.events import Ended, Event, Fact, FleetConfirmed, Result
from salvo.server.engine.match import Match, Phase, apply, begin
from salvo.server.engine.records.record import record_of
from salvo.server.engine.records.verify import Discrepancy, verify_play
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1 import events_pb2, matches_pb2


class Update(NamedTuple):
    """An event, and the match as it leaves it.

    `seat` is None for a spectator, and `time_left` is seconds on the running
    clock. Act only on an update that is `caught_up`: newer ones follow any
    other at once. If the store loses writes, numbers start again from 1.
    `state` is the engine's own, and no part of the public interface.
    """

    number: int
    event: Event
    state: Match
    seat: int | None
    time_left: float
    caught_up: bool

    @property
    def phase(self) -> Phase:
        return self.state.phase

    @property
    def turn(self) -> int | None:
        """The seat to fire; None outside the battle, inside a volley, and after the shot that settles it."""
        return seat_to_fire(self.state)

    @property
    def view(self) -> View | None:
        """What a bot in this seat would be shown; None for a spectator."""
        return None if self.seat is None else View(self.state, self.seat, self.time_left)


class FeedReader:
    def __init__(self, match_id: str) -> None:
        self.match_id = match_id
        self.state: Match | None = None
        self.seat: int | None = None
        self._number = 0
        self._time_ms = 0
        self._runs_out = 0.0

    @property
    def over(self) -> bool:
        return self.state is not None and self.state.outcome is not None

    def resume(self) -> matches_pb2.FollowRequest:
        return matches_pb2.FollowRequest(
            match_id=self.match_id, after=self._number, after_time_ms=self._time_ms
        )

    def time_left(self) -> float:
        return max(0.0, self._runs_out - time.monotonic())

    def fold(self, message: events_pb2.Event) -> Event | None:
        """Apply an event and return it, unless it is a repeat or of an unknown kind."""
        if message.rewound:
            self.state, self._number = None, 0
        number = message.number
        if number <= self._number:
            return None
        if number > self._number + 1:
            raise Refusal(Code.UNAVAILABLE, f"the feed skipped from event {self._number} to {number}")
        self._number, self._time_ms = number, message.time_ms
        self._set_clock(message.clock)
        event = decode_event(message, self.match_id)
        if event is None:
            return None
        if self.state is None:
            self.state = begin(event)
            return event
        after = apply(self.state, event)
        if type(event.fact) in (FleetConfirmed, Ended):
            try:
                _check(self.state, event.fact, after)
            except Discrepancy as found:
                verdict = f"The server's account of match {self.match_id} cannot be true."
                raise Discrepancy(found.place, f"{found.message} {verdict}") from None
        self.state = after
        return event

    def catch_up(self, answer: matches_pb2.FollowResponse) -> list[Update]:
        """Take the first answer to a follow, which alone has the seat and the clock as it stands."""
        self.seat = answer.seat if answer.HasField("seat") else None
        updates = self.updates(answer)
        self._set_clock(answer.clock)
        if updates:
            updates[-1] = updates[-1]._replace(time_left=answer.clock.left_ms / 1000)
        return updates

    def updates(self, answer: matches_pb2.FollowResponse) -> list[Update]:
        updates = [
            Update(message.number, event, self.state, self.seat, message.clock.left_ms / 1000, False)
            for message in answer.events
            if (event := self.fold(message)) and self.state
        ]
        if updates:
            updates[-1] = updates[-1]._replace(caught_up=True)
        return updates

    def _set_clock(self, clock: events_pb2.Clock) -> None:
        self._runs_out = time.monotonic() + clock.left_ms / 1000


def _check(before: Match, fact: Fact, after: Match) -> None:
    if isinstance(fact, FleetConfirmed):
        if before.sides[fact.seat].placed or before.shots or not fact.commitment:
            problem = "A seat is committed to its fleet once, before the first shot."
            raise Discrepancy(f"fleet of seat {fact.seat}", problem)
        return
    record = record_of(after)
    for seat, (side, revealed) in enumerate(zip(before.sides, record.fleets, strict=True)):
        if revealed and not side.placed:
            raise Discrepancy(f"fleet of seat {seat}", "No commitment to this fleet was sent.")
        if side.placed and side.placed.fleet and sorted(side.placed.fleet) != sorted(revealed):
            raise Discrepancy(f"fleet of seat {seat}", "This is not the fleet that was confirmed.")
    for number, shot in enumerate(record.shots, 1):
        if shot.result is Result.SUNK and not shot.sunk:
            raise Discrepancy(f"shot {number}", "The squares of the sunk ship were not shown.")
    verify_play(record)
