"""Judging a fleet against a rule set.

A legal fleet comes back in one form only: named, in the rule set's order, and
made of shared ships. An illegal one is refused with all of its faults, one
`Fault` to a kind, so that the refusal stays small whatever was sent.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from salvo.server.engine.cell import Cell
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import Rules, ShipClass
from salvo.server.engine.sea import Sea
from salvo.server.engine.ship import Fleet, Ship

MAX_SHIPS = 100
_MAX_LISTED = 10


class Fault(NamedTuple):
    """One kind of thing that is wrong with a fleet; errors.proto lists the kinds."""

    kind: str
    message: str
    cells: tuple[Cell, ...]


class IllegalFleet(Refusal):
    """`ships` is the fleet as it was understood, where that is known."""

    def __init__(self, faults: Iterable[Fault], ships: Fleet = ()) -> None:
        self.faults = tuple(faults)
        self.ships = ships
        super().__init__(Code.ILLEGAL_FLEET, " ".join(fault.message for fault in self.faults))
        self.args = (self.faults, ships)  # Pickling calls the class with these.


def legal_fleet(rules: Rules, ships: Iterable[Ship]) -> Fleet:
    """The fleet that `ships` make under `rules`; raise IllegalFleet if they make none."""
    given = tuple(ships)
    if len(given) > MAX_SHIPS:
        message = f"There are {len(given)} ships, and the fleet has {len(rules.fleet)}."
        raise IllegalFleet([Fault("extra", message, ())])
    berths = _berths(rules, given)
    if len(given) == len(berths) == len(rules.fleet):
        fleet, taken = [], 0
        for berth, (name, _) in enumerate(rules.fleet):
            footprint = _footprint(rules.sea, given[berths[berth]].cells, name)
            if footprint is None or footprint.squares & taken:
                break
            taken |= footprint.squares if rules.ships_may_touch else footprint.halo
            fleet.append(footprint.ship)
        else:
            return tuple(fleet)
    names = {index: rules.fleet[berth].name for berth, index in berths.items()}
    named = tuple(Ship(names.get(i, ship.name), tuple(sorted(ship.cells))) for i, ship in enumerate(given))
    raise IllegalFleet([*_position_faults(rules, named), *_roster_faults(rules, named, berths)], named)


def _berths(rules: Rules, ships: Fleet) -> dict[int, int]:
    """For each place in the rule set's fleet that can be filled, the index of the ship that fills it."""
    vacant: list[ShipClass | None] = list(rules.fleet)
    berths = {}
    for index, (name, cells) in enumerate(ships):
        if name and (wanted := (name.strip().lower(), len(cells))) in vacant:
            berth = vacant.index(wanted)
            berths[berth], vacant[berth] = index, None
    for index, (name, cells) in enumerate(ships):
        if not name:
            for berth, place in enumerate(vacant):
                if place and place.length == len(cells):
                    berths[berth], vacant[berth] = index, None
                    break
    return berths


class _Footprint(NamedTuple):
    ship: Ship
    squares: int
    halo: int


@lru_cache(maxsize=8192)
def _footprint(sea: Sea, cells: tuple[Cell, ...], name: str) -> _Footprint | None:
    """None unless `cells` are a straight run on the sea."""
    squares = sea.mask(cells)
    ship = Ship(name, sea.cells_of(squares))
    if len(ship.cells) != len(cells) or not ship.straight:
        return None
    return _Footprint(Ship.parse(ship.at, name), squares, sea.halo(squares))


