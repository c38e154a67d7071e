"""Reading a picture of a sea into the marks on its squares.

Row numbers, column letters, frames and notes are dropped. A row with too few
or too many marks is an error, since guessing would move ships.
"""

import re

from salvo.server.engine.cell import LATIN_COLUMNS, RUSSIAN_COLUMNS, Cell
from salvo.server.engine.sea import Sea

_WATER = frozenset(".·•∙~-_0□○")
_HULL = frozenset("■█▪●#*@+")
_UPRIGHTS = re.compile(r"[|│┃║]")
_FRAME = re.compile(r"\s*(?:`{3}\w*|[\s\u2500-\u257f=]*|[+|](?:[-=]{2,}[+|]?)+|(?:\+-)+\+)\s*")
_NUMBER = re.compile(r"\s*([0-9]{1,2})[:)]?")


def is_row(line: str) -> bool:
    """Whether a line looks like part of a picture rather than of a list."""
    return sum(mark in _WATER or mark in _HULL or mark in "oO" for mark in line) >= 5


def read_marks(lines: list[str], sea: Sea) -> dict[Cell, str]:
    """The mark on each square that is not water; raise ValueError naming the line at fault."""
    rows = [(n, _UPRIGHTS.sub(" ", line)) for n, line in enumerate(lines, 1) if not _FRAME.fullmatch(line)]
    headings = [index for index, (_, line) in enumerate(rows) if _is_heading(line, sea)]
    if headings and headings[0] < sea.height:
        rows = rows[headings[0] :]  # What stands above the column letters is a title.
    rows = [(number, line) for number, line in rows if not _is_heading(line, sea)]
    if len(rows) != sea.height:
        where = f"Line {rows[min(len(rows) - 1, sea.height)][0]}: " if rows else ""
        raise ValueError(f"{where}a picture has {sea.height} rows, and this one has {len(rows)}.")
    starts = [_NUMBER.match(line) for _, line in rows]
    # Digits can be marks too, so they are row numbers only if most of them count the rows.
    numbered = (
        sum(bool(start and int(start[1]) == row) for row, start in enumerate(starts, 1)) > sea.height / 2
    )
    marks: dict[Cell, str] = {}
    for row, ((number, line), start) in enumerate(zip(rows, starts, strict=True)):
        try:
            if numbered:
                if not start or int(start[1]) != row + 1:
                    raise ValueError(f"this row should have the number {row + 1}.")
                line = line[start.end() :]
            marks |= {Cell(row, column): mark for column, mark in enumerate(_read_row(line, sea.width))}
        except ValueError as error:
            raise ValueError(f"Line {number}: {error}") from None
    water = _WATER if _WATER & set(marks.values()) else frozenset("oO")
    return {cell: mark for cell, mark in marks.items() if mark not in water}


def _is_heading(line: str, sea: Sea) -> bool:
    letters = "".join(line.split()).upper()
    return letters.startswith((LATIN_COLUMNS[: sea.width], RUSSIAN_COLUMNS[: sea.width]))


def _read_row(line: str, width: int) -> str:
    words = line.split()
    marks = ""
    # Marks stand one by one or run together; where the spacing changes, a note has begun.
    while words and len(marks) < width and (not marks or len(words[0]) == len(line.split()[0])):
        marks += words.pop(0)
    if len(marks) == width and all(word in _WATER or word in _HULL or word in set(marks) for word in words):
        marks += "".join(word for word in words if not word.isdigit() or word in marks)
    if len(marks) != width:
        raise ValueError(f"a row has {width} marks, and this one has {len(marks)}.")
    for mark in marks:
        if not (mark in _WATER or mark in _HULL or mark.isalnum()):
            raise ValueError(f"{mark!r} is not a mark. Draw water as '.', and a ship as '#' or a letter.")
    return marks
