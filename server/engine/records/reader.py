"""Reading a match record's JSON into the engine's values, without believing any of it.

A missing key or a value of the wrong type makes the record unreadable. A value
of the right type that no match can produce is a discrepancy. Unknown keys are ignored.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from salvo.server.engine.cell import Cell
from salvo.server.engine.clock import TimeControl, TimeoutPolicy
from salvo.server.engine.events import Reason, Result, Shot
from salvo.server.engine.fleet import MAX_SHIPS
from salvo.server.engine.records.record import RECORD_FORMAT, Record
from salvo.server.engine.records.timing import Timing, TurnTime
from salvo.server.engine.records.verify import Discrepancy
from salvo.server.engine.rules import PRESETS, SHIPS_AFLOAT, Rules, ShipClass
from salvo.server.engine.ship import Fleet, Ship

MAX_TEXT = 4096

_SWITCHES = ("ships_may_touch", "fire_again_on_hit", "hit_names_ship", "mark_water")
_KINDS = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "an object"}
_LATEST_MS = 1 << 47  # In the year 6429.
_MOST_COUNT = (1 << 32) - 1
_REQUIRED: Any = object()

Value = TypeVar("Value")


class UnreadableRecord(ValueError):
    """The JSON is not a match record that this version can read. The message names the key at fault."""


def read_record(data: object) -> Record:
    """Raise UnreadableRecord, or Discrepancy for an impossible value."""
    fields = _typed(data, dict, "a record")
    version = _field(fields, "format", int)
    if version > RECORD_FORMAT:
        newest = f"this version of Salvo reads format {RECORD_FORMAT}"
        raise UnreadableRecord(f"the record has format {version}, and {newest}. Upgrade Salvo.")
    if version < 1:
        raise UnreadableRecord(f"there is no record format {version}.")
    match_id, reason = _field(fields, "id", str), _field(fields, "reason", str, nullable=True)
    if not match_id.isprintable():
        raise Discrepancy("id", "It has characters that no match's id has.")
    zero, one = _pair(fields, "fleets", list)
    record = Record(
        id=match_id,
        rules=_rules(fields),
        players=_pair(fields, "players", str),
        first=_seat(_field(fields, "first", int, nullable=True), "first"),
        fleets=(_fleet(zero, "fleet of seat 0"), _fleet(one, "fleet of seat 1")),
        shots=tuple(_shot(shot, f"shot {n}") for n, shot in enumerate(_field(fields, "shots", list), 1)),
        winner=_seat(_field(fields, "winner", int, nullable=True), "winner"),
        reason=None if reason is None else _parsed(Reason, reason, "reason"),
        ships_sunk=_pair(fields, "ships_sunk", int),
        rated=_field(fields, "rated", bool, default=False),
        commitments=_pair(fields, "commitments", str, default=["", ""]),
        salts=_pair(fields, "salts", str, default=["", ""]),
        digest=_field(fields, "digest", str, default=None),
        seeds=_pair(fields, "seeds", int, default=[None, None], nullable=True),
    )
    # An older record may have been given a "round" or the like by its owner, with another meaning.
    return _with_online_keys(record, fields) if {"created_ms", "time_control"} <= fields.keys() else record


def _with_online_keys(record: Record, fields: dict[str, Any]) -> Record:
    clock, place = _field(fields, "time_control", dict), "time_control"
    placement, shot, reserve = (_count(clock, key, place) for key in TimeControl._fields[:3])
    policy = _parsed(TimeoutPolicy, _field(clock, "policy", str, place), place)
    timeout = _field(fields, "timeout", dict, default=None, nullable=True)
    timing = Timing(
        _count(fields, "created_ms", most=_LATEST_MS),
        _count(fields, "ended_ms", most=_LATEST_MS) or None,
        TimeControl(placement, shot, reserve, policy),
        tuple(_turn_time(entry, f"shot {n}") for n, entry in enumerate(fields["shots"], 1)),
        None if timeout is None else _turn_time(timeout, "timeout"),
    )
    zero, one = _pair(fields, "versions", str, default=[None, None], nullable=True)
    return record._replace(
        timing=timing,
        versions=(zero or "", one or ""),
        competition=_field(fields, "competition", str, default=None, nullable=True) or "",
        round=_count(fields, "round"),
    )


def _turn_time(fields: dict[str, Any], place: str) -> TurnTime:
    return TurnTime(
        _count(fields, "charged_ms", place), _count(fields, "credited_ms", place, most=_LATEST_MS)
    )


def _count(fields: dict[str, Any], key: str, place: str = "", *, most: int = _MOST_COUNT) -> int:
    count: int = _field(fields, key, int, place, default=0, nullable=True) or 0
    if not 0 <= count <= most:
        raise Discrepancy(place or key, f'"{key}" must be from 0 to {most:,}.')
    return count


def _rules(fields: dict[str, Any]) -> Rules:
    name, whole = _field(fields, "rules", str), _field(fields, "rule_set", dict, default=None)
    if whole is None:
        if name not in PRESETS:
            raise UnreadableRecord(f'the rules {name[:40]!r} are no preset, and "rule_set" is missing.')
        return PRESETS[name]
    place = "rule_set"
    if _field(whole, "name", str, place) != name:
        raise Discrepancy("rules", f'The record says {name[:40]!r}, and its "rule_set" has another name.')
    ships = [_typed(ship, dict, f"{place}: a ship") for ship in _field(whole, "fleet", list, place)]
    fleet = tuple(ShipClass(_field(s, "name", str, place), _field(s, "length", int, place)) for s in ships)
    width, height = _field(whole, "width", int, place), _field(whole, "height", int, place)
    if len(fleet) > MAX_SHIPS:
        raise Discrepancy("rules", f"A fleet has 1 to {MAX_SHIPS} ships.")
    if not all(ship.name.isprintable() for ship in fleet):
        raise Discrepancy("rules", "A ship's name has characters that cannot be shown.")
    shots = _shots_a_turn(whole)
    switches = {switch: _field(whole, switch, bool, place) for switch in _SWITCHES}
    try:
        return Rules(name, fleet, width=width, height=height, shots=shots, **switches)
    except ValueError as error:
        raise Discrepancy("rules", str(error)) from None


def _shots_a_turn(rule_set: dict[str, Any]) -> int:
    if rule_set.get("shots") == "ships_afloat":
        return SHIPS_AFLOAT
    shots: int = _field(rule_set, "shots", int, "rule_set", default=1)
    if shots < 1:
        raise Discrepancy("rules", f"A turn has at least 1 shot, not {shots}.")
    return shots


def _fleet(entries: list[object], place: str) -> Fleet:
    ships = [_typed(entry, dict, f"{place}: a ship") for entry in entries]
    return tuple(_ship(_field(s, "at", str, place), _field(s, "ship", str, place), place) for s in ships)


def _ship(at: str, name: str, place: str) -> Ship:
    return _parsed(lambda text: Ship.parse(text, name), at, place)


def _shot(entry: object, place: str) -> Shot:
    fields = _typed(entry, dict, place)
    name = _field(fields, "ship", str, place, default=None, nullable=True)
    wreck = _field(fields, "sunk_at", str, place, default=None)
    return Shot(
        _seat(_field(fields, "seat", int, place), place),
        _parsed(Cell.parse, _field(fields, "at", str, place), place),
        _parsed(Result, _field(fields, "result", str, place), place),
        name,
        None if wreck is None else _ship(wreck, name or "", place),
        _field(fields, "automatic", bool, place, default=False),
        _field(fields, "more", bool, place, default=False),
    )


def _seat(seat: Value, place: str) -> Value:
    if seat not in (0, 1, None):
        raise Discrepancy(place, "The seats are 0 and 1.")
    return seat


def _parsed(parse: Callable[[str], Value], text: str, place: str) -> Value:
    try:
        return parse(text[:64])
    except ValueError as error:
        raise Discrepancy(place, f"{str(error).rstrip('.')}.") from None


def _pair(
    fields: dict[str, Any], key: str, kind: type, *, default: Any = _REQUIRED, nullable: bool = False
) -> tuple[Any, Any]:
    pair = _field(fields, key, list, default=default)
    if len(pair) != 2:
        raise UnreadableRecord(f'"{key}" must have two entries, one for each seat.')
    zero, one = (_typed(value, kind, f'each entry of "{key}"', nullable) for value in pair)
    return zero, one


def _field(
    fields: dict[str, Any],
    key: str,
    kind: type,
    place: str = "",
    *,
    default: Any = _REQUIRED,
    nullable: bool = False,
) -> Any:
    what = f'{place}: "{key}"' if place else f'"{key}"'
    if key in fields:
        return _typed(fields[key], kind, what, nullable)
    if default is _REQUIRED:
        raise UnreadableRecord(f"{what} is missing.")
    return default


def _typed(value: object, kind: type, what: str, nullable: bool = False) -> Any:
    if type(value) is not kind and not (nullable and value is None):
        raise UnreadableRecord(f"{what} must be {_KINDS[kind]}{' or null' * nullable}.")
    if isinstance(value, str) and len(value) > MAX_TEXT:
        raise UnreadableRecord(f"{what} is longer than the limit of {MAX_TEXT:,} characters.")
    return value
