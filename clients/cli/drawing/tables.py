"""Rows as a table of text. A row is the dictionary that --json prints."""

from datetime import UTC, datetime
from typing import Any

from salvo.cli.text import one_line

Row = dict[str, Any]


def table(rows: list[Row], turned: bool = False) -> list[str]:
    """A single row reads better `turned` on its side, where a token has a line to itself."""
    if not rows:
        return ["None."]
    cells = [[key.removesuffix("_ms").replace("_", " ") for key in rows[0]]]
    cells += [[one_line(_cell(key, value)) for key, value in row.items()] for row in rows]
    if turned:
        cells = [list(pair) for pair in zip(*cells, strict=True)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]


def moment(time_ms: int) -> str:
    return f"{datetime.fromtimestamp(time_ms / 1000, UTC):%Y-%m-%d %H:%M} UTC"


def _cell(key: str, value: Any) -> str:
    if value is None:
        return "-"
    if key.endswith("_ms"):
        return moment(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ",".join(value) if isinstance(value, list) else str(value) or "-"
