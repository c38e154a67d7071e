"""Reading a fleet from text: a list, a picture, either of them as a table, or JSON.

Text that says where the ships are is never unreadable, however wrong the
fleet: judging is left to `legal_fleet`. Text with two meanings is never guessed at.
"""

import json
import re
from contextlib import suppress
from itertools import takewhile
from typing import Any

from salvo.server.engine.fleet import legal_fleet
from salvo.server.engine.notation.fleet_list import read_list, ships_on
from salvo.server.engine.notation.marks import UPRIGHTS, Row, visible
from salvo.server.engine.notation.picture import is_heading, marks_in_a_row, read_picture
from salvo.server.engine.notation.separated import SEPARATORS, split_rows
from salvo.server.engine.notation.sheet import is_short, read_sheet
from salvo.server.engine.notation.silhouette import ships_in
from salvo.server.engine.rules import Rules
from salvo.server.engine.ship import Fleet, Ship

MAX_CHARACTERS = 16_384

_ASIDE = re.compile(r"^[ \t]*(?:#|//|```).*", re.MULTILINE)
_JSON = re.compile(r'\s*(?:\{|\[\s*(?:[\[\]{"0-9]|$))')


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
    rows = split_rows(lines)
    typed, tabular, listed = _forms(lines, rows, rules)
    ships = [ship for found in listed.values() for ship in found]
    whole, drawn = len(ships) == len(rules.fleet), max(typed, tabular)
    both = whole and drawn >= rules.height
    lettered = any(is_heading(number, lines[number - 1], rules.sea) for number, _ in rows)
    if not both and drawn <= len(listed) and (whole or not lettered):
        return read_list(lines, rules)
    # A frame round a typed picture cuts a row into its label, its marks and a note, at most.
    framed = any(map(UPRIGHTS.search, lines)) and all(len(row.cells) <= 3 for row in rows)
    marks = read_sheet(rows, rules.sea) if tabular > typed and not framed else read_picture(lines, rules.sea)
    if not both:
        return ships_in(marks, rules)
    if disputed := sorted(marks.keys() ^ {cell for ship in ships for cell in ship.cells}):
        raise ValueError(f"Line {min(listed)}: this list and the picture differ at {disputed[0]}. Keep one.")
    return ships


def _forms(lines: list[str], rows: list[Row], rules: Rules) -> tuple[int, int, dict[int, list[Ship]]]:
    """How many lines look like rows of a typed picture and of a table, and the ships on the others."""
    typed, tabular, listed = 0, 0, {}
    nearly_all = rules.width - 2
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
                    listed[number] = ships_on(line, rules)
            tabular += number not in listed and len(short) == len(cells) > 1 and any(short)
    return typed, tabular, listed


def _read_json(text: str, rules: Rules) -> list[Ship]:
    try:
        entries = json.loads(re.sub(r"[^\S\n]", " ", text), object_pairs_hook=_object, parse_int=float)
    except json.JSONDecodeError as error:
        raise ValueError(f"Line {error.lineno}: this is not one JSON value ({error.msg}).") from None
    except RecursionError:
        raise ValueError("The JSON is nested too deeply to be a fleet.") from None
    if isinstance(entries, dict):
        entries = entries.get("fleet")
    example = '{"ship": "carrier", "at": "A1-A5"}'
    if not isinstance(entries, list):
        raise ValueError(f'A fleet in JSON is a list of ships like {example}, alone or under "fleet".')
    ships = []
    for number, entry in enumerate(entries, 1):
        fields = entry if isinstance(entry, dict) else {"at": entry}
        name, at = fields.get("ship") or fields.get("name") or "", fields.get("at")
        if not isinstance(name, str) or not isinstance(at, str):
            raise ValueError(f"Ship {number}: write it like {example}.")
        try:
            ships += ships_on(f"{name} {at}", rules)
        except ValueError as error:
            raise ValueError(f"Ship {number}: {error}") from None
    return ships


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key.strip().lower(), value) is not value:
            raise ValueError(f"The JSON has the key {key[:20]!r} twice in one object.")
    return fields
