"""Reading stored events. None that comes from a log is trusted until it has been checked."""

from collections.abc import Sequence
from typing import NamedTuple

from salvo._wire.events import LOG_FORMAT, decode_event
from salvo.server.engine.events import Event, Shot
from salvo.server.engine.match import Match, apply, begin, build
from salvo.server.engine.soundness import half_done, may_follow
from salvo.server.matches import entries, packing
from salvo.v1 import events_pb2

NEWER = "it was stored by a newer Salvo"


class Step(NamedTuple):
    event: Event
    stored: bytes
    state: Match


class Loaded(NamedTuple):
    """The steps that are sound, and what is wrong with the event after them, if anything."""

    steps: list[Step]
    fault: str = ""


def unpacked(match_id: str, record: bytes) -> tuple[list[bytes], str]:
    """The log in a record of the archive, or else what is wrong with the record."""
    try:
        log = packing.unpack(match_id, record)
        if events_pb2.Event.FromString(log[-1]).HasField("ended"):
            return log, ""
    except packing.NewerFormat:
        return [], NEWER
    except Exception:  # Its message could quote a fleet.
        pass
    return [], "its record in the archive cannot be read"


def load_decided(match_id: str, state: Match | None, count: int, events: Sequence[bytes]) -> list[Step]:
    """Read events that another replica has just decided on `state`. If one is faulty, none is returned.

    A lone shot is spared the check against the rules, since it comes from the engine and not from a log.
    """
    if state is not None and len(events) == 1:
        try:
            event = decode_event(events_pb2.Event.FromString(events[0]), match_id)
            if event is not None and type(event.fact) is Shot:
                return [build(Step, (event, events[0], apply(state, event)))]
        except Exception:  # Its message could quote a fleet.
            return []
    steps, fault = load(match_id, state, count, events)
    return [] if fault else steps


def load(match_id: str, state: Match | None, count: int, tail: Sequence[bytes]) -> Loaded:
    """Read the events that follow the first `count`, which led to `state`."""
    steps: list[Step] = []
    for number, stored in enumerate(tail, count + 1):
        try:
            message = events_pb2.Event.FromString(stored)
            if message.number != number:
                return Loaded(steps, f"event {number} is missing or misnumbered")
            too_new = state is None and message.created.format > LOG_FORMAT
            if too_new or (event := decode_event(message, match_id)) is None:
                return Loaded(steps, NEWER)
            if not may_follow(state, event.fact):
                return Loaded(steps, f"event {number} is not one that the rules allow there")
            state = begin(event) if state is None else apply(state, event)
            if type(event.fact) is not Shot:
                entries.clock_part(state, event)  # Fails on a clock that no frame could hold.
        except Exception:  # Its message could quote a fleet.
            return Loaded(steps, f"event {number} cannot be read")
        steps.append(build(Step, (event, stored, state)))
    if steps and half_done(steps[-1].state):
        return Loaded(steps, f"event {count + len(steps) + 1} is missing")
    return Loaded(steps)
