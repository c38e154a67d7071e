"""What stands in a picture of a sea: marks, column letters and ruled lines."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from salvo.server.engine.cell import DASHES, LATIN_COLUMNS, RUSSIAN_COLUMNS, Cell
from salvo.server.engine.rules import Rules
from salvo.server.engine.sea import Sea

WATER = frozenset(".·•∙⋅~≈_0□○◦░" + DASHES)
HULL = frozenset("■█▪●#*@+\N{MULTIPLICATION SIGN}")
UPRIGHTS = re.compile(r"[|│┃║]")
# A heading only counts the columns, so it may also keep the two letters that the Russian game skips.
ALPHABETS = (LATIN_COLUMNS, RUSSIAN_COLUMNS, "АБВГДЕЖЗИЙКЛМНОПРСТУФХЦЧШЩ", "АБВГДЕЁЖЗИЙКЛМНОПРСТУФХЦЧШ")

_LOOK_ALIKES = str.maketrans("АВСЕНКОХЗ\N{MULTIPLICATION SIGN}", "ABCEHKOX3X")  # noqa: RUF001
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff]")
_FRAME = re.compile(r"```\w*|[\s\u2500-\u257f=+|:-]+|(?:#|//)\s+([-=*#~_])\1{3,}")
_STROKE = re.compile(r"[\u2500\u2501\u2550=]|--[+:]|[+:]--|\+-\+|:-+:|--\s*\|\s*--")


class Row(NamedTuple):
    """A line of the text, by its number, and what stands in each of its cells."""

    line: int
    cells: list[str]


def visible(text: str) -> str:
    """`text` without what editors slip in unseen, and with the dots that they join set apart again."""
    return _INVISIBLE.sub("", text).replace("\N{HORIZONTAL ELLIPSIS}", "...")


def folded(text: str) -> str:
    """The same for all that looks the same but for its case or script. Never use it on a square."""
    return text.upper().translate(_LOOK_ALIKES)


def is_frame(line: str) -> bool:
    """Whether a line only frames or divides a picture. Bare dashes may be water, so they do not."""
    found = _FRAME.fullmatch(line.strip())
    return bool(found and (found[0][0] in "`#/" or _STROKE.search(line)))


def first_column(row: Row, sea: Sea) -> int | None:
    """Where the labels of the columns start in `row`, if it holds them; raise ValueError for wrong ones."""
    if len(row.cells) < sea.width:
        return None
    labels = [
        *(list(folded(letters[: sea.width])) for letters in ALPHABETS),
        *([str(first + column) for column in range(sea.width)] for first in (1, 0)),
    ]
    cells = [folded(cell) for cell in row.cells[: 4 * sea.width]]
    spans = [cells[start : start + sea.width] for start in range(len(cells) - sea.width + 1)]
    for start, span in enumerate(spans):
        if span in labels:
            return start
    nearly_all = max(sea.width - 1, 8)  # Fewer letters may well be ships side by side.
    if any(len({cell for cell in span if len(cell) == 1 and cell.isalpha()}) >= nearly_all for span in spans):
        letters = " or ".join(" ".join(each[: sea.width]) for each in (LATIN_COLUMNS, RUSSIAN_COLUMNS))
        raise ValueError(f"Line {row.line}: the column letters should be {letters}.")
    return None


def check_upright(rows: Sequence[Row]) -> None:
    """Refuse letters down the side that `relabelled` has left, for want of numbers along the top."""
    labels = [(row.line, label) for row in rows if (label := next(filter(None, row.cells), ""))]
    side = "".join(folded(label[0]) for _, label in labels)
    for letters in (LATIN_COLUMNS, RUSSIAN_COLUMNS):
        if (at := side.find(folded(letters[:7]))) >= 0:
            raise ValueError(
                f"Line {labels[at][0]}: letters down the side need a row each, and numbers along the top."
            )


def check_height(lines: Sequence[int], sea: Sea) -> None:
    """`lines` are those on which the rows stand."""
    if not lines:
        raise ValueError(f"There is no fleet here: no line is a row of {sea.width} marks.")
    if len(lines) != sea.height:
        line = lines[min(len(lines) - 1, sea.height)]
        raise ValueError(f"Line {line}: a picture has {sea.height} rows, and this one has {len(lines)}.")


def marks_of(rows: Sequence[Row]) -> dict[Cell, str]:
    """The mark on each square that has one."""
    marks = {}
    for row, (line, cells) in enumerate(rows):
        for column, mark in enumerate(cells):
            if mark and not _is_mark(mark):
                advice = "Draw water as '.', and a ship as '#' or a letter."
                if mark == "?":
                    advice = "Saving in UTF-8 keeps the marks that other encodings turn into '?'."
                raise ValueError(f"Line {line}: {mark[:20]!r} is not a mark. {advice}")
            if mark:
                marks[Cell(row, column)] = mark
    return marks


def hulls(marks: dict[Cell, str], rules: Rules) -> dict[Cell, str]:
    """The marks that are not water. Whatever covers most of the sea, and more than the fleet, is water."""
    most = max(len(rules.sea.cells) // 2, sum(length for _, length in rules.fleet))
    counts = Counter(map(folded, marks.values()))
    few = {cell: mark for cell, mark in marks.items() if counts[folded(mark)] <= most}
    ships = {cell: mark for cell, mark in few.items() if mark not in WATER}
    # With no other mark in sight, the rarer of two such as "." and "•" stands for the ships.
    return few if not ships and len(set(few.values())) == 1 else ships


def _is_mark(text: str) -> bool:
    if len(text) > 1:
        return len(text) == 2 and text.isdecimal()  # A table may number ten ships.
    return text in WATER or text in HULL or text.isalnum() or unicodedata.category(text) == "So"
