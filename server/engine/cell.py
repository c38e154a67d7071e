"""Squares and their names.

Latin and Cyrillic column letters are each read as themselves, however alike
they look. A square is always written back in the Latin form, such as `E5`.
"""

import re
import string
from functools import lru_cache
from typing import NamedTuple

LATIN_COLUMNS = string.ascii_uppercase
RUSSIAN_COLUMNS = "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫ"
DASHES = "-\u2010\u2011\u2012\u2013\u2014\u2015\u2212"  # Editors and chat programs turn a hyphen into these.

_GAP = rf"[\s{re.escape(DASHES)}]{{0,3}}"
_LETTER = f"[A-Z{RUSSIAN_COLUMNS}]"
_SQUARE = re.compile(rf"({_LETTER}){_GAP}([0-9]{{1,2}})|([0-9]{{1,2}}){_GAP}({_LETTER})")


class Cell(NamedTuple):
    """A square, counted from 0 at the top left: `Cell(row=4, column=2)` is C5."""

    row: int
    column: int

    def __str__(self) -> str:
        if 0 <= self.column < len(LATIN_COLUMNS) and self.row >= 0:
            return f"{LATIN_COLUMNS[self.column]}{self.row + 1}"
        return f"(row {self.row}, column {self.column})"

    @staticmethod
    def parse(text: str) -> "Cell":
        """Read `E5`, `e5`, `e 5`, `E-5`, `5E` or `Д5`; raise ValueError for anything else."""
        return _parse(text)


@lru_cache(maxsize=2048)
def _parse(text: str) -> Cell:
    found = _SQUARE.fullmatch(text.strip().upper()) if len(text) <= 64 else None
    if found is None:
        raise ValueError(f"{text[:20]!r} is not a square. Write a column letter and a row number, like E5.")
    letter, row = found[1] or found[4], int(found[2] or found[3])
    if row == 0:
        raise ValueError(f"{text[:20]!r} is not a square. Rows count from 1.")
    columns = RUSSIAN_COLUMNS if letter in RUSSIAN_COLUMNS else LATIN_COLUMNS
    return Cell(row - 1, columns.index(letter))
