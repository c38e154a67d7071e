"""The clock of a hosted seat, which its host keeps. Nothing here does any I/O.

The seat is charged for the thinking that its host reports, and the rest of its wait is credited.
So it runs out of time only on its host's word. If the host stays silent for too long, the match is void.
"""

from collections.abc import Callable
from random import SystemRandom

from msgspec.structs import replace

from salvo.server.engine.clock import Outages
from salvo.server.engine.commands import ConfirmFleet, Expire, Fire, Void
from salvo.server.engine.decide import Events, decide
from salvo.server.engine.match import Match, Phase
from salvo.server.engine.ship import Fleet
from salvo.server.matches.credit import awaited

_RNG = SystemRandom()


def fire(match: Match, seat: int, number: int, shot: Callable[[], Fire], thought: int, now: int) -> Events:
    """`shot` is read only if the bot was in time."""
    is_due = match.phase is Phase.BATTLE and match.turn == seat and number in (0, match.sides[seat].fired + 1)
    late = is_due and thought >= match.allowed()
    return _after_thinking(match, Expire() if late else shot(), thought, now)


def confirm_fleet(match: Match, seat: int, fleet: Fleet, thought: int, now: int, outages: Outages) -> Events:
    if match.phase is Phase.PLACEMENT and thought >= match.allowed():
        return _after_thinking(match, Expire(spared=(1 - seat,)), thought, now)
    if now < match.deadline(outages):
        # Placement has one clock for both seats, and the other reads what is left of it from this event.
        return decide(match, ConfirmFleet(seat, fleet), now, _RNG, outages)
    return _after_thinking(match, ConfirmFleet(seat, fleet), thought, now)


def expire(match: Match, command: Expire, patience_ms: int, now: int, outages: Outages) -> Events:
    """What follows once a match's clock has run out by the server's time. `command` spares hosted seats."""
    if any(seat not in command.spared for seat in awaited(match)):
        return decide(match, command, now, _RNG, outages)
    if now < match.deadline(outages) + patience_ms:
        return ()
    return decide(match, Expire() if match.phase is Phase.CHALLENGE else Void(), now, _RNG, outages)


def _after_thinking(match: Match, command: Fire | ConfirmFleet | Expire, thought: int, now: int) -> Events:
    began = now - min(thought, match.allowed())
    since = min(match.since, began)  # Threads can use more CPU time than has passed.
    return decide(replace(match, since=since), command, now, _RNG, ((since, began),))
