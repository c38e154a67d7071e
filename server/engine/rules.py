"""Rule sets. They are data: nothing in the engine branches on a rule set's name."""

from dataclasses import dataclass, field
from typing import NamedTuple

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.sea import Sea, sea_of

LONGEST_SIDE = 26


class ShipClass(NamedTuple):
    """One ship that a fleet must have."""

    name: str
    length: int


@dataclass(frozen=True, slots=True)
class Rules:
    """A rule set: the size of the sea, the fleet and four switches."""

    name: str
    fleet: tuple[ShipClass, ...]
    ships_may_touch: bool
    fire_again_on_hit: bool
    hit_names_ship: bool
    mark_water: bool
    width: int = 10
    height: int = 10
    sea: Sea = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if max(self.width, self.height) > LONGEST_SIDE:
            raise ValueError(f"A side of the sea has at most {LONGEST_SIDE} squares.")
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
PRESETS = {rules.name: rules for rules in (SALVO, RUSSIAN, CLASSIC)}
DEFAULT_RULES = CLASSIC


def rules_named(name: str) -> Rules:
    """The preset called `name`, in any letter case."""
    rules = PRESETS.get(name.strip().lower())
    if rules is None:
        raise Refusal(Code.UNKNOWN_RULES, f"There is no rule set {name[:40]!r}. Choose {', '.join(PRESETS)}.")
    return rules
