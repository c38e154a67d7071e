"""`decide`: the events that a command causes, or its refusal.

A command that has already taken effect causes no events, which makes it safe
to send again. A clock runs out only through `Expire`; until then, a command
that arrives after the deadline is refused as too late.
"""

from collections.abc import Sequence
from random import Random

from salvo.server.engine.cell import Cell
from salvo.server.engine.clock import Outages, TimeoutPolicy, credit
from salvo.server.engine.commands import Accept, Command, ConfirmFleet, Expire, Fire, Resign, Void, Withdraw
from salvo.server.engine.commitment import commitment
from salvo.server.engine.events import (
    Accepted,
    BattleStarted,
    Ended,
    Event,
    FleetConfirmed,
    Reason,
    Withdrawal,
    Withdrawn,
)
from salvo.server.engine.fleet import legal_fleet
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.match import Match, Phase, apply, build
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.ship import Fleet
from salvo.server.engine.shots import check_repeat, check_volley, landing

Events = tuple[Event, ...]

_BATTLE = Phase.BATTLE  # Reading an enum's member costs as much as a call.


def decide(match: Match, command: Command, now: int, rng: Random, outages: Outages = ()) -> Events:
    if type(command) is Fire:
        return _fire(match, command, now, outages)
    match command:
        case Accept(player):
            return _accept(match, player, now, outages)
        case Withdraw(seat):
            return _withdraw(match, seat, now)
        case ConfirmFleet(seat, fleet):
            return _confirm(match, seat, fleet, now, rng, outages)
        case Resign(seat):
            return _resign(match, seat, now)
        case Expire() if match.outcome is None and now >= match.deadline(outages):
            return _expire(match, command, now, rng, outages)
        case Void() if match.phase is Phase.CHALLENGE:
            return (Event(now, Withdrawn(Withdrawal.CANCELLED)),)
        case Void() if match.outcome is None:
            return (Event(now, _ending(match, None, Reason.VOIDED)),)
    return ()


def _accept(match: Match, player: str, now: int, outages: Outages) -> Events:
    challenger, players = match.terms.challenger, match.terms.players
    if player == players[challenger]:
        raise Refusal(Code.FORBIDDEN, "This is your own challenge; the other player accepts it.")
    if players[1 - challenger] not in ("", player):
        raise Refusal(Code.FORBIDDEN, "The other seat of this match belongs to someone else.")
    if match.phase not in (Phase.CHALLENGE, Phase.WITHDRAWN):
        return ()
    _expect(match, Phase.CHALLENGE)
    if now >= match.deadline(outages):
        raise Refusal(Code.TOO_LATE, "This challenge has expired. Ask for a new one.")
    return (Event(now, Accepted((player, players[1]) if challenger else (players[0], player))),)


def _withdraw(match: Match, seat: int, now: int) -> Events:
    if match.phase is Phase.WITHDRAWN:
        return ()
    _expect(match, Phase.CHALLENGE)
    reason = Withdrawal.CANCELLED if seat == match.terms.challenger else Withdrawal.DECLINED
    return (Event(now, Withdrawn(reason)),)


def _confirm(match: Match, seat: int, fleet: Fleet, now: int, rng: Random, outages: Outages) -> Events:
    fleet = legal_fleet(match.terms.rules, fleet)
    if (placed := match.sides[seat].placed) is not None:
        if sorted(placed.fleet) == sorted(fleet):
            return ()
        if placed.automatic:
            raise Refusal(Code.TOO_LATE, "Placement time ran out, and you were given a random layout.")
        raise Refusal(Code.FLEET_IS_FINAL, "You have confirmed a different fleet, and that one is final.")
    _expect(match, Phase.PLACEMENT)
    if now >= match.deadline(outages):
        raise Refusal(Code.TOO_LATE, "Placement time ran out; you will be given a random layout.")
    return _place(match, {seat: fleet}, now, rng, outages, automatic=False)


def _place(
    match: Match, fleets: dict[int, Fleet], now: int, rng: Random, outages: Outages, *, automatic: bool
) -> Events:
    events = []
    for seat, fleet in fleets.items():
        salt = rng.randbytes(16).hex()
        placed = FleetConfirmed(seat, commitment(match.terms.id, seat, salt, fleet), automatic, fleet, salt)
        events.append(Event(now, placed, *_split_time(match, now, outages)))
    if all(side.placed or seat in fleets for seat, side in enumerate(match.sides)):
        first = match.terms.first
        events.append(Event(now, BattleStarted(rng.randrange(2) if first is None else first)))
    return tuple(events)


