"""The visible sheets of a workbook, as the text that their cells show.

A spreadsheet keeps 00123 as the number 123 and a format. Those zeros come back from .xlsx, which openpyxl
reads with its formats. Calamine reads the other kinds, and gives values alone.
"""

import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import IO
from zipfile import ZipFile, is_zipfile

from salvo.cli.failure import Failure

MAX_BYTES = 10 << 20
MAX_UNPACKED_BYTES = 50 << 20
MAX_SHEETS = 20
MAX_ROWS = 20_000
MAX_COLUMNS = 200
_MAX_SPANNED = MAX_ROWS * MAX_COLUMNS

Cells = list[list[str]]

_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def is_workbook(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(4) in _SIGNATURES


def read_workbook(path: str) -> dict[str, Cells]:
    """Each sheet's rows from its first, by the sheet's name."""
    with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):
        if file.seek(0, 2) > MAX_BYTES:
            raise Failure(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB.")
        try:
            sheets = dict(islice(_sheets(file, path), MAX_SHEETS + 1))
        except Failure:
            raise
        except Exception as error:  # Neither library has one kind of error for a damaged file.
            raise Failure(
                f"{path} cannot be read as a workbook ({error}). Save it again as .xlsx, with no password."
            ) from None
    if len(sheets) > MAX_SHEETS:
        raise Failure(f"{path} has more than the limit of {MAX_SHEETS} sheets.")
    return sheets


def _sheets(file: IO[bytes], path: str) -> Iterator[tuple[str, Cells]]:
    if not is_zipfile(file):
        return _calamine_sheets(file, path, 0)
    with ZipFile(file) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Failure(f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB.")
        if "xl/workbook.xml" in archive.namelist():
            return _xlsx_sheets(file, path)
        content = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    padded_to = max(map(int, re.findall(rb'min-integer-digits="(\d{1,2})"', content)), default=0)
    return _calamine_sheets(file, path, padded_to)


def _xlsx_sheets(file: IO[bytes], path: str) -> Iterator[tuple[str, Cells]]:
    from openpyxl import load_workbook

    for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # The size that a sheet states is often wrong.
            cells: Cells = []
            spanned = 0
            for line, row in enumerate(sheet.iter_rows(), 1):
                if (spanned := spanned + (len(row) or 1)) > _MAX_SPANNED:
                    raise Failure(
                        f"{path} has a sheet that spans more than the limit of {_MAX_SPANNED:,} cells, "
                        "empty ones included. Copy the list to a new workbook."
                    )
                if filled := [cell for cell in row if cell.value not in (None, "")]:
                    _check_extent(line, filled[-1].column, path)
                    cells += [[]] * (line - 1 - len(cells))
                    shown = {cell.column: _shown(cell.value, cell.number_format) for cell in filled}
                    cells.append([shown.get(column, "") for column in range(1, MAX_COLUMNS + 1)])
            yield sheet.title, cells


def _calamine_sheets(file: IO[bytes], path: str, padded_to: int) -> Iterator[tuple[str, Cells]]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    for sheet in book.sheets_metadata:
        if sheet.visible == SheetVisibleEnum.Visible:
            content = book.get_sheet_by_name(sheet.name)
            last_row, last_column = content.end or (0, 0)
            _check_extent(last_row + 1, last_column + 1, path)
            rows = content.to_python(skip_empty_area=False)
            if any(type(v) in (int, float) and len(_shown(v)) < padded_to for row in rows for v in row):
                raise Failure(
                    f"{path} shows numbers with leading zeros that it does not store. "
                    "Save it as .xlsx or CSV, which keep them."
                )
            yield sheet.name, [list(map(_shown, row)) for row in rows]


def _check_extent(rows: int, columns: int, path: str) -> None:
    for count, most, what in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > most:
            raise Failure(f"{path} has a sheet with more than the limit of {most:,} {what}.")


def _shown(value: object, number_format: str = "") -> str:
    if isinstance(value, bool) or not isinstance(value, int | float) or value % 1:
        return str(value)
    if abs(value) >= 1e15:  # A spreadsheet keeps 15 digits, so the rest are not the ones that were typed.
        return f"{value:E}"
    return str(int(value)).zfill(len(number_format) if set(number_format) == {"0"} else 0)
