"""A class list, from CSV or a workbook. Either every row is read, or the doubtful ones are named."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from salvo.cli.failure import Failure
from salvo.cli.inputs.files import read_text
from salvo.cli.inputs.roster_headings import columns_of
from salvo.cli.inputs.workbook import MAX_ROWS, Cells, is_workbook, read_workbook

MAX_TEXT_BYTES = 4 << 20
MAX_TITLE_ROWS = 50

_DOUBTS_SHOWN = 20
_SEPARATORS = ",;\t|"
_EMAIL = re.compile(r"[^\s@,;<>]{1,64}@[^\s@,;<>.]+(\.[^\s@,;<>.]+)*")
_REWRITTEN_NUMBER = re.compile(r"\d[.,]\d+E\+?\d+|\dE\+\d+|\d+[.,]0{1,2}|#.*[!?]|#N/A|#+|.* 00:00:00", re.I)
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'(\d.*)""")
_NOT_LATIN = "[\u0400-\u04ff\u2116\u2500-\u25a0]"
_GARBLED = re.compile(f"[A-Za-z]{_NOT_LATIN}|{_NOT_LATIN}[a-z]|\ufffd")
# What gives a column away when its heading is not a known one.
_LOOKS = {
    "email": (_EMAIL, "e-mail addresses", "Email"),
    "id": (re.compile(r"[A-Za-z]{0,3}\d{4,}[A-Za-z]?"), "student numbers", "Student number"),
}
_OTHER_NUMBERS = re.compile("phone|mobile|tel|date|year|download|user|login|zip|post", re.I)


@dataclass(frozen=True)
class RosterRow:
    """A student, who has an e-mail address, a student number or both. What is missing is empty."""

    name: str
    email: str
    id: str
    line: int


@dataclass(frozen=True)
class _ClassList:
    headings: list[str]
    columns: dict[str, list[int]]
    rows: dict[int, list[str]]
    from_text: bool


def read_roster(path: str) -> list[RosterRow]:
    """At least one student. `-` is CSV on standard input."""
    found = _in_workbook(path) if os.path.isfile(path) and is_workbook(path) else _in_text(path)
    if found is None:
        raise Failure(
            f"{path} has no row of headings in its first {MAX_TITLE_ROWS} rows. It needs Name (or First name "
            "and Last name), and Email or Student number."
        )
    students = [_student(found, line) for line in found.rows]
    if doubts := list(_column_doubts(found)) or list(_row_doubts(found, students)):
        more = [f"and {len(doubts) - _DOUBTS_SHOWN} more."] if len(doubts) > _DOUBTS_SHOWN else []
        raise Failure("\n  ".join([f"Nothing was imported from {path}:", *doubts[:_DOUBTS_SHOWN], *more]))
    if not students:
        raise Failure(f"{path} has headings, but no students.")
    return students


def _in_workbook(path: str) -> _ClassList | None:
    sheets = {name: _class_list(cells, from_text=False) for name, cells in read_workbook(path).items()}
    lists = {name: found for name, found in sheets.items() if found}
    filled = [name for name, found in lists.items() if found.rows]
    if len(filled) > 1:
        names = " and ".join(map(repr, filled))
        raise Failure(f"{path} has class lists on the sheets {names}. Save each in a file of its own.")
    return lists[filled[0]] if filled else next(iter(lists.values()), None)


