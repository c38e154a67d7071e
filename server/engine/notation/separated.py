"""Cutting lines into cells: CSV with commas, semicolons or tabs, and Markdown or box-drawn tables."""

import csv
import re

from salvo.server.engine.notation.marks import UPRIGHTS, Row, is_frame

SEPARATORS = "\t;,|"

_HINT = re.compile(r'"?sep=.?"?[,;\t]*', re.IGNORECASE)  # Excel's way to name the separator.
# A spreadsheet's errors, such as #N/A and #REF!, are not comments.
_COMMENT = re.compile(r"(?:^|\s)(?:#|//)(?!N/A|\w+!)\s*\w.+", re.DOTALL)
_NUMBER = re.compile(r"([0-9]+)(?:[.,]0+|[.:)])")
_BOLD = re.compile(r"(\*\*|`)(.+)\1")
_TICK_BOXES = {"true": "1", "false": "0", "истина": "1", "ложь": "0"}


def split_rows(lines: list[str]) -> list[Row]:
    """The lines in cells, cut by the separator that gives the most short ones. A blank line has no cells."""
    lines = [UPRIGHTS.sub("|", line) for line in lines]
    kept = {n: line for n, line in enumerate(lines, 1) if not is_frame(line) and not _HINT.fullmatch(line)}
    separator = max(SEPARATORS, key=lambda each: sum(_short_cells(line, each) for line in kept.values()))
    rows = _boxed(kept) if separator == "|" else _quoted(kept, separator)
    return [
        Row(line, [_plain(cell) for cell in cells] if kept[line].strip(" ") else [])
        for line, cells in rows
        if not (cells and _COMMENT.match(cells[0].strip()))
    ]


def _short_cells(line: str, separator: str) -> int:
    return sum(len(_plain(cell.strip('" '))) <= 2 for cell in line.split(separator)[1:])


def _boxed(lines: dict[int, str]) -> list[Row]:
    walled = all(line.lstrip().startswith("|") for line in lines.values() if "|" in line)
    inner = {n: line.strip().removeprefix("|") if walled else line for n, line in lines.items()}
    return [Row(number, line.rstrip().removesuffix("|").split("|")) for number, line in inner.items()]


def _quoted(lines: dict[int, str], separator: str) -> list[Row]:
    numbers, rows = list(lines), list[Row]()
    reader = csv.reader(lines.values(), delimiter=separator, skipinitialspace=True)
    try:
        while (start := reader.line_num) < len(numbers):
            cells = next(reader)
            # A spreadsheet that expected another separator saves each line as one quoted cell.
            rows.append(Row(numbers[start], cells[0].split(separator) if len(cells) == 1 else cells))
    except csv.Error as error:
        raise ValueError(f"Line {numbers[start]}: this is not a row of a table ({error}).") from None
    return rows


def _plain(cell: str) -> str:
    cell = cell.strip()
    if len(cell) < 2:
        return cell
    cell = _COMMENT.sub("", cell).strip()
    if bold := _BOLD.fullmatch(cell):
        cell = bold[2]
    if number := _NUMBER.fullmatch(cell):
        cell = number[1]
    return _TICK_BOXES.get(cell.lower(), cell)