def _fire(match: Match, command: Fire, now: int, outages: Outages) -> Events:
    seat, cells, number = command.seat, command.cells, command.number
    side = match.sides[seat]
    if number and number != side.fired + 1:
        return _fire_again(match, command)
    if match.phase is not _BATTLE:
        _expect(match, Phase.BATTLE)
    if match.turn != seat:
        raise Refusal(Code.NOT_YOUR_TURN, "It is your opponent's turn. Wait for their shot.")
    since, arrived = match.since, now - command.waited
    charged = arrived - since if arrived > since else 0
    if outages and charged:
        charged -= credit(outages, since, arrived)
    credited = now - since - charged if now > since else 0
    terms = match.terms
    due = 1 if terms.rules.shots == 1 else match.shots_due()  # A lone shot is spared the call.
    if charged >= terms.time_control.shot_ms * due + side.reserve:
        raise Refusal(Code.TOO_LATE, "Your time for this shot ran out.")
    if due != 1 or len(cells) != 1:  # A lone shot is checked as it lands.
        check_volley(match, cells, due)
    return _land(match, cells, now, charged, credited, False)


def _fire_again(match: Match, command: Fire) -> Events:
    seat, number = command.seat, command.number
    fired = match.sides[seat].fired
    if number > fired:
        _expect(match, Phase.BATTLE)
        raise Refusal(Code.WRONG_SHOT_NUMBER, f"Your next shot is number {fired + 1}, not {number}.")
    check_repeat(match, seat, command.cells, number)
    return ()


def _land(
    match: Match, cells: Sequence[Cell], now: int, charged: int, credited: int, automatic: bool
) -> Events:
    """The events of these shots in order, and the result if they settle the match."""
    shot = landing(match, cells[0], len(cells), automatic)
    event = build(Event, (now, shot, charged, credited))
    if shot.more:
        return event, *_land(apply(match, event), cells[1:], now, 0, 0, automatic)
    may_settle = automatic or (shot.sunk and match.sides[match.turn].sunk + 1 == len(match.terms.rules.fleet))
    if may_settle and (after := apply(match, event)).decided():
        if after.sides[shot.seat].sunk == len(match.terms.rules.fleet):
            return event, Event(now, _ending(after, shot.seat, Reason.FLEET_SUNK))
        return event, Event(now, _ending(after, 1 - shot.seat, Reason.TIMEOUT))
    return (event,)


def _resign(match: Match, seat: int, now: int) -> Events:
    outcome = match.outcome
    if isinstance(outcome, Ended) and outcome.reason is Reason.RESIGNED and outcome.winner != seat:
        return ()
    if match.phase is not Phase.PLACEMENT:
        _expect(match, Phase.BATTLE)
    return (Event(now, _ending(match, 1 - seat, Reason.RESIGNED)),)


def _expire(match: Match, command: Expire, now: int, rng: Random, outages: Outages) -> Events:
    rules = match.terms.rules
    if match.phase is Phase.CHALLENGE:
        return (Event(now, Withdrawn(Withdrawal.EXPIRED)),)
    if match.phase is Phase.PLACEMENT:
        late = [seat for seat in (0, 1) if match.sides[seat].placed is None and seat not in command.spared]
        drawn = iter(command.layouts)
        fleets = {seat: next(drawn, ()) or random_fleet(rules, rng) for seat in late}
        return _place(match, fleets, now, rng, outages, automatic=True)
    seat, side = match.turn, match.sides[match.turn]
    charged, credited = _split_time(match, now, outages)
    if match.terms.time_control.policy is TimeoutPolicy.FORFEIT:
        return (Event(now, _ending(match, 1 - seat, Reason.TIMEOUT), charged, credited),)
    cells = rng.sample(rules.sea.cells_of(rules.sea.everything & ~side.closed), match.shots_due())
    return _land(match, cells, now, charged, credited, True)


def _split_time(match: Match, now: int, outages: Outages) -> tuple[int, int]:
    """The running clock's time so far, as (charged, credited)."""
    return match.allowed() - match.time_left(now, outages), credit(outages, match.since, now)


def _ending(match: Match, winner: int | None, reason: Reason) -> Ended:
    zero, one = (side.placed or FleetConfirmed(0, "", automatic=False) for side in match.sides)
    sunk = (match.sides[0].sunk, match.sides[1].sunk)
    return Ended(winner, reason, sunk, (zero.fleet, one.fleet), (zero.salt, one.salt))


_NOT_NOW = {
    Phase.CHALLENGE: "The challenge has not been accepted yet.",
    Phase.PLACEMENT: "The match has begun, and the fleets are still being placed.",
    Phase.BATTLE: "The battle has begun.",
}


def _expect(match: Match, phase: Phase) -> None:
    if isinstance(match.outcome, Withdrawn):
        raise Refusal(Code.MATCH_OVER, f"This challenge is closed: {match.outcome.reason}.")
    if match.outcome is not None:
        raise Refusal(Code.MATCH_OVER, f"This match is over: {match.outcome.reason.replace('_', ' ')}.")
    if match.phase is not phase:
        raise Refusal(Code.WRONG_PHASE, _NOT_NOW[match.phase])
