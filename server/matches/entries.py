"""An event's two byte forms: as stored, and as an entry of a frame.

Joining serialised protobuf messages merges them. So an event is put together
from parts that are mostly cached, and a frame is its entries end to end.
"""

from functools import lru_cache

from salvo._wire.events import encode_fact
from salvo.server.engine.events import Event, Fact, Shot
from salvo.server.engine.match import Match, Phase
from salvo.v1 import events_pb2, matches_pb2

_EVENTS_FIELD = b"\x0a"  # Field 1, in both PlayResponse and FollowResponse.
_BATTLE = Phase.BATTLE
_MOST_VALUES = 1 << 14
_MOST_SHOTS = 1 << 16


class _Field(dict[int, bytes]):
    """One number field of an event, serialised, by its value. Four lookups beat building a message."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __missing__(self, value: int) -> bytes:
        if len(self) >= _MOST_VALUES:
            self.clear()
        message = events_pb2.Event()
        setattr(message, self._name, value)
        part = self[value] = message.SerializeToString()
        return part


class _Heads(dict[int, bytes]):
    """What goes before an entry, by its length: its field, and the length as any number field holds it."""

    def __missing__(self, length: int) -> bytes:
        head = self[length] = _EVENTS_FIELD + _NUMBER[length][1:]
        return head


class _Shots(dict[Shot, bytes]):
    def __missing__(self, shot: Shot) -> bytes:
        if len(self) >= _MOST_SHOTS:
            self.clear()
        part = self[shot] = _fact_part(shot)
        return part


_HEADS, _SHOTS = _Heads(), _Shots()
_NUMBER, _TIME, _CHARGED, _CREDITED = map(_Field, ("number", "time_ms", "charged_ms", "credited_ms"))


def to_stored(number: int, event: Event) -> bytes:
    fact = event.fact
    part = _SHOTS[fact] if type(fact) is Shot else _fact_part(fact)
    return b"".join(
        (
            _NUMBER[number],
            _TIME[event.time_ms],
            _CHARGED[event.charged_ms],
            _CREDITED[event.credited_ms],
            part,
        )
    )


def id_part(match_id: str) -> bytes:
    return events_pb2.Event(match_id=match_id).SerializeToString()


def clock_part(after: Match, event: Event) -> bytes:
    """The clock as `event` leaves it. A stored event and this make the event's body."""
    zero, one = after.sides
    if after.phase is not _BATTLE:
        if after.outcome is not None:
            return b""
        # A confirmed fleet is the one event that leaves the clock running instead of starting another.
        return _waiting_part(max(0, after.allowed() - event.charged_ms), zero.reserve, one.reserve)
    shot = event.fact
    if type(shot) is Shot and (shot.more or ((shot.sunk or shot.automatic) and after.decided())):
        return b""
    turn, terms = after.turn, after.terms
    due = 1 if terms.rules.shots == 1 else after.shots_due()  # A lone shot is spared the call.
    fired = one.fired if turn else zero.fired
    return _turn_part(turn, fired + 1, due, terms.time_control.shot_ms, zero.reserve, one.reserve)


def to_entry(message: bytes) -> bytes:
    """The frame entry of a serialised event: its `id_part` and its body."""
    return _HEADS[len(message)] + message


def from_entries(entries: bytes) -> list[events_pb2.Event]:
    return list(matches_pb2.PlayResponse.FromString(entries).events)


def rewound(entries: bytes) -> bytes:
    """The same entries, with the first marked as starting the feed over."""
    frame = matches_pb2.PlayResponse.FromString(entries)
    frame.events[0].rewound = True
    return frame.SerializeToString()


def clock_of(match: Match, left: int) -> events_pb2.Clock | None:
    if match.outcome is not None:
        return None
    clock = events_pb2.Clock(left_ms=left, reserve_ms=[side.reserve for side in match.sides])
    if match.phase is _BATTLE:
        clock.turn, clock.shot_number = match.turn, match.sides[match.turn].fired + 1
        clock.shots = _unless_one(match.shots_due())
    return clock


def _unless_one(shots: int) -> int:
    return 0 if shots == 1 else shots


def _fact_part(fact: Fact) -> bytes:
    return encode_fact(fact).SerializeToString()


@lru_cache(maxsize=1 << 10)
def _waiting_part(left: int, *reserves: int) -> bytes:
    return events_pb2.Event(clock=events_pb2.Clock(left_ms=left, reserve_ms=reserves)).SerializeToString()


@lru_cache(maxsize=1 << 12)
def _turn_part(turn: int, shot_number: int, shots: int, shot_ms: int, *reserves: int) -> bytes:
    left = shot_ms * shots + reserves[turn]
    clock = events_pb2.Clock(
        turn=turn, shot_number=shot_number, left_ms=left, reserve_ms=reserves, shots=_unless_one(shots)
    )
    return events_pb2.Event(clock=clock).SerializeToString()
