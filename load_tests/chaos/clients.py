"""The clients of a run: the load generator's players and spectators, with their traffic recorded.

An event enters a history before the client looks at it, so nothing that a client would mend or skip is
hidden from the checker.
"""

import time
from collections.abc import Callable, Iterable

from salvo._wire.errors import decode_refusal, encode_refusal
from salvo.load.chaos.history import History
from salvo.load.generator.player import GeneratedPlayer
from salvo.load.generator.spectator import Spectator
from salvo.load.generator.tally import LoadTally
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1.events_pb2 import Event
from salvo.v1.matches_pb2 import PlayResponse

STRANGER = "stranger"
"""A player follows this one's challenges, as a bot would, but neither accepts nor records them."""

_WITHHELD_SHOT = 3  # No fleet can be sunk by then, so the clock is the only way for the match to end.
_LAST_FACTS = ("ended", "withdrawn")


class RecordedPlayer:
    """A generated player whose traffic is recorded, and which stalls in a match when told to."""

    def __init__(self, player: GeneratedPlayer, on_match: Callable[[str], None] = lambda _: None) -> None:
        self.name = player.name
        self.unsent = player.unsent
        self.ready = player.ready
        self.player = player
        self.histories: dict[str, History] = {}
        self.over: set[str] = set()
        self._on_match = on_match
        self._to_stall = 0
        self._stalling: set[str] = set()
        self._damaged: set[str] = set()
        self._unwanted: set[str] = set()

    @property
    def stalling(self) -> bool:
        return bool(self._to_stall or self._stalling)

    def stall(self) -> None:
        """Stop firing early in the next match."""
        self._to_stall += 1

    def expect_damage(self, match_id: str, *, voided: bool) -> None:
        """Take this match's refusals as a reason to resume on a new stream."""
        self._damaged.add(match_id)
        self.histories[match_id].voided = voided

    def start(self, matches: int) -> None:
        self.player.start(matches, time.perf_counter())

    def resume(self, now: float) -> None:
        self.player.resume(now)
        self._note_commands(0)

    def receive(self, frame: PlayResponse, now: float) -> None:
        for event in frame.events:
            if STRANGER in event.created.players:
                self._unwanted.add(event.match_id)
            if event.match_id not in self._unwanted:
                (self.histories.get(event.match_id) or self._begin(event)).see(event)
            if event.WhichOneof("fact") in _LAST_FACTS:
                self.over.add(event.match_id)
                self._stalling.discard(event.match_id)
        # An id can be assigned again, and following an ended match anew would ask for its events twice.
        frame.assigned[:] = [match_id for match_id in frame.assigned if match_id not in self.over]
        for reply in frame.replies:
            if (
                reply.match_id in self._damaged
                and reply.HasField("error")
                and decode_refusal(reply.error).code is Code.INTERNAL
            ):
                reply.error.CopyFrom(encode_refusal(Refusal(Code.UNAVAILABLE, "The match is set aside.")))
        queued = len(self.unsent)
        try:
            self.player.receive(frame, now)
        finally:
            self._note_commands(queued)

    def _begin(self, first: Event) -> History:
        match_id = first.match_id
        history = self.histories[match_id] = History(list(first.created.players).index(self.name))
        if self._to_stall:
            self._to_stall -= 1
            self._stalling.add(match_id)
            history.withheld = _WITHHELD_SHOT
        self._on_match(match_id)
        return history

    def _note_commands(self, start: int) -> None:
        commands = self.unsent[start:]
        del self.unsent[start:]
        for command in commands:
            if command.accept.match_id in self._unwanted:
                continue
            if history := self.histories.get(command.fire.match_id or command.confirm_fleet.match_id):
                if history.withheld and command.fire.shot_number >= history.withheld:
                    history.withheld = command.fire.shot_number  # The first of its volley.
                    continue
                history.send(command)
            self.unsent.append(command)


class RecordedSpectator(Spectator):
    def __init__(self, name: str, tally: LoadTally) -> None:
        super().__init__(name, tally)
        self.histories: dict[str, History] = {}

    def watches(self, match_ids: Iterable[str]) -> bool:
        return not self._latest.keys().isdisjoint(match_ids)

    def watch(self, match_id: str) -> None:
        self.histories[match_id] = History(None)
        super().watch(match_id)

    def receive(self, frame: PlayResponse, now: float) -> None:
        for event in frame.events:
            self.histories.setdefault(event.match_id, History(None)).see(event)
        super().receive(frame, now)
