"""Reading a rule set from TOML. What comes back can be played, and its layouts are quick to draw."""

import re
import tomllib
from difflib import get_close_matches
from typing import Any

from salvo.server.engine.layouts import check_room
from salvo.server.engine.notation.words import STEPS
from salvo.server.engine.rules import MOST_SHIPS, MOST_SHOTS, SHIPS_AFLOAT, Rules, ShipClass, check_rules

MAX_CHARACTERS = 16_384

_SWITCHES = {"ships_may_touch": True, "fire_again_on_hit": False, "hit_names_ship": True, "mark_water": False}
_KEYS = {"name": str, "width": int, "height": int, "fleet": list, "shots": object} | dict.fromkeys(
    _SWITCHES, bool
)
_SHIP_KEYS = {"name": str, "length": int, "count": int}
_LIKE_A_SQUARE = re.compile(r"[^\W\d]?[ -]?(?:1?[0-9]|2[0-6])?|[0-9]+[ -]?[^\W\d]?")
_FORMS = {str: "text in quotes", int: "a whole number", bool: "true or false", list: "[[fleet]] tables"}


class UnreadableRules(ValueError):
    """The text is not TOML."""


class UnplayableRules(ValueError):
    """The text is TOML, and `faults` say why it is no rule set that can be played."""

    def __init__(self, *faults: str) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return " ".join(self.faults)


def read_rules(text: str) -> Rules:
    """The rule set that `text` describes; raise UnreadableRules or UnplayableRules."""
    fields: dict[str, Any] = {**_SWITCHES, "shots": 1, **_toml(text)}
    if faults := _faults(fields):
        raise UnplayableRules(*faults)
    ships = fields.pop("fleet")
    fleet = (
        ShipClass(s["name"].strip().lower(), s["length"]) for s in ships for _ in range(s.get("count", 1))
    )
    fields["name"] = fields["name"].strip().lower()
    if fields["shots"] == "ships_afloat":
        fields["shots"] = SHIPS_AFLOAT
    try:
        rules = Rules(fleet=tuple(fleet), **fields)
        check_rules(rules)
        _check_names(rules)
        check_room(rules)
    except ValueError as error:
        raise UnplayableRules(str(error)) from None
    return rules


def _check_names(rules: Rules) -> None:
    for name, _ in rules.fleet:
        if name in STEPS or _LIKE_A_SQUARE.fullmatch(name):
            raise ValueError(f"A fleet file could not tell the ship {name!r} from a position. Rename it.")


def _toml(text: str) -> dict[str, Any]:
    if len(text) > MAX_CHARACTERS:
        raise UnreadableRules(f"A rule set is written in at most {MAX_CHARACTERS:,} characters.")
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise UnreadableRules(f"This is not TOML: {error}.") from None
    except RecursionError:
        raise UnreadableRules("The TOML is nested too deeply to be a rule set.") from None


def _faults(fields: dict[str, Any]) -> list[str]:
    faults, shots, ships = _key_faults(fields, _KEYS, ""), fields["shots"], fields.get("fleet")
    if shots != "ships_afloat" and not (type(shots) is int and 1 <= shots <= MOST_SHOTS):
        faults.append(f"'shots' takes a number from 1 to {MOST_SHOTS}, or \"ships_afloat\".")
    for number, ship in enumerate(ships[:MOST_SHIPS] if isinstance(ships, list) else (), 1):
        place = f" in [[fleet]] number {number}"
        if not isinstance(ship, dict):
            return [*faults, "Write each kind of ship as a [[fleet]] table, with a name and a length."]
        faults += _key_faults({"count": 1, **ship}, _SHIP_KEYS, place)
        if type(count := ship.get("count")) is int and not 1 <= count <= MOST_SHIPS:
            faults.append(f"'count'{place} takes a number from 1 to {MOST_SHIPS}.")
    if isinstance(ships, list) and len(ships) > MOST_SHIPS:
        faults.append(f"A fleet has 1 to {MOST_SHIPS} ships.")
    return faults


def _key_faults(table: dict[str, Any], kinds: dict[str, type], place: str) -> list[str]:
    faults = []
    for key, value in table.items():
        if key not in kinds and place and key in _KEYS:
            faults.append(f"{key!r} stands{place}. Move it above the first [[fleet]].")
        elif key not in kinds:
            spelled = "fleet" if key.lower() in ("ship", "ships") and not place else key[:40].lower()
            [nearest] = get_close_matches(spelled, kinds, n=1, cutoff=0)
            faults.append(f"The key {key[:40]!r}{place} is unknown. The nearest known one is {nearest!r}.")
        elif kinds[key] not in (object, type(value)):
            faults.append(f"{key!r}{place} takes {_FORMS[kinds[key]]}.")
    return faults + [f"{key!r} is missing{place}." for key in kinds if key not in table]
