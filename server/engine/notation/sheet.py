"""Finding the sea in a table, where an empty cell is water.

Spreadsheets drop and add empty cells at the edges, so labels say where the sea
lies. A sea without them starts at the first cell, unless the table suggests
another start as well: that is refused, since guessing would move every ship.
"""

from itertools import takewhile

from salvo.server.engine.cell import Cell
from salvo.server.engine.notation.marks import WATER, Row, check_height, check_upright, first_column, marks_of
from salvo.server.engine.sea import Sea


def read_sheet(rows: list[Row], sea: Sea) -> dict[Cell, str]:
    """The mark on each square that has one; raise ValueError naming the line at fault."""
    check_upright(rows)
    headings = {row.line: start for row in rows if (start := first_column(row, sea)) is not None}
    heading = next((row for row in rows if row.line in headings), None)
    left = headings[heading.line] if heading else None
    rows = [row for row in rows if row.line not in headings]
    headed = heading is not None and sum(row.line < heading.line and _is_marked(row) for row in rows) <= 2
    if heading and headed:
        rows = [row for row in rows if row.line > heading.line]
    numbers = _number_column(rows, left, sea)
    if numbers is not None:
        left = max(left or 0, numbers + 1)
    text = [row.line for row in rows if _is_text(row, (left or 0) + sea.width)]
    table = _without_dashes([row for row in rows if row.line not in text])
    if left is None:
        left = _left_edge(table, sea)
    right = left + sea.width
    filled = [cell for row in table for cell in row.cells[left:right] if cell]
    # With no sign of water, the marks may be a fleet that covers most of a small sea.
    full = len(filled) > len(sea.cells) * (0.5 if WATER.intersection(filled) else 0.75)
    if numbers is not None:
        from_zero = bool(heading and heading.cells[headings[heading.line]] == "0")
        table = _numbered([row for row in table if any(row.cells[:right])], numbers, 1 - from_zero, sea)
    else:
        table = _counted(rows, table, slice(left, right), headed, full, sea)
    titled = bool(heading and any(heading.cells[headings[heading.line] + sea.width :][:1]))
    _check_widths(table, left, full, titled, sea)
    return marks_of([Row(line, cells[left:right]) for line, cells in table])


def is_short(cell: str) -> bool:
    """Whether a cell could hold a mark, a label or nothing."""
    return len(cell) <= 1 or (len(cell) == 2 and cell.isdecimal())


def _is_marked(row: Row) -> bool:
    first = next((cell for cell in row.cells if cell), None)
    return first is not None and is_short(first)


def _is_text(row: Row, right: int) -> bool:
    """Whether a row is a title, a legend or a footer."""
    filled = [cell for cell in row.cells[:right] if cell]
    words = filled[:1] if filled and filled[0].isdecimal() else filled[:2]
    return any(not is_short(cell) and any(map(str.isalnum, cell)) for cell in words)


def _without_dashes(table: list[Row]) -> list[Row]:
    """Markdown's shortest rule looks like a row of water, but only where other rows have such water."""
    others = [row for row in table if set(row.cells) != {"-"}]
    return table if any("-" in row.cells for row in others) else others


def _number_column(rows: list[Row], left: int | None, sea: Sea) -> int | None:
    starts: dict[int, set[str]] = {}
    for row in rows:
        column, cell = next(((column, cell) for column, cell in enumerate(row.cells) if cell), (0, ""))
        if cell.isdecimal() and is_short(cell):
            starts.setdefault(column, set()).add(cell)
    # Digits can be marks too, so they number the rows only if they lie outside the sea or are many.
    columns = [
        column for column, seen in starts.items() if column < (left or 0) or len(seen) > sea.height / 2
    ]
    return min(columns, default=None)


def _numbered(table: list[Row], column: int, first: int, sea: Sea) -> list[Row]:
    for expected, (line, cells) in enumerate(table[: sea.height], first):
        if cells[column : column + 1] not in ([str(expected)], [f"{expected:02}"]):
            raise ValueError(f"Line {line}: this row should have the number {expected}.")
    check_height([row.line for row in table], sea)
    return table


