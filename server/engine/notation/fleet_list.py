"""Reading a fleet written as a list, by hand or as the rows of a table.

A line is read by what its words are, not by where they stand, so a table's
columns may come in any order. A word that is not understood is a note only
where it cannot move a ship. Where it could have made a ship longer, or been
another ship, it is a doubt: a legal fleet settles that, and no other is judged.
"""

import re
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from salvo.server.engine.cell import Cell
from salvo.server.engine.fleet import IllegalFleet, legal_fleet
from salvo.server.engine.notation.words import (
    AXES,
    COMMENT,
    STEPS,
    Dialect,
    Name,
    Word,
    dialect_of,
    fields_of,
    is_loose,
    squares,
)
from salvo.server.engine.rules import LONGEST_SIDE, Rules
from salvo.server.engine.ship import Ship

NUMBERS_ALONE = (
    "pairs of numbers do not tell rows from columns, nor whether they count from 0 or 1. "
    "Write a square as a letter and a number, like B2."
)
_NEARNESS = re.compile("near|next|beside|by|touches|touching|above|below|under|behind|not|was|рядом|возле")
_VERSION = re.compile(r"\bv[0-9]")
_LAST_WAY = re.compile(r"[0-9][\s,;\"|│]+([hvudlrnsew])\b(?!.*\b[^\W\d]\b)")
_REVERSAL = re.compile("back(wards?)?|reversed?|flipped|facing|pointing")


class Reading(NamedTuple):
    """A ship, and a complaint about what was passed over, if that could have changed the fleet."""

    ship: Ship
    doubt: str = ""


def read_list(lines: list[str], rules: Rules, unit: str = "Line") -> list[Ship]:
    """The ships in order; raise ValueError naming the line at fault. Above them may stand a title."""
    dialect, ships, doubts, skipped = dialect_of("\n".join(lines), rules), list[Ship](), list[str](), []
    for number, line in enumerate(lines, 1):
        entry = COMMENT.split(line)[0].strip()
        if not re.search(r"[^\W_]", entry):
            continue
        words = [word for field in fields_of(entry, dialect) for word in field]
        try:
            if not ships and unit == "Line" and _is_title(entry, words, rules):
                skipped.append(
                    (number, entry, words and isinstance(words[0], Name) and not _VERSION.search(entry))
                )
                continue
            for ship, doubt in ships_on(entry, rules, dialect, len(ships) + 1):
                ships.append(ship)
                doubts += [f"{unit} {number}: {doubt}"] * bool(doubt)
        except ValueError as error:
            raise ValueError(f"{unit} {number}: {error}") from None
    for number, entry, named in skipped:
        if not ships or (len(ships) < len(rules.fleet) and named):
            raise ValueError(f"Line {number}: {_no_ship(entry)}")
    if not ships:
        raise ValueError("There is no fleet here. Write one ship to a line, like A1-A4, or draw the sea.")
    if doubts:
        try:
            legal_fleet(rules, ships)
        except IllegalFleet:
            raise ValueError(doubts[0]) from None
    return ships


def _is_title(entry: str, words: list[Word], rules: Rules) -> bool:
    """A title has no square, whole or in halves, though its "v2" reads as one."""
    if cells := squares(words):
        stray = cells[0] not in rules.sea.bits or bool(_VERSION.search(entry))
        return len(cells) == 1 and stray and bool(_unknown(words)) and not STEPS.keys() & words
    halves = {str(word).isdecimal() for word in words if is_loose(word) and len(word) <= 2}
    return len(halves) < 2 or sum(not is_loose(word) for word in _unknown(words)) > 1


def ships_on(line: str, rules: Rules, dialect: Dialect, serial: int = 0) -> list[Reading]:
    """The ship on a line, or the several that each have a field to themselves; raise ValueError for none."""
    entry = COMMENT.split(line)[0].strip()
    fields = fields_of(entry, dialect)
    placed = [field for field in fields if squares(field)]
    if len(placed) > 1 and not any(_is_remark(_before_squares(field)) for field in placed[1:]):
        with suppress(ValueError):
            found = [_ship([field], entry, rules, 0) for field in placed]
            named = sum(bool(ship.name) for ship, _ in found)
            if any(len(ship.cells) > 1 for ship, _ in found) or named > 1:
                return found
    return [_ship(fields, entry, rules, serial)]


