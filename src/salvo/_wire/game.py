"""Rule sets, fleets and time controls, to and from their messages."""

from enum import StrEnum
from functools import lru_cache
from typing import Any, TypeVar

from salvo.server.engine.clock import TimeControl, TimeoutPolicy
from salvo.server.engine.rules import SHIPS_AFLOAT, Rules, ShipClass
from salvo.server.engine.ship import Fleet, Ship
from salvo.v1 import game_pb2

PLAYS_KEY, PLAYS = "salvo-plays", 2
"""How a client says that it plays any rule set. matches.proto documents it."""

Word = TypeVar("Word", bound=StrEnum)


def enum_tables(words: type[Word], wire: Any) -> tuple[dict[Word, Any], dict[int, Word]]:
    """Both directions between an enum and the protobuf enum whose values have its names, prefixed."""
    prefix = wire.Name(0).removesuffix("UNSPECIFIED")
    numbers = {word: wire.Value(prefix + word.name) for word in words}
    return numbers, {number: word for word, number in numbers.items()}


POLICY_NUMBER, POLICY_OF = enum_tables(TimeoutPolicy, game_pb2.TimeoutPolicy)


@lru_cache(maxsize=64)
def encode_rules(rules: Rules) -> game_pb2.Rules:
    return game_pb2.Rules(
        name=rules.name,
        width=rules.width,
        height=rules.height,
        fleet=[game_pb2.ShipClass(name=name, length=length) for name, length in rules.fleet],
        ships_may_touch=rules.ships_may_touch,
        fire_again_on_hit=rules.fire_again_on_hit,
        hit_names_ship=rules.hit_names_ship,
        mark_water=rules.mark_water,
        shots=rules.shots if rules.shots > 1 else 0,
        shots_per_ship_afloat=rules.shots == SHIPS_AFLOAT,
    )


def decode_rules(message: game_pb2.Rules) -> Rules:
    return _shared_rules(message.SerializeToString())


@lru_cache(maxsize=64)
def _shared_rules(data: bytes) -> Rules:
    message = game_pb2.Rules.FromString(data)
    if message.shots and message.shots_per_ship_afloat:
        raise ValueError("Give shots or shots_per_ship_afloat, not both.")
    return Rules(
        message.name,
        tuple(ShipClass(ship.name, ship.length) for ship in message.fleet),
        ships_may_touch=message.ships_may_touch,
        fire_again_on_hit=message.fire_again_on_hit,
        hit_names_ship=message.hit_names_ship,
        mark_water=message.mark_water,
        width=message.width,
        height=message.height,
        shots=SHIPS_AFLOAT if message.shots_per_ship_afloat else message.shots or 1,
    )


def encode_fleet(fleet: Fleet) -> game_pb2.Fleet:
    return game_pb2.Fleet.FromString(b"".join(map(_encode_ship, fleet)))


@lru_cache(maxsize=8192)
def _encode_ship(ship: Ship) -> bytes:
    """A fleet of this one ship, serialised. Joining these is quicker than copying messages."""
    return game_pb2.Fleet(ships=[game_pb2.Ship(ship=ship.name, at=ship.at)]).SerializeToString()


def decode_fleet(message: game_pb2.Fleet) -> Fleet:
    return tuple([Ship.parse(ship.at, ship.ship) for ship in message.ships])


def encode_time_control(control: TimeControl) -> game_pb2.TimeControl:
    return game_pb2.TimeControl(
        placement_ms=control.placement_ms,
        shot_ms=control.shot_ms,
        reserve_ms=control.reserve_ms,
        policy=POLICY_NUMBER[control.policy],
    )


def decode_time_control(message: game_pb2.TimeControl) -> TimeControl:
    return TimeControl(message.placement_ms, message.shot_ms, message.reserve_ms, POLICY_OF[message.policy])
