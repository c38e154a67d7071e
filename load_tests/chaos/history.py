"""What one client sent and saw in one match, exactly as it crossed the wire.

A run keeps millions of these messages, so they lie end to end as bytes: joined frames read as one frame.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from salvo.server.matches.entries import to_entry
from salvo.v1.events_pb2 import Event
from salvo.v1.matches_pb2 import Command, PlayRequest, PlayResponse


@dataclass(slots=True)
class History:
    """`seat` is None for a spectator. `withheld` is the shot that a stalling seat chose never to fire.

    `voided` says that the run damaged the match, and had it voided.
    """

    seat: int | None
    withheld: int | None = None
    voided: bool = False
    _sent: bytearray = field(default_factory=bytearray)
    _seen: bytearray = field(default_factory=bytearray)

    def send(self, command: Command) -> None:
        self._sent += PlayRequest(commands=[command]).SerializeToString()

    def see(self, event: Event) -> None:
        self._seen += to_entry(event.SerializeToString())

    def sent(self) -> Sequence[Command]:
        return PlayRequest.FromString(bytes(self._sent)).commands

    def seen(self) -> Sequence[Event]:
        return PlayResponse.FromString(bytes(self._seen)).events

    @property
    def viewer(self) -> str:
        return "a spectator" if self.seat is None else f"seat {self.seat}"
