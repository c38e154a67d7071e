"""Reading a fleet written as a list, by hand or as the rows of a table.

A line is read by what its words are, not by where they stand, so a table's
columns may come in any order. A word that is not understood is a note only
where it cannot move a ship. Where it could have made a ship longer, or been
another ship, it is a doubt: a legal fleet settles that, and no other is judged.
"""

import re
from collections.abc import Sequence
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
            for ship, doubt in readings_on(entry, rules, dialect, len(ships) + 1):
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


def ships_on(line: str, rules: Rules) -> list[Ship]:
    """The ships on a line that stands alone. No fleet can settle a doubt, so that is a ValueError too."""
    readings = readings_on(line, rules, dialect_of(line, rules), 0)
    if doubts := [doubt for _, doubt in readings if doubt]:
        raise ValueError(doubts[0])
    return [ship for ship, _ in readings]


def readings_on(line: str, rules: Rules, dialect: Dialect, serial: int) -> list[Reading]:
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
    """A ship is given by its ends or all its squares, by a bow and a direction, or by its only square."""
    words = [word for field in fields for word in field]
    place = next((field for field in fields if squares(field)), [])
    # Any other field with a strange word in it is a note, and its numbers and directions do not count.
    facts = [word for field in fields if field is place or not _unknown(field) for word in field]
    if not place and len(_numbers(facts)) > 1 and not any(map(is_loose, _unknown(words))):
        raise ValueError(NUMBERS_ALONE)
    cells, mentioned = _squares_given(words, entry, rules)
    ship, beside = Ship(_name(fields), tuple(cells)), place[place.index(cells[0]) :]
    if len(cells) > 1:
        ship = _between(ship.name, *sorted(cells)) if len(cells) == 2 else ship
        doubts = _against_ends(ship, place, entry, rules)
    elif _ways(facts):
        _refuse(_unknown(beside), entry)  # In the bow's own field, any word could be the real direction.
        step, numbers = _step(facts, words, entry), _lengths(facts, ship.name, serial, rules)
        ship = _from_bow(ship.name, cells[0], step, numbers, rules)
        may_be_serial = words[0] == str(serial) and _numbers(facts) == numbers == [serial]
        doubts = [str(serial)] if may_be_serial else []
        doubts += _unknown(words) if ship.cells[-1] not in rules.sea.bits else []
    else:
        _refuse([number for number in _numbers(beside) if number != 1], entry)
        doubts = _against_one_square(ship, words, entry, rules)
    doubted = [*mentioned, *doubts]
    return Reading(ship, _puzzle(doubted[0], entry) if doubted else "")


def _squares_given(words: list[Word], entry: str, rules: Rules) -> tuple[list[Cell], list[Cell]]:
    """A ship's squares stand together. Only a remark may mention others, or hold half of one."""
    words = words[len(_before_squares(words)) :]
    run = list(takewhile(lambda word: not isinstance(word, Name) and not _unknown([word]), words))
    cells, rest = squares(run), words[len(run) :]
    halved = rest and is_loose(rest[0]) and not _is_remark(rest[1:])
    cut_short = len(cells) == 1 and re.search(r"[0-9]-[de]$", entry.lower())  # A column, or down or east?
    if halved or cut_short or not 0 < len(cells) <= len(rules.sea.cells):
        raise ValueError(_no_ship(entry))
    if squares(rest) and not _is_remark(_before_squares(rest)):
        _refuse(_unknown(rest) or squares(rest), entry)
    return cells, squares(rest)


def _against_ends(ship: Ship, place: list[Word], entry: str, rules: Rules) -> list[str]:
    """Ends that do not fit the name may be a bow and a direction (`B2 E 5`), or clash with a length."""
    length, named = len(ship.cells), dict(rules.fleet).get(ship.name)
    misfit = named not in (None, length) or ship.cells[-1] not in rules.sea.bits
    ways = _LAST_WAY.findall(entry.lower()) if misfit else []
    return ways + [str(number) for number in _numbers(place) if length not in (named, number)]


def _against_one_square(ship: Ship, words: list[Word], entry: str, rules: Rules) -> list[str]:
    """Unless its name says that a ship has one square, any word or arrow could have made it longer."""
    if dict(rules.fleet).get(ship.name) == 1:
        return []
    return [word for word in words if isinstance(word, str) and word != "1"] + re.findall("[<>^]$", entry)


def _step(facts: list[Word], words: list[Word], entry: str) -> tuple[int, int]:
    """All directions must agree, though "vertical, up" is up. Not even a note may turn the ship round."""
    step = min(STEPS[way] for way in _ways(facts))
    back = (-step[0], -step[1])
    _refuse([w for w in _ways(facts) if STEPS[w] != step and not (w in AXES and STEPS[w] == back)], entry)
    _refuse([w for w in _ways(words) if STEPS[w] == back and w not in AXES and len(w) > 1], entry)
    _refuse([word for word in _unknown(words) if _REVERSAL.fullmatch(word)], entry)
    return step


def _lengths(facts: list[Word], name: str, serial: int, rules: Rules) -> list[int]:
    """Where the length is known without it, one number may count the line, or the ships of one name."""
    numbers, namesakes = _numbers(facts), [each for each, _ in rules.fleet].count(name)
    if numbers and (namesakes or len(numbers) > 1):
        if _numbers(facts[:1]) or (serial not in numbers and 0 < numbers[0] <= namesakes):
            return numbers[1:]
        if serial in numbers:
            numbers.remove(serial)
    return numbers


def _refuse(strange: Sequence[object], entry: str) -> None:
    if strange:
        raise ValueError(_puzzle(strange[0], entry))


def _numbers(words: list[Word]) -> list[int]:
    return [int(word[:9]) for word in words if isinstance(word, str) and word.isdecimal()]


def _ways(words: list[Word]) -> list[str]:
    return [word for word in words if isinstance(word, str) and word in STEPS]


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


def _puzzle(word: object, entry: str) -> str:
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
