"""Rows as CSV. Text stays text in a spreadsheet: it is not run as a formula, or read as a number."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from salvo._text import one_line

_NOT_READ_AS_TEXT = re.compile(
    r"""\s*[=+\-@'"\uff1d\uff0b\uff0d\uff20].*|[\d\s.,:/%+-]+(e[+-]?\d+)?|true|false""", re.I | re.S
)
_PARTS_OF_NAMES = "\u00a0\u202f\u3000\u200c\u200d"  # Spaces and joiners, which Python calls unprintable.


def csv_lines(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """The header is there even if there are no rows."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue().splitlines()


def sheet_bytes(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> bytes:
    """A CSV file with people's names in it. Without a byte order mark, Excel would garble their accents."""
    return "".join(f"{line}\n" for line in csv_lines(columns, rows)).encode("utf-8-sig")


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = "".join(char if char in _PARTS_OF_NAMES else one_line(char) for char in value)
    return f"'{text}" if _NOT_READ_AS_TEXT.fullmatch(text) else text
