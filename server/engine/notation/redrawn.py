"""Redrawing a picture in a form that the readers know. Every line keeps its number, for their errors."""

import re
from textwrap import dedent

from salvo.server.engine.cell import LATIN_COLUMNS
from salvo.server.engine.notation.marks import ALPHABETS, HULL, UPRIGHTS, WATER, Row, folded, is_frame
from salvo.server.engine.sea import Sea

_SIDE_LABEL = re.compile(r'([\s,;"|│┃║]*)([^\W\d_])(.*)')


def unwalled(lines: list[str], sea: Sea) -> list[str]:
    """A wall of marks all round the sea becomes a ruled frame."""
    for top, (line, bottom) in enumerate(zip(lines, lines[sea.height + 1 :], strict=False)):
        wall, inner = re.sub(r"[\s,;]", "", line), [row.strip() for row in lines[top + 1 :][: sea.height]]
        if (
            len(wall) >= sea.width + 2
            and line.strip() == bottom.strip()
            and len(set(wall[1:-1])) == 1
            and all(len(row) > sea.width + 1 and row[0] == row[-1] for row in inner)
            and len({row[0] for row in inner}) == 1
            and inner[0][0] in UPRIGHTS.sub("", wall)
        ):
            edge = 1 + (line.strip()[1] in " \t,;")
            form = "{}" if line.strip()[1] in "\t,;" else "|{}|"
            rows = [form.format(row[edge:-edge]) for row in inner]
            return [*lines[:top], "+--+", *rows, "+--+", *lines[top + sea.height + 2 :]]
    return lines


def relabelled(lines: list[str], sea: Sea) -> list[str] | None:
    """With letters down the side and numbers along the top, the same marks with those labels exchanged."""
    counts = "|".join(r"(\W*)".join(str(first + n) for n in range(sea.height)) for first in (1, 0))
    heading = re.compile(rf"(?<![0-9])(?:{counts})(?![0-9])")
    labels = {n: found for n, line in enumerate(lines) if (found := _SIDE_LABEL.fullmatch(line))}
    labels = {n: found for n, found in labels.items() if not heading.search(lines[n])}
    side = "".join(folded(found[2])[0] for found in labels.values())
    start = max(side.find(folded(letters[: sea.width])) for letters in ALPHABETS)
    if start < 0 or not any(map(heading.search, lines)):
        return None

    def lettered(found: re.Match[str]) -> str:
        gaps = [gap for gap in found.groups() if gap is not None] + [""]
        first = int(found[0][0])
        return "".join(LATIN_COLUMNS[n].ljust(len(str(first + n))) + gap for n, gap in enumerate(gaps))

    redrawn = [" " + heading.sub(lettered, line) if heading.search(line) else line for line in lines]
    for number, (index, found) in enumerate(list(labels.items())[start : start + sea.width], 1):
        redrawn[index] = f"{found[1]}{number:2}{' ' * found[3][:1].isdecimal()}{found[3]}"
    return redrawn


def blank_water(lines: list[str], sea: Sea) -> list[Row] | None:
    """The rows of a picture that has ships and spaces only, where each character is a square."""
    kept = {n: line for n, line in enumerate(lines, 1) if _is_ships_alone(line) or not is_frame(line)}
    walled = {n: parts[1] for n, line in kept.items() if len(parts := UPRIGHTS.split(line)) == 3}
    kept = {n: line.rstrip() for n, line in (walled if len(walled) == sea.height else kept).items()}
    drawn = {
        n: row for n, row in kept.items() if _is_ships_alone(row, kept.get(n - 1, "") + kept.get(n + 1, ""))
    }
    marks = "".join("".join(drawn.values()).split())
    others = sum(bool(line) for line in kept.values()) - len(drawn)
    if len(drawn) <= 2 * others or not 1 < len(marks) <= len(sea.cells) / 2:
        return None
    spaced = all(not line[1::2].strip() for line in dedent("\n".join(drawn.values())).splitlines())
    if spaced and max(map(len, drawn.values())) <= sea.width:
        problem = "it is not clear whether a space is water or a gap between squares"
        raise ValueError(f"Line {min(drawn)}: {problem}. Draw water as '.'.")
    start = spaced and not any(line[::2].strip() for line in drawn.values())
    cells = {n: [mark.strip() for mark in line[start :: 1 + spaced]] for n, line in drawn.items()}
    return [Row(n, cells.get(n, [line] if line else [])) for n, line in kept.items()]


def _is_ships_alone(line: str, neighbours: str = "") -> bool:
    """Unlike a word's letters, a ship's go on along its row or into the next."""
    marks = re.sub("[ \xa0]", "", line)
    drawn = set(marks) <= HULL or marks.isdecimal() or marks.isalpha()
    lone = [[m for m in run if m * 2 not in run and m not in neighbours] for run in line.split() if run[1:]]
    return bool(marks) and drawn and not WATER.intersection(marks) and not any(lone)
