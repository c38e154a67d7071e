"""Reading a fleet from text: a list, a picture or JSON.

Text that says where the ships are is never unreadable, however wrong the
fleet: judging is left to `legal_fleet`. Text with two meanings is never guessed at.
"""

import json
import re
from contextlib import suppress

from salvo.server.engine.cell import Cell
from salvo.server.engine.fleet import legal_fleet
from salvo.server.engine.picture import is_row, read_marks
from salvo.server.engine.rules import Rules
from salvo.server.engine.ship import Fleet, Ship
from salvo.server.engine.silhouette import ships_in

MAX_CHARACTERS = 16_384

_WORD = re.compile(r"[^\W\d_]+|[0-9]+")
_ACROSS = ("h", "horizontal", "across", "right")
_DOWN = ("v", "vertical", "down")


class UnreadableFleet(ValueError):
    """The text does not say where the ships are. The message gives the line at fault and the cause."""


def read_fleet(text: str, rules: Rules) -> Fleet:
    """The legal fleet that `text` describes; raise UnreadableFleet or IllegalFleet."""
    try:
        ships = _read_ships(text.removeprefix("\ufeff"), rules)
    except ValueError as error:
        raise UnreadableFleet(str(error)) from None
    return legal_fleet(rules, ships)


def _read_ships(text: str, rules: Rules) -> list[Ship]:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"A fleet is written in at most {MAX_CHARACTERS:,} characters.")
    if text.lstrip().startswith(("[", "{")):
        return _read_json(text, rules)
    lines = text.splitlines()
    entries = {number: entry for number, line in enumerate(lines, 1) if (entry := line.split("#")[0].strip())}
    ships, complaints = [], []
    for number, entry in entries.items():
        try:
            ships.append(_read_ship(entry, rules))
        except ValueError as error:
            complaints.append(f"Line {number}: {error}")
    if (complaints or not ships) and sum(map(is_row, lines)) > len(ships):
        return ships_in(read_marks(lines, rules.sea), rules)
    if complaints:
        raise ValueError(complaints[0])
    if not ships:
        raise ValueError("There is no fleet here. Write one ship to a line, like A1-A4, or draw the sea.")
    return ships


def _read_ship(entry: str, rules: Rules) -> Ship:
    words = _WORD.findall(entry.lower())
    start = next((i for i, word in enumerate(words) if len(word) == 1 or word.isdigit()), len(words))
    name, place = " ".join(words[:start]), words[start:]
    if len(place) == 3 and place[2] in _ACROSS + _DOWN:
        return _from_bow(name, Cell.parse(" ".join(place[:2])), place[2] in _ACROSS, rules)
    cells = []
    with suppress(ValueError):
        cells = [Cell.parse(f"{one} {other}") for one, other in zip(place[::2], place[1::2], strict=True)]
    if not cells:
        forms = "its ends (A1-A4), one square (J10), or its name, bow and direction (cruiser B7 h)"
        raise ValueError(f"{entry[:40]!r} is not a ship. Write {forms}.")
    if len(cells) != 2:
        return Ship(name, tuple(cells))
    (top, left), (bottom, right) = sorted(cells)
    if bottom - top == abs(right - left):
        sideways = 1 if right > left else -1
        return Ship(name, tuple(Cell(top + step, left + step * sideways) for step in range(bottom - top + 1)))
    return Ship.between(cells[0], cells[1], name)


def _from_bow(name: str, bow: Cell, across: bool, rules: Rules) -> Ship:
    lengths = dict(rules.fleet)
    if name not in lengths:
        raise ValueError(f"A bow and a direction need one of these names in front: {', '.join(lengths)}.")
    reach = lengths[name] - 1
    stern = Cell(bow.row, bow.column + reach) if across else Cell(bow.row + reach, bow.column)
    return Ship.between(bow, stern, name)


def _read_json(text: str, rules: Rules) -> list[Ship]:
    try:
        entries = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"Line {error.lineno}: this is not one JSON value ({error.msg}).") from None
    except (RecursionError, ValueError):
        entries = None
    if isinstance(entries, dict):
        entries = entries.get("fleet")
    example = '{"ship": "carrier", "at": "A1-A5"}'
    if not isinstance(entries, list):
        raise ValueError(f'A fleet in JSON is a list of ships like {example}, alone or under "fleet".')
    ships = []
    for number, entry in enumerate(entries, 1):
        name, at = (entry.get("ship", ""), entry.get("at")) if isinstance(entry, dict) else (None, None)
        if not isinstance(name, str) or not isinstance(at, str):
            raise ValueError(f"Ship {number}: write it like {example}.")
        try:
            ships.append(_read_ship(f"{name} {at}".lstrip(), rules))
        except ValueError as error:
            raise ValueError(f"Ship {number}: {error}") from None
    return ships