def _left_edge(table: list[Row], sea: Sea) -> int:
    marked = [(n, line) for line, cells in table for n, cell in enumerate(takewhile(is_short, cells)) if cell]
    if not marked:
        return 0
    (first, line), (last, _) = min(marked), max(marked)
    if first == 0 or last - first == sea.width - 1 or len(marked) > len(sea.cells) / 2:
        return first
    noted = not all(is_short(cell) for row in table for cell in row.cells)
    if last >= sea.width or (max(len(row.cells) for row in table) > sea.width and not noted):
        problem = f"the table is wider than {sea.width} cells, so it is not clear which column is A"
        raise ValueError(f"Line {line}: {problem}. Put the column letters above the sea.")
    return 0


def _counted(
    rows: list[Row], table: list[Row], columns: slice, headed: bool, full: bool, sea: Sea
) -> list[Row]:
    """The rows of a sea that has no row numbers. `rows` also has the text that `table` is cleared of."""
    marked = [row for row in table if any(row.cells[columns])]
    if not marked:
        return []
    text = [row for row in rows if _is_text(row, columns.stop)]
    for line, cells in text:
        crowded = len(marked) < sea.height and sum(map(bool, cells[columns])) > sea.width / 2
        if crowded or marked[0].line < line < marked[-1].line:
            word = next(cell for cell in cells if not is_short(cell))
            raise ValueError(f"Line {line}: {word[:20]!r} is not a mark. Notes go to the right of the sea.")
    above = max((row.line for row in text if row.line < marked[0].line), default=0)
    below = min((row.line for row in text if row.line > marked[-1].line), default=None)
    table = [row for row in table if row.line > above and (below is None or row.line < below)]
    if len(marked) >= sea.height:
        table = marked
    elif full or sum(bool(row.cells) for row in table) >= sea.height:
        table = [row for row in table if row.cells]
    if full or len(marked) >= sea.height:
        check_height([row.line for row in table], sea)
        return table
    first, last = table.index(marked[0]), table.index(marked[-1])
    if last - first >= sea.height:
        check_height([row.line for row in table[first : last + 1]], sea)
    _check_blank_lines(table, last, sea)
    if first == 0 or last - first == sea.height - 1:
        return table[first : first + sea.height]
    if above or not table[0].cells:  # The empty rows may only set the sea apart from what is above it.
        clear = len(table) == sea.height or (not above and len(table) < sea.height)
    else:
        clear = last < sea.height and (headed or below is not None or len(table) <= sea.height)
    if not clear:
        raise ValueError(f"Line {table[0].line}: it is not clear whether this is row 1. Number the rows.")
    return table[: sea.height]


def _check_blank_lines(table: list[Row], last: int, sea: Sea) -> None:
    """A blank line is a row of water if it makes up the rows, or if no row keeps its last empty cells."""
    blank = next((row for row in table[:last] if not row.cells), None)
    padded = any(row.cells and not row.cells[-1] for row in table)
    if (
        blank
        and padded
        and (len(table) < sea.height or any(row.cells and not any(row.cells) for row in table))
    ):
        problem = "it is not clear whether this blank line is a row of water"
        raise ValueError(f"Line {blank.line}: {problem}. Number the rows.")


def _check_widths(table: list[Row], left: int, full: bool, titled: bool, sea: Sea) -> None:
    """`full` is for a sea with its water drawn, and `titled` for a heading over the column after it."""
    right = left + sea.width
    marks = WATER.union(*(row.cells[left:right] for row in table)) - {""}
    renumbered = all(row.cells[right : right + 1] == [str(number)] for number, row in enumerate(table, 1))
    for line, cells in table:
        count = len(list(takewhile(lambda cell: cell in marks, cells[right:]))) * (
            not titled and not renumbered
        )
        if full and any(cells[left:right]) and not any(cells[right - 1 : right]):
            count = max(column for column, cell in enumerate(cells[:right], 1) if cell) - right
        if count:
            raise ValueError(
                f"Line {line}: a row has {sea.width} marks, and this one has {sea.width + count}."
            )
