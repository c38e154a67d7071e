"""A generated player: it turns the frames of one Play stream into commands, and does no I/O.

A challenger keeps its share of the matches going, and counts and records them. Its opponent attends and
accepts. Every command follows from what the player knows, so `resume` can replace whatever a broken
stream lost. A seat moves only once its feed has caught up, never on a replayed event.
"""

import asyncio
import itertools
import secrets
from collections import defaultdict
from collections.abc import Callable

from salvo._wire.errors import decode_refusal
from salvo._wire.events import decode_event
from salvo.load.generator.challenges import Challenges
from salvo.load.generator.pace import FixedRatePace, ThinkingPace
from salvo.load.generator.plan import Plan
from salvo.load.generator.seat import GeneratedSeat
from salvo.load.generator.tally import LoadTally
from salvo.server.engine.events import Event
from salvo.server.engine.match import replay
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1 import events_pb2, game_pb2
from salvo.v1.matches_pb2 import (
    AttendRequest,
    Command,
    DeclineRequest,
    FollowRequest,
    PlayResponse,
    Reply,
    ResignRequest,
)

_OPEN_RESIGNATIONS = 100
_HOPELESS = {Code.BAD_REQUEST, Code.UNKNOWN_RULES, Code.FORBIDDEN, Code.UNAUTHENTICATED}


