"""`decide`: the events that a command causes, or its refusal.

A command that has already taken effect causes no events, which makes it safe
to send again. A clock runs out only through `Expire`; until then, a command
that arrives after the deadline is refused as too late.
"""

from functools import lru_cache
from random import Random

from salvo.server.engine.cell import Cell
from salvo.server.engine.clock import AUTOMATIC_SHOTS_TO_LOSE, Outages, TimeoutPolicy, credit
from salvo.server.engine.commands import Accept, Command, ConfirmFleet, Expire, Fire, Resign, Void, Withdraw
from salvo.server.engine.commitment import commitment
from salvo.server.engine.events import (
    Accepted,
    BattleStarted,
    Ended,
    Event,
    FleetConfirmed,
    Reason,
    Result,
    Shot,
    Withdrawal,
    Withdrawn,
)
from salvo.server.engine.fleet import legal_fleet
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.match import Match, Phase, apply, build
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.ship import Fleet

Events = tuple[Event, ...]

# There are few distinct shots, so live matches share them instead of each holding 200 of its own.
shared_shot = lru_cache(maxsize=1 << 16)(Shot)
_BATTLE, _MISS = Phase.BATTLE, Result.MISS  # Reading an enum's member costs as much as a call.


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
        case Expire(spared) if match.outcome is None and now >= match.deadline(outages):
            return _expire(match, spared, now, rng, outages)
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
    seat, cell, number, waited = command
    side = match.sides[seat]
    if number and number != side.fired + 1:
        return _fire_again(match, command)
    if match.phase is not _BATTLE:
        _expect(match, Phase.BATTLE)
    if match.turn != seat:
        raise Refusal(Code.NOT_YOUR_TURN, "It is your opponent's turn. Wait for their shot.")
    since, arrived = match.since, now - waited
    charged = arrived - since - credit(outages, since, arrived) if arrived > since else 0
    credited = now - since - charged if now > since else 0
    if charged >= match.terms.time_control.shot_ms + side.reserve:
        raise Refusal(Code.TOO_LATE, "Your time for this shot ran out.")
    bit = match.terms.rules.sea.bits.get(cell)
    if bit is None or side.closed & bit:
        raise _bad_square(match, seat, cell)
    return _land(match, seat, cell, now, charged, credited, False)


def _fire_again(match: Match, command: Fire) -> Events:
    seat, cell, number, _ = command
    own = [shot for shot in match.shots if shot.seat == seat]
    if number > len(own):
        _expect(match, Phase.BATTLE)
        raise Refusal(Code.WRONG_SHOT_NUMBER, f"Your next shot is number {len(own) + 1}, not {number}.")
    earlier = own[number - 1]
    if earlier.automatic:
        raise Refusal(
            Code.TOO_LATE, f"Your time ran out, and shot {number} was fired for you at {earlier.cell}."
        )
    if earlier.cell != cell:
        raise Refusal(
            Code.WRONG_SHOT_NUMBER, f"Your shot {number} was at {earlier.cell}; the next is {len(own) + 1}."
        )
    return ()


def _bad_square(match: Match, seat: int, cell: Cell) -> Refusal:
    advice = "Choose an open square; it is still your turn."
    sea = match.terms.rules.sea
    if cell not in sea.bits:
        return Refusal(
            Code.OFF_THE_SEA, f"{cell} is off the sea, which runs from A1 to {sea.cells[-1]}. {advice}"
        )
    for number, shot in enumerate((shot for shot in match.shots if shot.seat == seat), 1):
        if shot.cell == cell:
            return Refusal(Code.ALREADY_FIRED, f"{cell} was your shot {number} ({shot.result}). {advice}")
    return Refusal(Code.MARKED_WATER, f"{cell} touches a sunk ship and is marked as water. {advice}")


def _land(
    match: Match, seat: int, cell: Cell, now: int, charged: int, credited: int, automatic: bool
) -> Events:
    rules, side, enemy = match.terms.rules, match.sides[seat], match.sides[1 - seat]
    bit = rules.sea.bits[cell]
    if not enemy.ships & bit:
        miss = shared_shot(seat, cell, _MISS, None, None, automatic)
        return (build(Event, (now, miss, charged, credited)),)
    assert enemy.placed is not None
    ship = next(ship for ship in enemy.placed.fleet if cell in ship.cells)
    if rules.sea.mask(ship.cells) & ~(side.hits | bit):
        name = ship.name if rules.hit_names_ship else None
        return (Event(now, shared_shot(seat, cell, Result.HIT, name, None, automatic), charged, credited),)
    event = Event(now, shared_shot(seat, cell, Result.SUNK, ship.name, ship, automatic), charged, credited)
    if side.sunk + 1 < len(rules.fleet):
        return (event,)
    return event, Event(now, _ending(apply(match, event), seat, Reason.FLEET_SUNK))


def _resign(match: Match, seat: int, now: int) -> Events:
    outcome = match.outcome
    if isinstance(outcome, Ended) and outcome.reason is Reason.RESIGNED and outcome.winner != seat:
        return ()
    if match.phase is not Phase.PLACEMENT:
        _expect(match, Phase.BATTLE)
    return (Event(now, _ending(match, 1 - seat, Reason.RESIGNED)),)


def _expire(match: Match, spared: tuple[int, ...], now: int, rng: Random, outages: Outages) -> Events:
    rules = match.terms.rules
    if match.phase is Phase.CHALLENGE:
        return (Event(now, Withdrawn(Withdrawal.EXPIRED)),)
    if match.phase is Phase.PLACEMENT:
        late = [seat for seat in (0, 1) if match.sides[seat].placed is None and seat not in spared]
        fleets = {seat: random_fleet(rules, rng) for seat in late}
        return _place(match, fleets, now, rng, outages, automatic=True)
    seat, side = match.turn, match.sides[match.turn]
    charged, credited = _split_time(match, now, outages)
    if match.terms.time_control.policy is TimeoutPolicy.FORFEIT:
        return (Event(now, _ending(match, 1 - seat, Reason.TIMEOUT), charged, credited),)
    cell = rng.choice(rules.sea.cells_of(rules.sea.everything & ~side.closed))
    events = _land(match, seat, cell, now, charged, credited, True)
    if len(events) == 1 and side.automatic_run + 1 >= AUTOMATIC_SHOTS_TO_LOSE:
        return *events, Event(now, _ending(apply(match, events[0]), 1 - seat, Reason.TIMEOUT))
    return events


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
