"""One match as a replica knows it: committed events only, and possibly not the latest.

Events leave only as `view_event` made them for a viewer. Shots and fleets are not
kept as bytes, to save memory: the state holds them, and they are encoded again.
"""

from collections.abc import Callable, Iterator, Sequence

from salvo.server.engine.clock import Outages
from salvo.server.engine.events import Event, Shot
from salvo.server.engine.match import TURN_TIME, Match, build
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.view import view_event
from salvo.server.matches import entries
from salvo.server.matches.feed import Feed
from salvo.server.matches.loading import Step
from salvo.server.store import keys
from salvo.v1 import events_pb2

Ask = Callable[[Match | None, int, Outages], tuple[Event, ...]]
"""Given the state (None if there is no such match), the time, and the outages that its running clock is
credited for: the events to append, or a Refusal."""
Answer = Callable[["CachedMatch", Refusal | None], None]
"""Told once, after the store has confirmed the state that `Ask` saw and taken its events."""

_FIRST_FLEET = 3  # After the creation and the acceptance.
_FIRST_SHOT = 6  # After two fleets and the start of the battle.


class CachedMatch:
    __slots__ = (
        *("id", "partition", "key", "state", "count", "last", "viewers", "jobs", "queued_at", "wakes_on"),
        *("rearm", "askers", "_identity", "_kept", "armed", "_fleets", "outages", "hosted"),
    )

    def __init__(self, match_id: str) -> None:
        self.id = match_id
        self.partition = keys.partition_of_match(match_id)
        self.key = keys.log(match_id)
        self.viewers: dict[Feed, int | None] = {}
        self.jobs: list[tuple[Ask, Answer]] = []
        self.queued_at = 0.0  # When its oldest job began to wait; 0 if it has none.
        self.wakes_on = ""  # The replica id under which the store wakes this replica for the match.
        self.rearm = False  # The stored deadline has been claimed, and must be written again.
        self.askers: tuple[tuple[str, str], ...] = ()  # Players that took a seat here, and their clients.
        self.outages: Outages = ()  # What its running clock was credited for at its latest job.
        self.hosted = False  # A host has fired here, so credit in this match is no sign of an outage.
        self._identity = entries.id_part(match_id)
        self._forget()

    def start_over(self, steps: Sequence[Step]) -> None:
        """Drop a history that the store does not have, for the one that it has."""
        viewers, self.viewers, self.wakes_on = self.viewers, {}, ""
        self._forget()
        for step in steps:
            self.take(*step)
        for feed, seat in viewers.items():
            if self.state is not None and self.state.outcome is not None:
                feed.following.discard(self.id)
                feed.push(entries.rewound(self.entries_after(0, seat)))
            else:  # Its client may have moves under way that rest on the lost events.
                feed.close(
                    Refusal(Code.UNAVAILABLE, "The store lost its latest writes. Reconnect and resume.")
                )

    def _forget(self) -> None:
        self.state: Match | None = None
        self.count = 0
        self.last = b""
        self.armed = 0  # The stored deadline, if this replica has seen each append since it was written.
        # Each event's body. Of a shot or a fleet it is only the clock, which matches share.
        self._kept: list[bytes] = []
        self._fleets: tuple[Event, ...] = ()  # The events that confirmed them.

    def take(self, event: Event, stored: bytes, state: Match) -> None:
        """Move on to the state after a committed event, and send the event to the viewers."""
        self.state = state
        self.count += 1
        self.last = stored
        clock = entries.clock_part(state, event)
        if view_event(event, None) is event:
            entry = entries.to_entry(self._identity + stored + clock)
            for feed in self.viewers:
                feed.push(entry)
            self._kept.append(clock if type(event.fact) is Shot else stored + clock)
        else:
            for feed, seat in self.viewers.items():
                seen = view_event(event, seat)
                body = stored if seen is event else entries.to_stored(self.count, seen)
                feed.push(entries.to_entry(self._identity + body + clock))
            self._kept.append(clock)
            self._fleets += (event,)
        if state.outcome is not None:
            for feed in self.viewers:
                feed.following.discard(self.id)
            self.viewers.clear()

    def entries_after(self, number: int, seat: int | None) -> bytes:
        return b"".join([entries.to_entry(message) for message in self._messages(number + 1, seat)])

    def event(self, number: int) -> events_pb2.Event:
        """An event as a spectator sees it."""
        return events_pb2.Event.FromString(next(self._messages(number, None)))

    def resume(self, after: int, after_time: int, seat: int | None) -> bytes:
        """What a viewer lacks whose last event has this number and time."""
        if after > self.count or (after and after_time and self.event(after).time_ms != after_time):
            return entries.rewound(self.entries_after(0, seat))
        return self.entries_after(after, seat)

    def _messages(self, first: int, seat: int | None) -> Iterator[bytes]:
        """The events from this number on."""
        shots, times = (self.state.shots, self.state.turn_times) if self.state else ((), b"")
        for number in range(first, self.count + 1):
            kept = self._kept[number - 1]
            if 0 <= (index := number - _FIRST_SHOT) < len(shots):
                time, charged, credited = TURN_TIME.unpack_from(times, index * TURN_TIME.size)
                event = build(Event, (time, shots[index], charged, credited))
            elif 0 <= (index := number - _FIRST_FLEET) < len(self._fleets):
                event = self._fleets[index]
            else:
                yield self._identity + kept
                continue
            yield self._identity + entries.to_stored(number, view_event(event, seat)) + kept
