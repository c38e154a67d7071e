"""Reading the parts of match requests that both the unary calls and the Play stream take."""

from google.protobuf.unknown_fields import UnknownFieldSet

from salvo._wire.game import POLICY_OF, decode_rules
from salvo.server.caller import Caller
from salvo.server.engine.clock import TimeoutPolicy
from salvo.server.engine.events import turns_of
from salvo.server.engine.fleet import MAX_SHIPS
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import Rules, check_rules
from salvo.server.engine.ship import Fleet, Ship, ends_of
from salvo.server.matches.cached import CachedMatch
from salvo.server.matches.seats import seated
from salvo.v1 import game_pb2, matches_pb2

_EVENTS_BEFORE_SHOTS = 5  # Created, accepted, two fleets, and the start of the battle.


def rules_of(message: game_pb2.Rules) -> Rules:
    # A switch that this release does not know would change the game, so it is never dropped.
    if UnknownFieldSet(message):
        raise Refusal(Code.BAD_REQUEST, "These rules have a setting that this server does not know.")
    try:
        rules = decode_rules(message)
        check_rules(rules)
    except ValueError as error:
        raise Refusal(Code.BAD_REQUEST, str(error)) from None
    return rules


def fleet_of(message: game_pb2.Fleet) -> Fleet:
    if len(message.ships) > MAX_SHIPS:
        raise Refusal(Code.BAD_REQUEST, f"A fleet has at most {MAX_SHIPS} ships, not {len(message.ships)}.")
    try:
        return tuple([_ship_of(ship) for ship in message.ships])
    except ValueError as error:
        raise Refusal(Code.BAD_SQUARE, str(error)) from None


def _ship_of(message: game_pb2.Ship) -> Ship:
    try:
        return Ship.parse(message.at, message.ship)
    except ValueError:  # Ends that are out of line are one fault, to be told with the fleet's others.
        return Ship(message.ship[:32].lower(), ends_of(message.at))


def clock_parts(message: game_pb2.TimeControl) -> tuple[dict[str, int], TimeoutPolicy | None]:
    """The times that a request gives, and its policy if it gives one."""
    if message.policy and message.policy not in POLICY_OF:
        raise Refusal(Code.BAD_REQUEST, f"There is no timeout policy {message.policy}.")
    times = {field.name: value for field, value in message.ListFields() if field.name != "policy"}
    return times, POLICY_OF.get(message.policy)


def fire_response(cached: CachedMatch, caller: Caller, number: int) -> matches_pb2.FireResponse:
    """The events of the caller's turn that began with this shot, or with 0 of its latest turn."""
    match, seat = seated(cached.state, cached.id, caller)
    own = [index for index, shot in enumerate(match.shots, _EVENTS_BEFORE_SHOTS + 1) if shot.seat == seat]
    if len(own) < max(1, number):  # A host reported its bot out of time, and that lost the match.
        raise Refusal(Code.TOO_LATE, "Your time for this shot ran out.")
    turns = turns_of([shot for shot in match.shots if shot.seat == seat][max(0, number - 1) :])
    shots = own[number - 1 :][: len(turns[0])] if number else own[-len(turns[-1]) :]
    events = [cached.event(index) for index in shots]
    return matches_pb2.FireResponse(event=events[0], events=events)
