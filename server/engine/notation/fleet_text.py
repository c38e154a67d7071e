"""Reading a fleet from text: a list, a picture, either of them as a table, or JSON.

Text that says where the ships are is never unreadable, however wrong the
fleet: judging is left to `legal_fleet`. Text with two meanings is never guessed at.
"""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from salvo.server.engine.cell import Cell
from salvo.server.engine.fleet import legal_fleet
from salvo.server.engine.notation.fleet_list import NUMBERS_ALONE, read_list, readings_on
from salvo.server.engine.notation.json_lines import json_lines
from salvo.server.engine.notation.marks import UPRIGHTS, Row, hulls, visible
from salvo.server.engine.notation.picture import is_heading, marks_in_a_row, read_picture
from salvo.server.engine.notation.redrawn import blank_water, relabelled, unwalled
from salvo.server.engine.notation.separated import SEPARATORS, split_rows
from salvo.server.engine.notation.sheet import is_short, read_sheet
from salvo.server.engine.notation.silhouette import ships_in
from salvo.server.engine.notation.words import COMMENT, dialect_of
from salvo.server.engine.rules import Rules
from salvo.server.engine.ship import Fleet, Ship

MAX_CHARACTERS = 16_384

_ASIDE = re.compile(r"^[ \t]*(?:#|//|```).*", re.MULTILINE)
_JSON = re.compile(r'\s*(?:\{|\[\s*(?:[\[\]{"0-9]|$))')
_WORDS = re.compile(r"[^\W\d]{2,}[,;:\t]?")
_NUMBERS = re.compile(
    r"[^\w,;]*(?:[hv]\W+)?(?:[0-9]{1,2}\b(?![,;\t]{2}.)\W*+)+(?:[hvudlrnsew]\b\W*+[0-9]*)?", re.I
)


class UnreadableFleet(ValueError):
    """The text does not say where the ships are. The message gives the line at fault and the cause."""


def read_fleet(text: str, rules: Rules) -> Fleet:
    """The legal fleet that `text` describes; raise UnreadableFleet or IllegalFleet."""
    if len(text) > MAX_CHARACTERS:
        raise UnreadableFleet(f"A fleet is written in at most {MAX_CHARACTERS:,} characters.")
    text = visible(text)
    bare = _ASIDE.sub("", text)
    try:
        ships = _read_json(bare, rules) if _JSON.match(bare) else _read_lines(text.splitlines(), rules)
    except ValueError as error:
        raise UnreadableFleet(str(error)) from None
    return legal_fleet(rules, ships)


def _read_lines(lines: list[str], rules: Rules) -> list[Ship]:
    lines = unwalled(lines, rules.sea)
    if turned := relabelled(lines, rules.sea):
        other = replace(rules, width=rules.height, height=rules.width)
        rows = split_rows(turned)
        marks = _marks(turned, rows, *_forms(turned, rows, other)[:2], other)
        return ships_in({Cell(column, row): mark for (row, column), mark in marks.items()}, rules)
    rows = split_rows(lines)
    typed, tabular, listed = _forms(lines, rows, rules)
    ships = [ship for found in listed.values() for ship in found]
    whole, drawn = len(ships) == len(rules.fleet), max(typed, tabular)
    both = whole and drawn >= rules.height
    lettered = any(is_heading(number, lines[number - 1], rules.sea) for number, _ in rows)
    if not lettered and typed < rules.height / 2:
        _check_lettered(lines, rules)
    if not lettered and not listed and (blank := blank_water(lines, rules.sea)):
        return ships_in(hulls(read_sheet(blank, rules.sea), rules), rules)
    if not both and drawn <= len(listed) and (whole or not lettered):
        return read_list(lines, rules)
    marks = _marks(lines, rows, typed, tabular, rules)
    if not both:
        return ships_in(marks, rules)
    if disputed := sorted(marks.keys() ^ {cell for ship in ships for cell in ship.cells}):
        raise ValueError(f"Line {min(listed)}: this list and the picture differ at {disputed[0]}. Keep one.")
    return ships


def _marks(lines: list[str], rows: list[Row], typed: int, tabular: int, rules: Rules) -> dict[Cell, str]:
    # A frame round a typed picture cuts a row into its label, its marks and a note, at most.
    framed = any(map(UPRIGHTS.search, lines)) and all(len(row.cells) <= 3 for row in rows)
    marks = read_sheet(rows, rules.sea) if tabular > typed and not framed else read_picture(lines, rules.sea)
    return hulls(marks, rules)


def _forms(lines: list[str], rows: list[Row], rules: Rules) -> tuple[int, int, dict[int, list[Ship]]]:
    """How many lines look like rows of a typed picture and of a table, and the ships on the others."""
    typed, tabular, listed = 0, 0, dict[int, list[Ship]]()
    nearly_all, dialect = max(rules.width - 2, min(rules.width, 5)), dialect_of("\n".join(lines), rules)
    for number, cells in rows:
        line, short = lines[number - 1], list(takewhile(is_short, cells))
        if len(short) >= nearly_all:
            tabular += any(short)
        elif max(map(marks_in_a_row, re.split(f"[{SEPARATORS}]", UPRIGHTS.sub("|", line)))) >= nearly_all:
            typed += 1
        else:
            # One letter beside one number is more often a mark in a numbered row than a square.
            if len(short) < len(cells) or sum(map(str.isdigit, short)) > 1:
                with suppress(ValueError):
                    listed[number] = [ship for ship, _ in readings_on(line, rules, dialect, len(listed) + 1)]
            split_square = len(short) > 1 and short[0].isalpha() and short[1].isdecimal()
            tabular += (
                number not in listed and not split_square and len(short) == len(cells) > 1 and any(short)
            )
    return typed, tabular, listed


def _check_lettered(lines: list[str], rules: Rules) -> None:
    """Refuse a list whose squares are pairs of numbers, which could pass for a small picture."""
    bare = {n: _WORDS.sub("", COMMENT.split(line)[0]).strip() for n, line in enumerate(lines, 1)}
    bare = {n: line for n, line in bare.items() if len(re.findall("[0-9]+", line)) > 1}
    numbers = [re.findall("[0-9]+", line) for line in bare.values()]
    if (
        2 * len(bare) > sum(bool(line.strip()) for line in lines)
        and all(_NUMBERS.fullmatch(line) for line in bare.values())
        and 2 * sum(len(row) < max(5, rules.width - 2) for row in numbers) > len(numbers)
        and len({number for row in numbers for number in row}) > 2
    ):
        raise ValueError(f"Line {min(bare)}: {NUMBERS_ALONE}")


def _read_json(text: str, rules: Rules) -> list[Ship]:
    lines, drawn = json_lines(text, rules.sea)
    if not drawn:
        return read_list(lines, rules, "Ship")
    try:
        return _read_lines(lines, rules)
    except ValueError as error:
        raise ValueError(re.sub("^Line", "Row", str(error))) from None
