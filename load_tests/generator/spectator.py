"""A generated spectator. It checks that it gets every event once, in order, and no fleet before the end."""

import asyncio

from salvo._wire.errors import decode_refusal
from salvo.load.generator.tally import LoadTally
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1.matches_pb2 import Command, FollowRequest, PlayResponse


class Spectator:
    def __init__(self, name: str, tally: LoadTally) -> None:
        self.name = name
        self.unsent: list[Command] = []
        self.ready = asyncio.Event()
        self._tally = tally
        self._latest: dict[str, tuple[int, int]] = {}

    @property
    def busy(self) -> bool:
        return bool(self._latest)

    def watch(self, match_id: str) -> None:
        self._latest[match_id] = 0, 0
        self._follow(match_id)
        self.ready.set()

    def resume(self, now: float) -> None:
        self.unsent.clear()
        for match_id in self._latest:
            self._follow(match_id)

    def receive(self, frame: PlayResponse, now: float) -> None:
        for event in frame.events:
            if (latest := self._latest.get(event.match_id)) is None:
                self._tally.errors["STRAY_EVENT"] += 1
                continue
            if event.number != (1 if event.rewound else latest[0] + 1):
                self._tally.errors["EVENT_OUT_OF_ORDER"] += 1
                raise Refusal(Code.UNAVAILABLE, f"Event {event.number} came after event {latest[0]}.")
            self._tally.events_watched += 1
            self._tally.last_event_at = now
            self._latest[event.match_id] = event.number, event.time_ms
            kind = event.WhichOneof("fact")
            if kind in ("ended", "withdrawn"):
                del self._latest[event.match_id]
            elif kind == "fleet_confirmed" and event.fleet_confirmed.fleet.ships:
                self._tally.errors["FLEET_SHOWN"] += 1
        for reply in frame.replies:  # A command without an id is answered only if refused.
            refusal = decode_refusal(reply.error)
            if refusal.code is Code.UNAVAILABLE:
                raise refusal
            self._tally.count_refusal(refusal)
            self._latest.pop(reply.match_id, None)

    def _follow(self, match_id: str) -> None:
        number, time_ms = self._latest[match_id]
        self.unsent.append(
            Command(follow=FollowRequest(match_id=match_id, after=number, after_time_ms=time_ms))
        )