class GeneratedPlayer:
    """With an `opponent` it challenges, and tells `on_match` of each match. Without one it accepts."""

    def __init__(
        self,
        name: str,
        plan: Plan,
        tally: LoadTally,
        opponent: str = "",
        pace: ThinkingPace | FixedRatePace | None = None,
    ) -> None:
        self.name = name
        self.unsent: list[Command] = []
        self.ready = asyncio.Event()
        self.attends = not opponent
        self.on_match: list[Callable[[str], None]] = []
        self._plan = plan
        self._tally = tally
        self._opponent = opponent
        self._pace = pace
        self._client_id = secrets.token_hex(8)
        self._ids = itertools.count(1)
        self._challenges = Challenges(opponent, plan, tally, self._ids)
        self._seats: dict[str, GeneratedSeat] = {}
        self._follows: dict[int, GeneratedSeat] = {}
        self._quitting = False
        self._resigning: set[GeneratedSeat] = set()
        self._logs: defaultdict[str, list[Event]] = defaultdict(list)

    @property
    def busy(self) -> bool:
        return bool(self._seats) or self._challenges.busy

    def start(self, matches: int, now: float) -> None:
        """Challenge to this many more matches."""
        self._challenges.add(matches)
        self._top_up(now)
        self.ready.set()

    def join(self, match_id: str) -> None:
        """Take the second seat of a match, unless this player has it already."""
        if match_id not in self._seats:
            self._sit(match_id, 1)
            self.ready.set()

    def wind_down(self, now: float) -> None:
        """Replace no more matches, and resign the rest if the plan says so."""
        self._challenges.wind_down(now)
        self._quitting = self._plan.resign
        self._top_up(now)
        self.ready.set()

    def resume(self, now: float) -> None:
        """Fill `unsent` for a new stream."""
        self.unsent[:] = self._challenges.unanswered.values()
        self._follows.clear()
        self._resigning.clear()
        if self.attends:
            self.unsent.append(Command(attend=AttendRequest(client_id=self._client_id)))
        for seat in self._seats.values():
            self._follow(seat)
        self._top_up(now)

    def receive(self, frame: PlayResponse, now: float) -> None:
        """Take in a frame. Raises Refusal, with UNAVAILABLE if a new stream will mend it."""
        # A loop over a slice is quicker than one over a repeated field, which ends by raising an exception.
        if events := frame.events[:]:
            self._tally.last_event_at = now
            self._read_events(events, now)
        for reply in frame.replies[:]:
            self._read_reply(reply, now)
        for match_id in frame.assigned[:]:
            self.join(match_id)
        self._top_up(now)

    def _read_events(self, events: list[events_pb2.Event], now: float) -> None:
        seats, keeping = self._seats, self._plan.keep and self._opponent
        # Shots that left together and land together share one entry in the histogram.
        landed: dict[float, int] = {}
        movers: set[GeneratedSeat] = set()
        try:
            for event in events:
                seat = seats.get(event.match_id)
                if seat is None:
                    self._tally.errors["STRAY_EVENT"] += 1
                    continue
                if event.number != seat.event_number + 1 or event.rewound:
                    self._rewind(seat, event)
                seat.event_number += 1
                seat.event_time = event.time_ms
                if keeping and (decoded := decode_event(event, seat.match_id)):
                    self._logs[seat.match_id].append(decoded)
                if event.HasField("shot"):
                    if seat.read_shot(event) and seat.fired_at:
                        landed[seat.fired_at] = landed.get(seat.fired_at, 0) + 1
                        seat.shots_counted += 1
                        if not seat.aimed:
                            seat.fired_at = 0.0
                    to_move = seat.duty != ""
                elif (kind := event.WhichOneof("fact")) in ("ended", "withdrawn"):
                    self._finish(seat, event, now)
                    movers.discard(seat)
                    continue
                else:
                    to_move = seat.prepare(kind, event)
                    if kind == "battle_started":
                        self._challenges.settle()
                if to_move and seat.caught_up:
                    movers.add(seat)
            # A later event of the same frame can end a match, so seats move only once it is all read.
            for seat in movers:
                if self._pace:
                    self._move(seat, now)
                else:
                    seat.move(self.unsent, now)
        finally:
            for fired_at, count in landed.items():
                self._tally.count_shots(count, fired_at, now)

    def _move(self, seat: GeneratedSeat, now: float) -> None:
        if not self._pace or seat.duty != "fire" or seat.fired_at:
            seat.move(self.unsent, now)
        elif not seat.held:
            seat.held = True
            self._pace.hold(seat, self._fire, now)

    def _fire(self, seat: GeneratedSeat, since: float) -> int:
        seat.held = False
        if seat.duty != "fire":
            return 0
        seat.fired_at = since
        if seat.caught_up:
            seat.move(self.unsent, since)
            self.ready.set()
        return seat.shots_due

    def _rewind(self, seat: GeneratedSeat, event: events_pb2.Event) -> None:
        """Handle an event that is not the next one, which only a feed that starts over may send."""
        if not (event.rewound and event.number == 1):
            self._tally.errors["EVENT_OUT_OF_ORDER"] += 1
            raise Refusal(Code.UNAVAILABLE, f"Event {event.number} came after event {seat.event_number}.")
        self._tally.errors["HISTORY_LOST"] += 1
        self._tally.shots -= seat.shots_counted
        self._logs.pop(seat.match_id, None)
        seat.forget()

    def _read_reply(self, reply: Reply, now: float) -> None:
        refusal = decode_refusal(reply.error) if reply.HasField("error") else None
        if refusal is not None:
            if refusal.code is Code.UNAVAILABLE or refusal.code in _HOPELESS:
                raise refusal
            if not (self._quitting and refusal.code is Code.MATCH_OVER):  # It crossed a resignation.
                self._tally.count_refusal(refusal)
            if (guest := self._seats.get(reply.match_id)) and guest.duty == "accept" and not reply.id:
                # Left open, the challenge would hold a place in the account's limit until it expires.
                self.unsent.append(
                    Command(id=next(self._ids), decline=DeclineRequest(match_id=reply.match_id))
                )
        if self._challenges.unanswered.pop(reply.id, None) is not None:
            if refusal is None:
                self._sit(reply.challenge.match.id, 0)
            else:
                self._challenges.pause(now, refusal.retry_after)
                self._challenges.replace(began=False)
        elif (seat := self._follows.pop(reply.id, None)) and seat.match_id in self._seats:
            if refusal is None:
                seat.caught_up = True
                self._move(seat, now)
            else:
                self._leave(seat)

    def _top_up(self, now: float) -> None:
        self._challenges.send(self.unsent, now)
        if self._quitting and self._opponent:
            # A few at a time, so that the server keeps up with the matches that are still playing.
            ready = (
                s
                for s in self._seats.values()
                if s.caught_up and s.event_number > 1 and s not in self._resigning
            )
            for seat in itertools.islice(ready, _OPEN_RESIGNATIONS - len(self._resigning)):
                self._resigning.add(seat)
                self.unsent.append(Command(resign=ResignRequest(match_id=seat.match_id)))

    def _sit(self, match_id: str, index: int) -> None:
        seat = self._seats[match_id] = GeneratedSeat(match_id, index, self._plan.rules, self._tally)
        self._follow(seat)
        if self._opponent:
            self._tally.live += 1
            self._tally.most_live = max(self._tally.most_live, self._tally.live)
            for listener in self.on_match:
                listener(match_id)

    def _follow(self, seat: GeneratedSeat) -> None:
        seat.caught_up = False
        number = next(self._ids)
        self._follows[number] = seat
        follow = FollowRequest(match_id=seat.match_id, after=seat.event_number, after_time_ms=seat.event_time)
        self.unsent.append(Command(id=number, follow=follow))

    def _finish(self, seat: GeneratedSeat, last: events_pb2.Event, now: float) -> None:
        if last.HasField("ended"):
            seat.read_ending(last.ended, resigner=0 if self._quitting else None)
        if self._opponent and last.HasField("ended"):
            self._tally.matches_finished += 1
            if self._quitting and last.ended.reason == game_pb2.REASON_RESIGNED:
                self._tally.matches_resigned += 1
            # These bots keep to their clocks, so any other ending is the service's doing.
            elif last.ended.reason != game_pb2.REASON_FLEET_SUNK:
                self._tally.errors[game_pb2.Reason.Name(last.ended.reason).removeprefix("REASON_")] += 1
            if self._plan.keep:
                self._plan.keep(replay(self._logs[seat.match_id]))
        elif self._opponent:
            self._challenges.pause(now)
            if (
                last.withdrawn.reason != game_pb2.WITHDRAWAL_DECLINED
            ):  # The opponent has counted that refusal.
                self._tally.errors["WITHDRAWN"] += 1
        self._leave(seat)

    def _leave(self, seat: GeneratedSeat) -> None:
        del self._seats[seat.match_id]
        self._logs.pop(seat.match_id, None)
        self._resigning.discard(seat)
        seat.duty = ""
        if self._opponent:
            self._tally.live -= 1
            self._challenges.replace(began=seat.shots_counted > 0)
