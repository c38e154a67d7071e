"""A match made up from a picture of the enemy's sea; `View.from_picture` gives the marks.

The match is built from events, as any other is, so its view behaves like a real one.
"""

import string

from msgspec.structs import replace

from salvo.server.engine.cell import LATIN_COLUMNS, RUSSIAN_COLUMNS, Cell
from salvo.server.engine.clock import FOR_BOTS
from salvo.server.engine.events import BattleStarted, Created, Event, Fact, Result, Shot
from salvo.server.engine.match import Match, replay
from salvo.server.engine.notation.marks import UPRIGHTS, folded, is_frame, visible
from salvo.server.engine.notation.silhouette import ships_in
from salvo.server.engine.rules import Rules
from salvo.server.engine.ship import Ship


def sketched_match(picture: str, rules: Rules) -> Match:
    """Seat 0 has fired the picture's shots and is to fire again; raise ValueError naming any fault."""
    names = _names(rules)
    marks = _marks(picture, rules, ".o~x#" + "".join(names) + "".join(names).upper())
    wrecks = _wrecks(marks, names, rules)
    shots = [Shot(0, cell, Result.MISS) for cell, mark in marks.items() if mark == "o"]
    marked = rules.sea.halo(rules.sea.mask(cell for ship in wrecks for cell in ship.cells))
    for cell, mark in marks.items():
        if mark == "~" and not (rules.mark_water and rules.sea.bits[cell] & marked):
            shots.append(Shot(0, cell, Result.MISS))
    for ship in wrecks:
        name = ship.name if rules.hit_names_ship else None
        shots += [Shot(0, cell, Result.HIT, name) for cell in ship.cells[:-1]]
        shots.append(Shot(0, ship.cells[-1], Result.SUNK, ship.name, ship))
    for cell, mark in marks.items():
        if mark == "x" or mark in names:
            shots.append(Shot(0, cell, Result.HIT, names.get(mark) if rules.hit_names_ship else None))
    facts: list[Fact] = [Created("picture", rules, FOR_BOTS, ("you", "opponent")), BattleStarted(0), *shots]
    return replace(replay(Event(0, fact) for fact in facts), turn=0)


def _names(rules: Rules) -> dict[str, str]:
    """Each ship's name under its first letter that is not yet taken."""
    names: dict[str, str] = {}
    for name in dict.fromkeys(ship.name for ship in rules.fleet):
        if free := [letter for letter in name if letter.isalpha() and letter not in ("o", "x", *names)]:
            names[free[0]] = name
    return names


def _rows(picture: str) -> list[str]:
    """The marks of each row, without the labels and the frame."""
    lines = [UPRIGHTS.sub("", line) for line in visible(picture).splitlines() if not is_frame(line)]
    rows = ["".join(line.split()) for line in lines if line.strip()]
    if rows and any(folded(each).startswith(folded(rows[0])) for each in (LATIN_COLUMNS, RUSSIAN_COLUMNS)):
        del rows[0]
    marks = [row.lstrip(string.digits) for row in rows]
    for number, (row, rest) in enumerate(zip(rows, marks, strict=True), 1):
        if (label := row.removesuffix(rest)).lstrip("0") not in ("", str(number)):
            raise ValueError(
                f"Row {number} has the number {label[:8]}. A picture starts at A1 and skips no row."
            )
    return marks


def _marks(picture: str, rules: Rules, known: str) -> dict[Cell, str]:
    rows = _rows(picture)
    if len(rows) > rules.height:
        raise ValueError(f"The sea has {rules.height} rows, and the picture has {len(rows)}.")
    marks = {}
    for row, line in enumerate(rows):
        if len(line) > rules.width:
            raise ValueError(f"The sea has {rules.width} columns, and row {row + 1} has {len(line)} marks.")
        if len(line) != len(rows[0]):
            raise ValueError(f"Row {row + 1} has {len(line)} marks, and row 1 has {len(rows[0])}.")
        for column, mark in enumerate(line):
            if mark not in known:
                raise ValueError(f"{mark!r} at {Cell(row, column)} is not one of the marks {' '.join(known)}")
            marks[Cell(row, column)] = mark
    return marks


def _wrecks(marks: dict[Cell, str], names: dict[str, str], rules: Rules) -> list[Ship]:
    hulls = {cell: mark for cell, mark in marks.items() if mark == "#" or mark.isupper()}
    vacant, wrecks = list(rules.fleet), []
    # Lettered wrecks choose first, so that a "#" does not take a name that one of them needs.
    for wreck in sorted(ships_in(hulls, rules), key=lambda ship: hulls[ship.cells[0]] == "#"):
        name = names.get(hulls[wreck.cells[0]].lower())
        fits = [ship for ship in vacant if ship.length == len(wreck.cells) and name in (None, ship.name)]
        if not (fits and wreck.straight):
            raise ValueError(f"The {rules.name} fleet has no ship left that could have sunk at {wreck.at}.")
        vacant.remove(fits[0])
        wrecks.append(Ship(fits[0].name, wreck.cells))
    return wrecks
