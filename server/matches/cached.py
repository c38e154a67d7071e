"""One match as a replica knows it: committed events only, and possibly not the latest.

Events leave only as `view_event` made them for a viewer.
"""

from array import array
from collections.abc import Callable

from salvo.server.engine.events import Event
from salvo.server.engine.match import Match, Phase, apply, begin
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.view import view_event
from salvo.server.matches import entries
from salvo.server.matches.feed import Feed
from salvo.server.store import keys

Ask = Callable[[Match | None, int], tuple[Event, ...]]
"""Given the state (None if there is no such match) and the time: the events to append, or a Refusal."""
Answer = Callable[["CachedMatch", Refusal | None], None]
"""Told once, after the store has confirmed the state that `Ask` saw and taken its events."""


class CachedMatch:
    __slots__ = (
        *("id", "partition", "key", "state", "count", "last", "viewers", "jobs", "queued", "wakes_on"),
        *("rearm", "asker", "_identity", "_public", "_ends", "_secret"),
    )

    def __init__(self, match_id: str) -> None:
        self.id = match_id
        self.partition = keys.partition_of_match(match_id)
        self.key = keys.log(match_id)
        self.viewers: dict[Feed, int | None] = {}
        self.jobs: list[tuple[Ask, Answer]] = []
        self.queued = False
        self.wakes_on = ""  # The replica id under which the store wakes this replica for the match.
        self.rearm = False  # The stored deadline has been claimed, and must be written again.
        self.asker = ("", "")  # The player and client that last asked for a seat through this replica.
        self._identity = entries.id_part(match_id)
        self.forget()

    def forget(self) -> None:
        """Drop a history that the store does not have. Its viewers resume, and are rewound."""
        for feed in self.viewers:
            feed.close(Refusal(Code.UNAVAILABLE, "The store lost its latest writes. Reconnect and resume."))
        self.viewers.clear()
        self.state: Match | None = None
        self.count = 0
        self.last = b""
        self._public = bytearray()  # One buffer instead of an object for each event halves a match's memory.
        self._ends = array("I", [0])
        self._secret: dict[int, tuple[int, bytes]] = {}

    def take(self, event: Event, stored: bytes) -> None:
        """Apply a committed event, and send it to the viewers."""
        state = self.state = begin(event) if self.state is None else apply(self.state, event)
        self.count += 1
        self.last = stored
        # A confirmed fleet is the one event that leaves the clock running instead of starting another.
        left = max(0, state.allowed() - event.charged) if state.phase is Phase.PLACEMENT else state.allowed()
        entry = entries.to_entry(self._identity, stored, state, left)
        public = view_event(event, None)
        if public is event:
            for feed in self.viewers:
                feed.push(entry)
        else:
            owner = 0 if view_event(event, 0) is event else 1
            whole = entry
            self._secret[owner] = (self.count, whole)
            entry = entries.to_entry(self._identity, entries.to_stored(self.count, public), state, left)
            for feed, seat in self.viewers.items():
                feed.push(whole if seat == owner else entry)
        self._public += entry
        self._ends.append(len(self._public))
        if state.outcome is not None:
            for feed in self.viewers:
                feed.following.discard(self.id)
            self.viewers.clear()

    def entries_after(self, number: int, seat: int | None) -> bytes:
        public, ends = self._public, self._ends
        secret = None if seat is None else self._secret.get(seat)
        if secret is None or secret[0] <= number:
            return bytes(public[ends[number] :])
        at, whole = secret
        return bytes(public[ends[number] : ends[at - 1]] + whole + public[ends[at] :])

    def public_entry(self, number: int) -> bytes:
        return bytes(self._public[self._ends[number - 1] : self._ends[number]])

    def resume(self, after: int, after_time: int, seat: int | None) -> bytes:
        """What a viewer lacks whose last event has this number and time."""
        if after > self.count or (
            after and after_time and entries.from_entries(self.public_entry(after))[0].time_ms != after_time
        ):
            return entries.rewound(self.entries_after(0, seat))
        return self.entries_after(after, seat)
