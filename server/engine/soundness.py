"""Whether an event, with its secrets, is one that the engine could have written next.

`apply` trusts its event, so whatever comes from storage is asked about here first.
A fault names no square of a fleet, since it is shown in logs.
"""

from salvo.server.engine.commitment import commitment
from salvo.server.engine.events import (
    Accepted,
    BattleStarted,
    Created,
    Ended,
    Fact,
    FleetConfirmed,
    Reason,
    Shot,
    Withdrawn,
)
from salvo.server.engine.match import Match, Phase
from salvo.server.engine.refusal import Refusal
from salvo.server.engine.rules import Rules, check_rules
from salvo.server.engine.shots import landing

_SEATS = (0, 1)


def may_follow(match: Match | None, fact: Fact) -> bool:
    if match is None:
        return (
            isinstance(fact, Created)
            and _may_be_offered(fact.rules)
            and fact.challenger in _SEATS
            and fact.first in (None, *_SEATS)
        )
    if type(fact) is Shot:
        return (
            match.phase is Phase.BATTLE
            and not (match.latest_shots and match.decided())
            and _lands_so(match, fact)
        )
    if match.volley:
        return False
    match fact:
        case Accepted(players):
            named = zip(match.terms.players, players, strict=True)
            return match.phase is Phase.CHALLENGE and all(now and then in ("", now) for then, now in named)
        case Withdrawn():
            return match.phase is Phase.CHALLENGE
        case FleetConfirmed(seat):
            return (
                match.phase is Phase.PLACEMENT
                and seat in _SEATS
                and match.sides[seat].placed is None
                and fact.commitment == commitment(match.terms.id, seat, fact.salt, fact.fleet)
            )
        case BattleStarted(first):
            return match.phase is Phase.PLACEMENT and half_done(match) and first in _SEATS
        case Ended(None, reason):
            return match.phase in (Phase.PLACEMENT, Phase.BATTLE) and reason is Reason.VOIDED
        case Ended(int(winner), reason) if (
            match.phase in (Phase.PLACEMENT, Phase.BATTLE) and winner in _SEATS
        ):
            return (reason is Reason.FLEET_SUNK) == (match.sides[winner].sunk == len(match.terms.rules.fleet))
    return False


def half_done(match: Match) -> bool:
    """Whether the latest event is one that the engine never writes without the next."""
    if match.phase is Phase.BATTLE:
        return bool(match.volley or (match.latest_shots and match.decided()))
    return match.phase is Phase.PLACEMENT and all(side.placed for side in match.sides)


def _may_be_offered(rules: Rules) -> bool:
    try:
        check_rules(rules)
    except ValueError:
        return False
    return True


def _lands_so(match: Match, shot: Shot) -> bool:
    automatic = match.volley[0].automatic if match.volley else shot.automatic
    try:
        return shot == landing(match, shot.cell, match.shots_due(), automatic)
    except Refusal:
        return False