def _ship(fields: list[list[Word]], entry: str, rules: Rules, serial: int) -> Reading:
    # The fields that say where the ship is, as against the notes beside them.
    first = next((field for field in fields if squares(field)), [])
    core = [word for field in fields if field is first or not _unknown(field) for word in field]
    words = [word for field in fields for word in field]
    cells, rest = _place(words)
    numbers = [int(word[:9]) for word in core if isinstance(word, str) and word.isdecimal()]
    if not cells and len(numbers) > 1 and not _unknown([word for word in words if is_loose(word)]):
        raise ValueError(NUMBERS_ALONE)
    halves = [word for word in rest if is_loose(word)]
    cut_short = len(cells) == 1 and re.search(r"[0-9]-[de]$", entry.lower())
    if not 0 < len(cells) <= len(rules.sea.cells) or cut_short:
        raise ValueError(_no_ship(entry))
    if halves and halves[0] == rest[0] and _unknown(rest[:1]) and not _is_remark(rest[1:]):
        raise ValueError(_no_ship(entry))
    if squares(rest) and not _is_remark(_before_squares(rest)):
        raise ValueError(_puzzle((_unknown(rest) or squares(rest))[0], entry))
    name, lengths = _name(fields), dict(rules.fleet)
    doubts: list[Word] = [*squares(rest)]
    if len(cells) > 1:
        ship = _between(name, *sorted(cells)) if len(cells) == 2 else Ship(name, tuple(cells))
        if lengths.get(name, len(ship.cells)) != len(ship.cells) or ship.cells[-1] not in rules.sea.bits:
            doubts += _LAST_WAY.findall(entry.lower())  # It may be a direction, and no column.
        if lengths.get(name) != len(ship.cells):
            doubts += [w for w in first if str(w).isdecimal() and w != str(len(ship.cells))]
    elif ways := [word for word in core if isinstance(word, str) and word in STEPS]:
        step = min(STEPS[way] for way in ways)  # "Vertical, up" is up.
        strange = [*_unknown(first[first.index(cells[0]) :]), *filter(_REVERSAL.fullmatch, _unknown(words))]
        strange += [way for way in ways if bool(STEPS[way][0]) != bool(step[0])]
        against = [w for w in words if isinstance(w, str) and STEPS.get(w) == (-step[0], -step[1])]
        strange += [way for way in against if way not in AXES and (way in core or len(way) > 1)]
        if strange:
            raise ValueError(_puzzle(strange[0], entry))
        leads = str(words[0]).isdecimal()
        if numbers and (name in lengths or len(numbers) > 1):
            if leads or serial in numbers or [each for each, _ in rules.fleet].count(name) >= numbers[0] > 0:
                numbers.remove(serial if serial in numbers and not leads else numbers[0])
        elif leads and numbers == [serial]:
            doubts.append(words[0])
        ship = _from_bow(name, cells[0], step, numbers, rules)
        doubts += _unknown(words) if ship.cells[-1] not in rules.sea.bits else []
    else:
        ship = Ship(name, tuple(cells))
        if stray := [w for w in first[first.index(cells[0]) :] if str(w).isdecimal() and w != "1"]:
            raise ValueError(_puzzle(stray[0], entry))
        if lengths.get(name) != 1:
            doubts += [w for w in words if isinstance(w, str) and w != "1"] + re.findall("[<>^]$", entry)
    return Reading(ship, _puzzle(doubts[0], entry) if doubts else "")


def _place(words: list[Word]) -> tuple[list[Cell], list[Word]]:
    """The squares from the first up to a name or a word that is not understood, and the words after them."""
    words = words[len(_before_squares(words)) :]
    run = list(takewhile(lambda word: not isinstance(word, Name) and not _unknown([word]), words))
    return squares(run), words[len(run) :]


def _before_squares(words: list[Word]) -> list[Word]:
    return list(takewhile(lambda word: not isinstance(word, Cell), words))


def _unknown(words: list[Word]) -> list[str]:
    return [word for word in words if isinstance(word, str) and word not in STEPS and not word.isdecimal()]


def _is_remark(words: list[Word]) -> bool:
    """Whether words are prose, in which a square or a name is only mentioned."""
    unknown = _unknown(words)
    return sum(not is_loose(word) for word in unknown) > 1 or any(map(_NEARNESS.fullmatch, unknown))


def _name(fields: list[list[Word]]) -> str:
    """The name with the fewest strange words round it, unless a remark only mentions it."""
    found = [
        (len(_unknown(field)), word.text)
        for field in fields
        for index, word in enumerate(field)
        if isinstance(word, Name)
        and (not _is_remark(field) or (squares(field) and not squares(field[:index])))
    ]
    return min(found, key=lambda each: each[0], default=(0, ""))[1]


def _no_ship(entry: str) -> str:
    forms = "its ends (A1-A4), one square (J10), or its name, bow and direction (cruiser B7 h)"
    return f"{entry[:40]!r} is not a ship. Write {forms}."


def _puzzle(word: Word, entry: str) -> str:
    return (
        f"{str(word)[:20]!r} is not understood in {entry[:40]!r}, and could change the ship. "
        "Write the ship's ends, like A1-A4, and put a note after '#'."
    )


def _between(name: str, top: Cell, bottom: Cell) -> Ship:
    """A diagonal ship can be drawn, so it is left to be judged with the fleet."""
    rows, columns = bottom.row - top.row, bottom.column - top.column
    if rows != abs(columns):
        return Ship.between(top, bottom, name)
    sideways = 1 if columns > 0 else -1
    return Ship(name, tuple(Cell(top.row + step, top.column + step * sideways) for step in range(rows + 1)))


def _from_bow(name: str, bow: Cell, step: tuple[int, int], numbers: list[int], rules: Rules) -> Ship:
    known = dict(rules.fleet)
    lengths = sorted({*numbers, known[name]} if name in known else set(numbers))
    if not lengths:
        raise ValueError(
            f"A bow and a direction need a length, or one of these names in front: {', '.join(known)}."
        )
    if len(lengths) > 1:
        raise ValueError(f"it is not clear whether this ship's length is {lengths[0]} or {lengths[-1]}.")
    if not 0 < lengths[0] <= LONGEST_SIDE:
        raise ValueError(f"a ship's length is from 1 to {LONGEST_SIDE}, not {lengths[0]}.")
    reach = lengths[0] - 1
    return Ship.between(bow, Cell(bow.row + step[0] * reach, bow.column + step[1] * reach), name)
