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


def csv_lines(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """The header is there even if there are no rows."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(row[column]) for column in columns] for row in rows)
    return text.getvalue().splitlines()


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = one_line(value)
    return f"'{text}" if _NOT_READ_AS_TEXT.fullmatch(text) else text
