"""Playing a stored log again: each event must be what the engine decides, times included."""

from collections.abc import Sequence
from random import Random

from salvo._wire.events import decode_event
from salvo.server.engine.cell import Cell
from salvo.server.engine.commands import Accept, Command, ConfirmFleet, Expire, Fire, Void
from salvo.server.engine.commitment import commitment
from salvo.server.engine.decide import decide
from salvo.server.engine.events import Accepted, BattleStarted, Ended, Event, FleetConfirmed, Reason, Shot
from salvo.server.engine.match import Match, apply, begin
from salvo.server.engine.refusal import Refusal
from salvo.v1 import events_pb2

_RNG = Random(0)


def illegal_step(match_id: str, log: Sequence[events_pb2.Event]) -> str | None:
    """What is wrong with the first event that the engine would not have written."""
    match: Match | None = None
    due: list[Event] = []
    for number, message in enumerate(log, 1):
        try:
            event = decode_event(message, match_id)
            if event is None or message.number != number:
                return f"event {number} is misnumbered or of no known kind"
            if match is None:
                match = begin(event)
                continue
            # Where in a turn its credit lay makes no difference to the engine.
            outages = ((match.since, match.since + event.credited_ms),)
            due = due or list(decide(match, _cause(match, event, log, number), event.time_ms, _RNG, outages))
            if not due or not _agrees(match_id, event, due.pop(0)):
                return f"event {number} is not what the engine decides"
            match = apply(match, event)
        except (Refusal, ValueError) as error:
            return f"the engine refuses event {number} ({error})"
    return "the log stops half-way through a move" if due else None


def _cause(match: Match, event: Event, log: Sequence[events_pb2.Event], number: int) -> Command:
    """The clients of a run never resign or withdraw, so what no one asked for is a clock's doing."""
    match event.fact:
        case Shot(seat=seat, automatic=False):
            return Fire(seat, _volley(match, log, number))
        case FleetConfirmed(seat=seat, fleet=fleet, automatic=False):
            return ConfirmFleet(seat, fleet)
        case Accepted(players=players):
            return Accept(players[1 - match.terms.challenger])
        case Ended(reason=Reason.VOIDED):
            return Void()
    return Expire()


def _volley(match: Match, log: Sequence[events_pb2.Event], number: int) -> tuple[Cell, ...]:
    """The squares of the turn that begins at this event. Any open ones stand for those that a win dropped."""
    due, sea = match.shots_due(), match.terms.rules.sea
    cells = [
        Cell.parse(event.shot.at) for event in log[number - 1 : number - 1 + due] if event.HasField("shot")
    ]
    if len(cells) < due:
        cells += sea.cells_of(sea.everything & ~match.sides[match.turn].closed & ~sea.mask(cells))
    return tuple(cells[:due])


def _agrees(match_id: str, event: Event, decided: Event) -> bool:
    """Equal, but for what is drawn at random: a salt, and who fires first."""
    fact = event.fact
    if type(fact) is not type(decided.fact):
        return False
    if isinstance(fact, FleetConfirmed):
        return fact.commitment == commitment(match_id, fact.seat, fact.salt, fact.fleet)
    return isinstance(fact, BattleStarted) or event == decided
