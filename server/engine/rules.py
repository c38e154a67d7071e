"""Rule sets. They are data: nothing in the engine branches on a rule set's name."""

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.sea import Sea, sea_of

SHORTEST_SIDE = 4
LONGEST_SIDE = 26
MOST_SHIPS = 30
MOST_SHOTS = 30
SHIPS_AFLOAT = 0
"""As `Rules.shots`: one shot for each of the seat's own ships afloat."""

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,31}")
_SHIP_NAME = re.compile(r"(?=.{1,32}$)[^\W_]+(?:[ '-][^\W_]+)*")
_SIDES = f"A side of the sea has {SHORTEST_SIDE} to {LONGEST_SIDE} squares"
_SHIPS = f"A fleet has 1 to {MOST_SHIPS} ships"


class ShipClass(NamedTuple):
    """One ship that a fleet must have."""

    name: str
    length: int


@dataclass(frozen=True, slots=True)
class Rules:
    """A rule set: the size of the sea, the fleet, four switches and the shots of a turn.

    Values that make no game raise ValueError. Rules from a file or a request also go through `check_rules`.
    """

    name: str
    fleet: tuple[ShipClass, ...]
    ships_may_touch: bool
    fire_again_on_hit: bool
    hit_names_ship: bool
    mark_water: bool
    width: int = 10
    height: int = 10
    shots: int = 1
    sea: Sea = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        for side in (self.width, self.height):
            if not 1 <= side <= LONGEST_SIDE:
                raise ValueError(f"{_SIDES}, not {side}.")
        if not self.fleet:
            raise ValueError(f"{_SHIPS}, not 0.")
        longer = max(self.width, self.height)
        for name, length in self.fleet:
            if not 1 <= length <= longer:
                raise ValueError(f"A ship on this sea has 1 to {longer} squares; {name[:40]!r} has {length}.")
        if not 0 <= self.shots <= MOST_SHOTS:
            raise ValueError(f"A turn has 1 to {MOST_SHOTS} shots, not {self.shots}.")
        object.__setattr__(self, "sea", sea_of(self.width, self.height))


def _ten_ships(smallest: str) -> tuple[ShipClass, ...]:
    names = {4: "battleship", 3: "cruiser", 2: "destroyer", 1: smallest}
    return tuple(ShipClass(names[length], length) for length in (4, 3, 3, 2, 2, 2, 1, 1, 1, 1))


SALVO = Rules(
    "salvo",
    _ten_ships("submarine"),
    ships_may_touch=False,
    fire_again_on_hit=False,
    hit_names_ship=False,
    mark_water=False,
)
RUSSIAN = Rules(
    "russian",
    _ten_ships("torpedo boat"),
    ships_may_touch=False,
    fire_again_on_hit=True,
    hit_names_ship=False,
    mark_water=True,
)
CLASSIC = Rules(
    "classic",
    (
        ShipClass("carrier", 5),
        ShipClass("battleship", 4),
        ShipClass("cruiser", 3),
        ShipClass("submarine", 3),
        ShipClass("destroyer", 2),
    ),
    ships_may_touch=True,
    fire_again_on_hit=False,
    hit_names_ship=True,
    mark_water=False,
)
VOLLEY = replace(CLASSIC, name="volley", shots=SHIPS_AFLOAT)
ORIGINAL_RULES = (SALVO, RUSSIAN, CLASSIC)
"""The rule sets that every release of Salvo can play and read."""
PRESETS = {rules.name: rules for rules in (*ORIGINAL_RULES, VOLLEY)}
DEFAULT_RULES = CLASSIC


def check_rules(rules: Rules) -> None:
    """Raise ValueError unless these rules may be offered to others. Room for the fleet is not checked."""
    if not _NAME.fullmatch(rules.name):
        form = "1 to 32 lower-case Latin letters, digits, dashes and underscores"
        raise ValueError(f"A rule set's name is {form}, not {rules.name[:40]!r}.")
    if PRESETS.get(rules.name, rules) != rules:
        raise ValueError(f"{rules.name!r} is the name of a preset with other rules. Choose another name.")
    if min(rules.width, rules.height) < SHORTEST_SIDE:
        raise ValueError(f"{_SIDES}, not {min(rules.width, rules.height)}.")
    if len(rules.fleet) > MOST_SHIPS:
        raise ValueError(f"{_SHIPS}, not {len(rules.fleet)}.")
    if rules.mark_water and rules.ships_may_touch:
        raise ValueError("mark_water is only for rules in which ships_may_touch is false.")
    lengths = dict(rules.fleet)
    for name, length in rules.fleet:
        if not _SHIP_NAME.fullmatch(name) or name != name.lower():
            raise ValueError(f"A ship's name is lower-case words of 1 to 32 characters, not {name[:40]!r}.")
        if lengths[name] != length:
            raise ValueError(f"Ships of {length} and of {lengths[name]} squares are both called {name!r}.")


def rules_named(name: str) -> Rules:
    """The preset called `name`, in any letter case."""
    rules = PRESETS.get(name.strip().lower())
    if rules is None:
        raise Refusal(Code.UNKNOWN_RULES, f"There is no rule set {name[:40]!r}. Choose {', '.join(PRESETS)}.")
    return rules
