"""What a seat asks of its match. The seat comes from the caller's player, never from the request."""

from functools import lru_cache
from random import SystemRandom

from salvo._wire.game import PLAYS
from salvo.server.caller import Caller, Scope
from salvo.server.engine.cell import Cell
from salvo.server.engine.clock import Outages
from salvo.server.engine.commands import ConfirmFleet, Fire, Resign, Withdraw
from salvo.server.engine.decide import Events, decide
from salvo.server.engine.match import Match
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import MOST_SHOTS
from salvo.server.engine.ship import Fleet
from salvo.server.engine.value import Value
from salvo.server.matches import hosted_clock
from salvo.server.matches.cached import Ask
from salvo.server.matches.ids import no_such_match
from salvo.v1.matches_pb2 import FireRequest

_RNG = SystemRandom()
_PLAY = Scope.PLAY
_CREDITED_WAIT_MS = 25
"""A shot that waits longer than this in the replica has the wait credited."""


def visible(state: Match | None, match_id: str, caller: Caller) -> tuple[Match, int | None]:
    """The match and the caller's seat in it, or None for a spectator. A private match is not admitted to."""
    if state is not None:
        seat = seat_among(state.terms.players, caller)
        if seat is not None or not state.terms.private or Scope.ADMIN in caller.scopes:
            caller.check_can_play(state.terms.rules.name)
            return state, seat
    raise no_such_match(match_id)


def seat_among(players: tuple[str, str], caller: Caller) -> int | None:
    """A token that may only read is a spectator even of its own player, so it never shows a live fleet."""
    name = caller.player.name
    return players.index(name) if name in players and _PLAY in caller.scopes else None


def seated(state: Match | None, match_id: str, caller: Caller) -> tuple[Match, int]:
    if state is None or (seat := seat_among(state.terms.players, caller)) is None:
        visible(state, match_id, caller)
        raise Refusal(Code.FORBIDDEN, f"{caller.player.name} has no seat in this match.")
    if caller.plays < PLAYS:  # This spares each shot of a current client two calls.
        caller.check_can_play(state.terms.rules.name)
    return state, seat


def fire(caller: Caller, match_id: str, request: FireRequest, arrived: int) -> Ask:
    return _Turn(caller, match_id, _cells_of(request), request.shot_number, arrived).ask


class _Turn(Value, frozen=True):
    """A closure would be seven objects for each shot, and this with its method is two."""

    caller: Caller
    match_id: str
    cells: tuple[Cell, ...]
    number: int
    arrived: int

    def ask(self, state: Match | None, now: int, outages: Outages) -> Events:
        match, seat = seated(state, self.match_id, self.caller)
        waited = now - self.arrived
        command = Fire(seat, self.cells, self.number, waited if waited > _CREDITED_WAIT_MS else 0)
        return decide(match, command, now, _RNG, outages)


def fire_as_host(caller: Caller, request: FireRequest) -> Ask:
    def ask(state: Match | None, now: int, outages: Outages) -> Events:
        match, seat = seated(state, request.match_id, caller)
        number = request.shot_number
        return hosted_clock.fire(
            match, seat, number, lambda: Fire(seat, _cells_of(request), number), request.thought_ms, now
        )

    return ask


def _cells_of(request: FireRequest) -> tuple[Cell, ...]:
    try:
        if at := request.at:
            if request.volley:
                raise Refusal(Code.BAD_REQUEST, "Give at or volley, not both.")
            return _lone_cell(at)
        if (count := len(request.volley)) > MOST_SHOTS:
            raise Refusal(Code.BAD_REQUEST, f"A volley has at most {MOST_SHOTS} shots, not {count}.")
        return tuple(map(Cell.parse, request.volley or [at]))
    except ValueError as error:
        raise Refusal(Code.BAD_SQUARE, str(error)) from None


@lru_cache(maxsize=2048)
def _lone_cell(at: str) -> tuple[Cell]:
    return (Cell.parse(at),)


def confirm_fleet(caller: Caller, match_id: str, fleet: Fleet, thought: int) -> Ask:
    def ask(state: Match | None, now: int, outages: Outages) -> Events:
        match, seat = seated(state, match_id, caller)
        if caller.player.hosted:
            return hosted_clock.confirm_fleet(match, seat, fleet, thought, now, outages)
        return decide(match, ConfirmFleet(seat, fleet), now, _RNG, outages)

    return ask


def resign(caller: Caller, match_id: str) -> Ask:
    def ask(state: Match | None, now: int, outages: Outages) -> Events:
        match, seat = seated(state, match_id, caller)
        return decide(match, Resign(seat), now, _RNG)

    return ask


def withdraw(caller: Caller, match_id: str, *, as_challenger: bool) -> Ask:
    def ask(state: Match | None, now: int, outages: Outages) -> Events:
        match, seat = seated(state, match_id, caller)
        if as_challenger != (seat == match.terms.challenger):
            advice = "to you; decline it" if as_challenger else "your own; cancel it"
            raise Refusal(Code.FORBIDDEN, f"This challenge is {advice} instead.")
        return decide(match, Withdraw(seat), now, _RNG)

    return ask