def _in_text(path: str) -> _ClassList | None:
    text = read_text(path, MAX_TEXT_BYTES)
    top = text.split("\n", MAX_TITLE_ROWS)[:MAX_TITLE_ROWS]

    def headings_found(separator: str) -> int:
        return max(len(columns_of(line.split(separator))) for line in top)

    separator = max(_SEPARATORS, key=headings_found)
    # The strict reader catches a quotation mark that swallows later rows, but allows no space after one.
    text = re.sub(rf'" +(?=[{separator}\n]|$)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    cells: Cells = []
    try:
        for row in reader:
            cells += [row, *[[]] * (reader.line_num - len(cells) - 1)]
            if len(cells) > MAX_ROWS:
                raise Failure(f"{path} has more than the limit of {MAX_ROWS:,} rows.")
    except csv.Error as error:
        raise Failure(f"{path}, line {len(cells) + 1}: {error}. Check its quotation marks.") from None
    return _class_list(cells, from_text=True)


def _class_list(cells: Cells, from_text: bool) -> _ClassList | None:
    top = [columns_of(row) for row in cells[:MAX_TITLE_ROWS]]
    columns = max(top, key=len, default={})
    if not columns:
        return None
    at = top.index(columns)
    headings = list(map(_tidy, cells[at]))
    below = ((line, list(map(_tidy, row))) for line, row in enumerate(cells[at + 1 :], at + 2))
    # Lists that were joined repeat their headings.
    rows = {line: row for line, row in below if any(row) and row != headings}
    return _ClassList(headings, columns, rows, from_text) if from_text or len(columns) > 1 else None


def _tidy(cell: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", cell).replace("\ufeff", "").replace("\u200b", "").split())
    kept = _KEPT_AS_TEXT.fullmatch(text)
    return kept[1] or kept[2] or "" if kept else text


def _cell(row: list[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def _student(found: _ClassList, line: int) -> RosterRow:
    fields = {field: _cell(found.rows[line], columns[0]) for field, columns in found.columns.items()}
    name, first, middle, last = (fields.get(part, "") for part in ("name", "first", "middle", "last"))
    lone_part = (first or last) if ("first" in fields) != ("last" in fields) else ""
    if lone_part and f" {lone_part} " not in f" {name} ".replace(",", ""):
        # Beside "Surname" a plain "Name" is the first name, and beside "Vorname" it is the last.
        name, first, last = "", first or name, last or name
    name = name or " ".join(filter(None, (first, middle, last)))
    return RosterRow(name, fields.get("email", "").removeprefix("mailto:"), fields.get("id", ""), line)


def _column_doubts(found: _ClassList) -> Iterator[str]:
    for columns in found.columns.values():
        if len(columns) > 1:
            named = " and ".join(f"{column + 1} ({found.headings[column]!r})" for column in columns[:5])
            yield f"Columns {named} mean the same. Remove or rename all but one."
    known = {column for columns in found.columns.values() for column in columns}
    for field, (pattern, what, usual) in _LOOKS.items():
        for column, heading in enumerate(found.headings):
            if field in found.columns or column in known or _OTHER_NUMBERS.search(heading):
                continue
            values = list(filter(None, (_cell(row, column) for row in found.rows.values())))
            if values and len(set(values)) == len(values) and all(map(pattern.fullmatch, values)):
                yield f"Column {column + 1} ({heading!r}) looks like {what}. Head it {usual}, or remove it."
    if "name" not in found.columns and not {"first", "last"} <= found.columns.keys():
        yield f"The headings {found.headings[:12]} need Name, or both First name and Last name."
    if not {"email", "id"} & found.columns.keys():
        yield f"The headings {found.headings[:12]} need Email or Student number, to tell students apart."


def _row_doubts(found: _ClassList, students: list[RosterRow]) -> Iterator[str]:
    seen: dict[tuple[str, str], int] = {}
    for student in students:
        if doubt := _doubt(found, student):
            yield f"Line {student.line}: {doubt}"
        for what, value in (("student number", student.id), ("e-mail address", student.email)):
            if value and (first := seen.setdefault((what, value.casefold()), student.line)) != student.line:
                yield f"Line {student.line}: the {what} {value[:80]!r} is on line {first} too."
                break


def _doubt(found: _ClassList, student: RosterRow) -> str | None:
    name, email, number = (repr(text[:80]) for text in (student.name, student.email, student.id))
    if any(found.rows[student.line][len(found.headings) :]):
        return "it has more cells than there are headings. Put quotes round a cell that holds the separator."
    if not student.name:
        return "it has no name. Add one, or remove the row."
    if not (student.email or student.id):
        return f"{name} has no e-mail address or student number. Add one, or remove the row."
    if student.email and not _EMAIL.fullmatch(student.email):
        return f"{email} is not one e-mail address."
    if _REWRITTEN_NUMBER.fullmatch(student.id):
        return f"a spreadsheet has rewritten the student number as {number}. Export that column as text."
    if "@" in student.id and not student.email:
        return f"the student number {number} is an e-mail address."
    if found.from_text and _GARBLED.search(student.name):
        return f"the name {name} looks garbled. Save the list as CSV in UTF-8, or as .xlsx."
    return None
