"""A generated player: it turns the frames of one Play stream into commands, and does no I/O.

A challenger keeps its share of the matches going, and counts and records them. Its opponent attends and
accepts. Every command follows from what the player knows, so `resume` can replace whatever a broken
stream lost. A seat moves only once its feed has caught up, never on a replayed event.
"""

import asyncio
import itertools
import secrets
from collections import defaultdict

from salvo._wire.errors import decode_refusal
from salvo._wire.events import decode_event
from salvo.load.plan import Plan
from salvo.load.seat import Seat
from salvo.load.tally import Tally
from salvo.server.engine.events import Event
from salvo.server.engine.match import replay
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1 import events_pb2, game_pb2
from salvo.v1.matches_pb2 import AttendRequest, ChallengeRequest, Command, FollowRequest, PlayResponse, Reply

_OPEN_CHALLENGES = 250
_PAUSE_AFTER_REFUSAL = 1.0
_HOPELESS = {Code.BAD_REQUEST, Code.UNKNOWN_RULES, Code.FORBIDDEN, Code.UNAUTHENTICATED}


class Player:
    """With an `opponent` it challenges, to `share` matches at a time. Without one it accepts."""

    def __init__(self, name: str, plan: Plan, tally: Tally, opponent: str = "", share: int = 0) -> None:
        self.name = name
        self.outbox: list[Command] = []
        self.ready = asyncio.Event()
        self._plan = plan
        self._tally = tally
        self._opponent = opponent
        self._to_start = share
        self._replacing = plan.seconds > 0
        self._paused_until = 0.0
        self._client_id = secrets.token_hex(8)
        self._ids = itertools.count(1)
        self._seats: dict[str, Seat] = {}
        self._follows: dict[int, Seat] = {}
        self._challenges: dict[int, Command] = {}
        self._logs: defaultdict[str, list[Event]] = defaultdict(list)

    @property
    def busy(self) -> bool:
        return bool(self._to_start or self._challenges or self._seats)

    def start(self, matches: int, now: float) -> None:
        """Challenge to this many more matches."""
        self._to_start += matches
        self._challenge(now)
        self.ready.set()

    def wind_down(self) -> None:
        """Replace no more matches."""
        self._replacing = False

    def resume(self, now: float) -> None:
        """Fill the outbox for a new stream."""
        self.outbox[:] = self._challenges.values()
        self._follows.clear()
        if not self._opponent:
            self.outbox.append(Command(attend=AttendRequest(client_id=self._client_id)))
        for seat in self._seats.values():
            self._follow(seat)
        self._challenge(now)

    def receive(self, frame: PlayResponse, now: float) -> None:
        """Take in a frame. Raises Refusal, with UNAVAILABLE if a new stream will mend it."""
        if frame.events:
            self._tally.last_event_at = now
            self._read_events(frame, now)
        for reply in frame.replies:
            self._read_reply(reply, now)
        for match_id in frame.assigned:
            if match_id not in self._seats:
                self._sit(match_id, 1)
        self._challenge(now)

    def _read_events(self, frame: PlayResponse, now: float) -> None:
        seats, keeping = self._seats, self._plan.keep and self._opponent
        # Shots that left together and land together share one entry in the histogram.
        landed: defaultdict[float, int] = defaultdict(int)
        movers: set[Seat] = set()
        try:
            for event in frame.events:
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
                kind = event.WhichOneof("fact")
                if kind == "shot":
                    shot = event.shot
                    if shot.seat == seat.index:
                        seat.close(shot)
                        if seat.fired_at:
                            landed[seat.fired_at] += 1
                            seat.shots_counted += 1
                            seat.fired_at = 0.0
                    to_move = seat.read_clock(event.clock)
                elif kind in ("ended", "withdrawn"):
                    self._finish(seat, event)
                    movers.discard(seat)
                    continue
                else:
                    to_move = seat.prepare(kind, event)
                if to_move and seat.caught_up:
                    movers.add(seat)
            # A later event of the same frame can end a match, so seats move only once it is all read.
            for seat in movers:
                seat.move(self.outbox, now)
        finally:
            for fired_at, count in landed.items():
                self._tally.count_shots(count, now - fired_at)

    def _rewind(self, seat: Seat, event: events_pb2.Event) -> None:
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
            self._tally.errors[refusal.code] += 1
        if self._challenges.pop(reply.id, None) is not None:
            if refusal is None:
                self._sit(reply.challenge.match.id, 0)
            else:
                self._paused_until = now + (refusal.retry_after or _PAUSE_AFTER_REFUSAL)
                self._to_start += self._replacing
        elif (seat := self._follows.pop(reply.id, None)) and seat.match_id in self._seats:
            if refusal is None:
                seat.caught_up = True
                seat.move(self.outbox, now)
            else:
                self._leave(seat)

    def _challenge(self, now: float) -> None:
        while self._to_start and len(self._challenges) < _OPEN_CHALLENGES and now >= self._paused_until:
            self._to_start -= 1
            number = next(self._ids)
            challenge = ChallengeRequest(
                opponent=self._opponent, rules=self._plan.rules.name, request_id=f"{self._client_id}-{number}"
            )
            if self._plan.shot_time is not None:
                challenge.time_control.shot_ms = round(self._plan.shot_time * 1000)
                challenge.time_control.reserve_ms = 0
            self._challenges[number] = Command(id=number, challenge=challenge)
            self.outbox.append(self._challenges[number])

    def _sit(self, match_id: str, index: int) -> None:
        seat = self._seats[match_id] = Seat(match_id, index, self._plan.rules)
        self._follow(seat)
        if self._opponent:
            self._tally.live += 1
            self._tally.most_live = max(self._tally.most_live, self._tally.live)

    def _follow(self, seat: Seat) -> None:
        seat.caught_up = False
        number = next(self._ids)
        self._follows[number] = seat
        follow = FollowRequest(match_id=seat.match_id, after=seat.event_number, after_time_ms=seat.event_time)
        self.outbox.append(Command(id=number, follow=follow))

    def _finish(self, seat: Seat, last: events_pb2.Event) -> None:
        if self._opponent and last.HasField("ended"):
            self._tally.matches_finished += 1
            # These bots answer at once and never resign, so any other ending is the service's doing.
            if last.ended.reason != game_pb2.REASON_FLEET_SUNK:
                self._tally.errors[game_pb2.Reason.Name(last.ended.reason).removeprefix("REASON_")] += 1
            if self._plan.keep:
                self._plan.keep(replay(self._logs[seat.match_id]))
        elif self._opponent:
            self._tally.errors["WITHDRAWN"] += 1
        self._leave(seat)

    def _leave(self, seat: Seat) -> None:
        del self._seats[seat.match_id]
        self._logs.pop(seat.match_id, None)
        if self._opponent:
            self._tally.live -= 1
            self._to_start += self._replacing
