"""A match in words: each rule set's own calls, and a sentence for every event."""

import math

from salvo.cli.drawing.appearance import PLAIN_APPEARANCE, Appearance
from salvo.cli.text import one_line
from salvo.server.engine.events import (
    Accepted,
    BattleStarted,
    Created,
    Ended,
    Fact,
    FleetConfirmed,
    Reason,
    Result,
    Shot,
    Withdrawal,
    Withdrawn,
)
from salvo.server.engine.rules import SHIPS_AFLOAT, Rules

_OWN_CALLS = {
    "russian": {Result.MISS: "мимо (miss)", Result.HIT: "ранил (hit)", Result.SUNK: "убил (sunk: {ship})"},
}
_IN_ASCII = {"мимо": "mimo", "ранил": "ranil", "убил": "ubil"}
_WITHDRAWALS = {
    Withdrawal.DECLINED: "The challenge was declined.",
    Withdrawal.CANCELLED: "The challenge was taken back.",
    Withdrawal.EXPIRED: "No one answered the challenge in time.",
}


def shot_call(rules: Rules, shot: Shot, appearance: Appearance) -> str:
    """What the seat under fire calls out."""
    if rules.name in _OWN_CALLS:
        word, meaning = _OWN_CALLS[rules.name][shot.result].format(ship=shot.ship).split(" ", 1)
        return f"{_IN_ASCII[word] if appearance.ascii else word} {meaning}"
    if shot.result is Result.SUNK:
        return f'"You sank my {(shot.ship or "ship").title()}!"'
    if shot.result is Result.HIT:
        return f"Hit: {shot.ship}" if shot.ship else "Hit"
    return "Miss"


def minutes(seconds: float) -> str:
    whole = math.ceil(seconds)
    return f"{whole // 60}:{whole % 60:02}"


def rules_in_brief(rules: Rules) -> str:
    ships = ", ".join(
        f"{count} x {ship.name} ({ship.length})" if count > 1 else f"{ship.name} ({ship.length})"
        for ship, count in {ship: rules.fleet.count(ship) for ship in rules.fleet}.items()
    )
    touching = "Ships may touch." if rules.ships_may_touch else "Ships may not touch, even at a corner."
    if rules.shots == 1:
        turns = "A hit earns another shot." if rules.fire_again_on_hit else "Every shot passes the turn."
    else:
        shots = (
            "one shot for each of your ships afloat"
            if rules.shots == SHIPS_AFLOAT
            else f"{rules.shots} shots"
        )
        again = " A hit earns another volley." * rules.fire_again_on_hit
        turns = f"A turn is a volley: {shots}, all named before any lands.{again}"
    return f"Sea: A1 to {rules.sea.cells[-1]}. Fleet: {ships}.\n{touching} {turns}"


def describe(
    terms: Created, fact: Fact, viewer: int | None, appearance: Appearance = PLAIN_APPEARANCE
) -> str:
    """One event as told to `viewer`, who is a seat, or None for a spectator."""
    lines = [_sentence(terms, fact, viewer, appearance)]
    if isinstance(fact, Ended) and fact.winner is not None:
        seats = fact.winner, 1 - fact.winner
        lines.append(
            f"Ships sunk: {', '.join(f'{fact.ships_sunk[s]} by {terms.players[s]}' for s in seats)}."
        )
    return "\n".join(map(one_line, lines))


def _sentence(terms: Created, fact: Fact, viewer: int | None, appearance: Appearance) -> str:
    def does(seat: int, verb: str) -> str:
        return f"You {verb}" if seat == viewer else f"{terms.players[seat]} {verb}s"

    match fact:
        case Created() if fact.competition:
            kind = "rated" if fact.rated else "in a tournament"
            return f"Match {fact.id}: {' against '.join(fact.players)}, {fact.rules.name} rules, {kind}."
        case Accepted() if terms.competition:
            return "Both seats are taken."
        case Created():
            rival = 1 - fact.challenger
            whom = "you" if rival == viewer else fact.players[rival] or "whoever has the code"
            return f"Match {fact.id}: {does(fact.challenger, 'challenge')} {whom}, {fact.rules.name} rules."
        case Accepted():
            return f"{does(1 - terms.challenger, 'accept')}."
        case Withdrawn():
            return _WITHDRAWALS[fact.reason]
        case FleetConfirmed(automatic=True):
            return f"Placement time is up. {does(fact.seat, 'get')} a random layout."
        case FleetConfirmed():
            return f"{does(fact.seat, 'confirm')} a fleet."
        case BattleStarted():
            return f"{does(fact.first, 'fire')} first."
        case Shot():
            automatic = " (automatic: out of time)" if fact.automatic else ""
            square = appearance.lettered(fact.cell)
            call = shot_call(terms.rules, fact, appearance)
            return f"{does(fact.seat, 'fire')} at {square}{automatic}: {call}"
        case Ended(winner=int(winner)):
            loser = "you" if 1 - winner == viewer else terms.players[1 - winner]
            how = {
                Reason.FLEET_SUNK: "the whole fleet is sunk",
                Reason.RESIGNED: f"{loser} resigned",
                Reason.TIMEOUT: f"{loser} ran out of time",
            }[fact.reason]
            return f"{does(winner, 'win')}: {how}."
        case Ended():
            return "An operator voided the match. It has no result."
