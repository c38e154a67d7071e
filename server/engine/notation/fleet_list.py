"""Reading a fleet written as a list, by hand or as the rows of a table.

A line is read by what its words are, not by where they stand, so a table's
columns may come in any order. Lengths, serial numbers and notes are passed over.
"""

import re
from contextlib import suppress
from itertools import groupby

from salvo.server.engine.cell import DASHES, Cell
from salvo.server.engine.rules import Rules
from salvo.server.engine.ship import Ship

_LETTER = r"[^\W\d_]"
_COMMENT = re.compile(r"#|//")
_SERIAL = re.compile(r"^\s*[0-9]+[.)]\s")
_FIELDS = re.compile(r"[,;\t|│┃║()]")
_SHORTHAND = re.compile(rf"\b({_LETTER})([0-9]+) ?[{re.escape(DASHES)}] ?([0-9]+)\b(?![ -]?{_LETTER}\b)")
_WORD = re.compile(rf"(?:{_LETTER}|[0-9])+")
_PART = re.compile(rf"{_LETTER}+|[0-9]+")
_LINKS = frozenset(("at", "from", "to", "от", "до"))
_STEPS = {
    **dict.fromkeys(
        ("h", "horizontal", "horizontally", "across", "right", "горизонтально", "вправо"), (0, 1)
    ),
    **dict.fromkeys(("v", "vertical", "vertically", "down", "вертикально", "вниз"), (1, 0)),
}
_RUSSIAN_NAMES = {
    "авианосец": "carrier",
    "линкор": "battleship",
    "крейсер": "cruiser",
    "эсминец": "destroyer",
    "подлодка": "submarine",
    "подводная лодка": "submarine",
    "катер": "torpedo boat",
    "торпедный катер": "torpedo boat",
}

_Word = str | Cell


def read_list(lines: list[str], rules: Rules) -> list[Ship]:
    """The ships in order; raise ValueError naming the line at fault. Above them may stand a title."""
    ships: list[Ship] = []
    doubts: list[tuple[str, str]] = []
    titled = False
    for number, line in enumerate(lines, 1):
        entry = _COMMENT.split(line)[0].strip()
        if not _WORD.search(entry):
            continue
        could_be_title = len(ships) == titled and not _is_on_the_sea(entry, rules)
        try:
            ships += ships_on(entry, rules)
        except ValueError as error:
            if not could_be_title:
                raise ValueError(f"Line {number}: {error}") from None
            doubts.append((entry, f"Line {number}: {error}"))
        # The "v2" of a title reads as a square, far off the sea.
        titled |= could_be_title and len(ships) == 1 == len(ships[0].cells) and bool(ships[0].name)
    if titled and len(ships) > len(rules.fleet):
        del ships[0]
    for entry, complaint in doubts:
        if not ships or (
            len(ships) < len(rules.fleet) and entry.lower().startswith(tuple(dict(rules.fleet)))
        ):
            raise ValueError(complaint)
    if not ships:
        raise ValueError("There is no fleet here. Write one ship to a line, like A1-A4, or draw the sea.")
    return ships


def ships_on(line: str, rules: Rules) -> list[Ship]:
    """The ship on a line, or the several that each have a field to themselves; raise ValueError for none."""
    entry = _COMMENT.split(line)[0].strip()
    fields = _fields(entry)
    placed = [field for field in fields if _squares(field)]
    if len(placed) > 1:
        with suppress(ValueError):
            ships = [_ship([field], entry, rules) for field in placed]
            if any(len(ship.cells) > 1 for ship in ships) and {ship.name for ship in ships} <= _names(rules):
                return ships
    return [_ship(fields, entry, rules)]


def _names(rules: Rules) -> set[str]:
    return {"", *dict(rules.fleet)}


def _is_on_the_sea(entry: str, rules: Rules) -> bool:
    return any(cell in rules.sea.bits for field in _fields(entry) for cell in _squares(field))


def _squares(words: list[_Word]) -> list[Cell]:
    return [word for word in words if isinstance(word, Cell)]


def _fields(entry: str) -> list[list[_Word]]:
    """The words of each field. A letter and a number make a square, and the closest pair up first."""
    entry = _SHORTHAND.sub(r"\1\2-\1\3", _SERIAL.sub("", entry.lower()))
    fields = []
    for field in _FIELDS.split(entry):
        words = [part for word in _WORD.findall(field) for part in _paired(_PART.findall(word))]
        fields.append([word for word in _paired(words) if word not in _LINKS])
    if any(map(_squares, fields)):
        return fields
    return [_paired([word for field in fields for word in field])]


def _paired(words: list[_Word]) -> list[_Word]:
    paired: list[_Word] = []
    for loose, group in groupby(words, lambda w: isinstance(w, str) and (len(w) == 1 or w.isdigit())):
        run = list(group)
        if loose and (len(run) % 2 == 0 or run[-1] in _STEPS):
            with suppress(ValueError):
                squares = [
                    Cell.parse(f"{one} {other}") for one, other in zip(run[::2], run[1::2], strict=False)
                ]
                run = [*squares, *run[2 * len(squares) :]]
        paired += run
    return paired


def _ship(fields: list[list[_Word]], entry: str, rules: Rules) -> Ship:
    words = [word for field in fields for word in field if not (isinstance(word, str) and word.isdigit())]
    cells, before, after = list[Cell](), list[str](), list[str]()
    steps = set()
    for word in words:
        if isinstance(word, Cell):
            cells += [] if after else [word]
        elif word in _STEPS and not after:
            steps.add(_STEPS[word])
        else:
            (after if cells else before).append(word)
    labels = [_name(field) for field in fields] + [_name(list(after))]
    name = _name(list(before))
    if name not in dict(rules.fleet):
        name = next((label for label in labels if label in dict(rules.fleet)), name)
    half_a_square = len(cells) == 1 and [*map(len, before[-1:] + after[:2])] in ([1], [len(name), 1])
    if not 0 < len(cells) <= len(rules.sea.cells) or half_a_square or len(steps) > 1:
        forms = "its ends (A1-A4), one square (J10), or its name, bow and direction (cruiser B7 h)"
        raise ValueError(f"{entry[:40]!r} is not a ship. Write {forms}.")
    if len(cells) == 1 and steps:
        return _from_bow(name, cells[0], steps.pop(), rules)
    return _between(name, *sorted(cells)) if len(cells) == 2 else Ship(name, tuple(cells))


def _name(words: list[_Word]) -> str:
    name = " ".join(word for word in words if isinstance(word, str) and not word.isdigit())
    return _RUSSIAN_NAMES.get(name, name)


def _between(name: str, top: Cell, bottom: Cell) -> Ship:
    """A diagonal ship can be drawn, so it is left to be judged with the fleet."""
    rows, columns = bottom.row - top.row, bottom.column - top.column
    if rows != abs(columns):
        return Ship.between(top, bottom, name)
    sideways = 1 if columns > 0 else -1
    return Ship(name, tuple(Cell(top.row + step, top.column + step * sideways) for step in range(rows + 1)))


def _from_bow(name: str, bow: Cell, step: tuple[int, int], rules: Rules) -> Ship:
    lengths = dict(rules.fleet)
    if name not in lengths:
        raise ValueError(f"A bow and a direction need one of these names in front: {', '.join(lengths)}.")
    reach = lengths[name] - 1
    return Ship.between(bow, Cell(bow.row + step[0] * reach, bow.column + step[1] * reach), name)