def _position_faults(rules: Rules, ships: Fleet) -> Iterator[Fault]:
    sea = rules.sea
    if outside := [ship for ship in ships if any(cell not in sea.bits for cell in ship.cells)]:
        message = f"Off the sea, which runs from A1 to {sea.cells[-1]}: {_listed(map(_label, outside))}."
        cells = sorted({cell for ship in outside for cell in ship.cells if cell not in sea.bits})
        yield Fault("off_sea", message, tuple(cells[: len(sea.cells)]))
    if bent := [ship for ship in ships if not ship.straight]:
        shapes = _listed(f"{_shape(ship)} at {ship.at}" for ship in bent)
        yield Fault(
            "not_straight", f"A ship is one straight run, but there is {shapes}.", _squares(sea, bent)
        )
    overlap, contacts = 0, []
    for one, other in combinations([sea.mask(ship.cells) for ship in ships], 2):
        overlap |= one & other
        if not rules.ships_may_touch and not one & other and sea.halo(one) & other:
            contacts.append(_contact(sea, one, other))
    if overlap:
        yield Fault("overlap", f"Ships overlap at {_listed(sea.cells_of(overlap))}.", sea.cells_of(overlap))
    if contacts:
        places = _listed(f"{one}/{other}" for one, other in sorted(set(contacts)))
        touching = sea.cells_of(sea.mask(cell for contact in contacts for cell in contact))
        yield Fault("touching", f"Ships touch at {places}; they may not, even at a corner.", touching)


def _contact(sea: Sea, one: int, other: int) -> tuple[Cell, Cell]:
    """The first of the nearest pairs of squares between two ships that touch."""
    near, far = sea.cells_of(one & sea.halo(other)), sea.cells_of(other & sea.halo(one))
    pairs = ((min(a, b), max(a, b)) for a in near for b in far)
    return min(pairs, key=lambda p: ((p[0].row - p[1].row) ** 2 + (p[0].column - p[1].column) ** 2, p))


def _roster_faults(rules: Rules, ships: Fleet, berths: dict[int, int]) -> Iterator[Fault]:
    vacant = [place for berth, place in enumerate(rules.fleet) if berth not in berths]
    misnamed, reasons, extra = [], [], []
    for ship in (ship for index, ship in enumerate(ships) if index not in berths.values()):
        if place := next((place for place in vacant if place.length == len(ship.cells)), None):
            vacant.remove(place)
            misnamed.append(ship)
            reasons.append(f"{ship.at} is called {ship.name[:32]!r} but can only be a {place.name}")
        else:
            extra.append(ship)
    if misnamed:
        yield Fault("wrong_name", f"{_listed(reasons)}.", _squares(rules.sea, misnamed))
    if extra:
        spare = _listed(f"{_label(ship)} (length {len(ship.cells)})" for ship in extra)
        yield Fault("extra", f"The fleet has no place for {spare}.", _squares(rules.sea, extra))
    if vacant:
        wanted = _listed(
            f"{count} {name}{'s' * (count > 1)} (length {length})"
            for (name, length), count in Counter(vacant).items()
        )
        yield Fault("missing", f"{wanted} {'are' if len(vacant) > 1 else 'is'} missing.", ())


def _shape(ship: Ship) -> str:
    for corner in ship.cells:
        across = tuple(cell for cell in ship.cells if cell.row == corner.row)
        down = tuple(cell for cell in ship.cells if cell.column == corner.column)
        if len(across) + len(down) == len(ship.cells) + 1 and all(
            Ship("", arm).straight and corner in (arm[0], arm[-1]) for arm in (across, down)
        ):
            return "an L shape"
    return "another shape"


def _label(ship: Ship) -> str:
    # A name is the sender's own text, so only plain words are repeated.
    return str(ship) if ship.name.replace(" ", "").isalpha() and len(ship.name) <= 32 else ship.at


def _squares(sea: Sea, ships: Sequence[Ship]) -> tuple[Cell, ...]:
    return sea.cells_of(sea.mask(cell for ship in ships for cell in ship.cells))


def _listed(things: Iterable[object]) -> str:
    words = [str(thing) for thing in things]
    if len(words) > _MAX_LISTED + 1:
        words[_MAX_LISTED:] = [f"{len(words) - _MAX_LISTED} more"]
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else words[0]
