"""Reading a typed picture of a sea, whose marks run together or stand a space apart.

Titles, comments, labels, frames and notes are dropped. A row with too few or
too many marks is an error, since guessing would move ships.
"""

import re
from itertools import takewhile

from salvo.server.engine.cell import DASHES, Cell
from salvo.server.engine.notation.marks import (
    ALPHABETS,
    HULL,
    UPRIGHTS,
    WATER,
    Row,
    check_height,
    check_upright,
    first_column,
    folded,
    is_frame,
    marks_of,
)
from salvo.server.engine.notation.sheet import read_sheet
from salvo.server.engine.sea import Sea

_NUMBER = re.compile(r"\s*([0-9]{1,2})(?![0-9])[:)]?")
_LABEL = re.compile(r"[0-9]{1,2}[.:)]?")
_DASH = f"[{re.escape(DASHES)}]?"
_SQUARES = re.compile(rf"(?:(?:[^\W\d_]{_DASH}[0-9]{{1,2}}|[0-9]{{1,2}}{_DASH}[^\W\d_]){_DASH}){{1,2}}")
_WORD = re.compile(r"(\s*)(\S+)")


def marks_in_a_row(text: str) -> int:
    """How many marks `text` seems to start with. A line of one repeated stroke has none."""
    if _is_stroke(text):
        return 0
    return sum(1 if _LABEL.fullmatch(word) else len(word) for word in takewhile(_is_drawn, text.split()))


def _is_stroke(text: str) -> bool:
    return len(set(text.strip())) == 1 and text.strip()[0] in "-_=*#"


def _is_drawn(word: str) -> bool:
    """Marks repeat, or are mostly not letters; a word of a title is neither."""
    if _SQUARES.fullmatch(word):
        return False
    if re.search(r"^\.|\.\.\w", word) or (word.isupper() and "." in word[:-1]):
        return True
    letters = sum(map(str.isalpha, word))
    return len(word) == 1 or letters <= len(word) / 2 or len(set(word)) <= 0.7 * len(word)


def read_picture(lines: list[str], sea: Sea) -> dict[Cell, str]:
    """The mark on each square that has one; raise ValueError naming the line at fault."""
    text = {n: UPRIGHTS.sub(" ", line).rstrip() for n, line in enumerate(lines, 1) if not is_frame(line)}
    check_upright([Row(number, line.split()) for number, line in text.items()])
    headings = [number for number, line in text.items() if is_heading(number, line, sea)]
    drawn = [n for n, line in text.items() if n not in headings and _is_row(line, sea)]
    drawn = _with_wordlike_rows(drawn, {n: line for n, line in text.items() if n not in headings}, sea)
    if headings and sum(number < headings[0] for number in drawn) < sea.height / 2:
        below = {number: line for number, line in text.items() if number > headings[0]}
        if sum(marks_in_a_row(line) >= sea.width for line in below.values()) < sea.height / 4:
            return read_sheet(_under_letters(headings[0], text[headings[0]], below, sea), sea)
        drawn = [number for number in drawn if number > headings[0]]
    rows = _unnumbered(_without_rulers({number: text[number] for number in drawn}, sea), sea)
    for number, line in text.items():
        stray = rows and min(rows) < number < max(rows) and number not in drawn + headings
        if stray and len(rows) < sea.height and line and not line.lstrip().startswith(("#", "//")):
            raise ValueError(f"Line {number}: {line.strip()[:40]!r} is not a row of {sea.width} marks.")
    marks = [Row(number, _read_row(number, line, sea.width)) for number, line in rows.items()]
    check_height(list(rows), sea)
    return marks_of(marks)


def is_heading(number: int, line: str, sea: Sea) -> bool:
    """Whether a line labels the columns."""
    joined = folded("".join(line.split()))
    if any(folded(letters[: sea.width]) in joined for letters in ALPHABETS):
        return True
    return first_column(Row(number, line.split()), sea) is not None


def _is_row(line: str, sea: Sea) -> bool:
    return marks_in_a_row(line) > sea.width / 2 or (len(set(line.strip())) == 1 and len(line.strip()) > 1)


def _with_wordlike_rows(drawn: list[int], text: dict[int, str], sea: Sea) -> list[int]:
    """Lettered ships side by side can pass for a word. One of the other rows' marks may make up the rows."""
    marks = set("".join(text[number] for number in drawn))
    words = {n: line.strip() for n, line in text.items() if len(line.split()) == 1 and n not in drawn}
    rows = [n for n, word in words.items() if len(word) == sea.width <= 2 * sum(it in marks for it in word)]
    return sorted(drawn + rows) if len(drawn + rows) == sea.height else drawn


def _without_rulers(rows: dict[int, str], sea: Sea) -> dict[int, str]:
    """A row-long line of one stroke is a row if others have no other water, or if it makes up the rows."""
    rulers = {number: line.strip() for number, line in rows.items() if _is_stroke(line)}
    water = WATER & set("".join(line for number, line in rows.items() if number not in rulers)) or WATER
    kept = [n for n, line in rulers.items() if line[0] in water and abs(len(line) - sea.width) <= 1]
    ships = [n for n, line in rulers.items() if line[0] in HULL and len(line) == sea.width]
    if len(rows) - len(rulers) + len(kept) + len(ships) == sea.height:
        kept += ships
    return {number: line for number, line in rows.items() if number not in rulers or number in kept}


def _unnumbered(rows: dict[int, str], sea: Sea) -> dict[int, str]:
    starts = {number: found for number, line in rows.items() if (found := _NUMBER.match(line))}
    # Digits can be marks too, so they are row numbers only if most of the numbers are there.
    if len({int(start[1]) for start in starts.values()} - {0}) <= sea.height / 2:
        return rows
    rows = {number: line for number, line in rows.items() if number >= min(starts)}
    for expected, number in enumerate(list(rows)[: sea.height], 1):
        if number not in starts or int(starts[number][1]) != expected:
            raise ValueError(f"Line {number}: this row should have the number {expected}.")
    rest = {number: line[starts[number].end() if number in starts else 0 :] for number, line in rows.items()}
    dotted = all(re.match(r"\.\s", line) for line in rest.values())
    return {number: line[dotted:] for number, line in rest.items()}


def _read_row(number: int, line: str, width: int) -> list[str]:
    """Marks stand one by one or run together; where the spacing changes, a note has begun."""
    words: list[tuple[str, str]] = _WORD.findall(line.strip())
    marks, widest = "", 1
    for index, (gap, word) in enumerate(words):
        last, room = index == len(words) - 1, width - len(marks)
        apart = len(gap) > widest and (room < 1 or (room == 1 and not last))
        opens_a_note = not last and len(words[index + 1][1]) > 1 and word in "#*" + DASHES
        if apart or len(word) != len(words[0][1]) or (opens_a_note and word in DASHES and word not in marks):
            break
        if room < 1 and (opens_a_note or not set(word) <= WATER | HULL | set(marks)):
            break
        marks, widest = marks + word, max(widest, len(gap))
    if len(marks) != width:
        raise ValueError(f"Line {number}: a row has {width} marks, and this one has {len(marks)}.")
    return list(marks)


def _under_letters(number: int, heading: str, below: dict[int, str], sea: Sea) -> list[Row]:
    """Where water is left blank, a mark's column is that of the letter straight above it."""
    places = [found.start() for found in re.finditer(r"\w", heading)][: sea.width]
    rows = [Row(number, ["", *(heading[place] for place in places)])]
    for number, line in below.items():
        if any(len(word) > 2 and not _is_drawn(word) for word in line[: places[-1] + 1].split()):
            rows.append(Row(number, [line.strip()]))
            continue
        for place, mark in enumerate(line[: places[-1] + 2]):
            if place >= places[0] and place not in places and not mark.isspace():
                raise ValueError(f"Line {number}: {mark!r} is not straight under a column letter.")
        cells = [line[: places[0]], *(line[place : place + 1] for place in places)]
        rows.append(Row(number, [cell.strip() for cell in cells] if line else []))
    return rows
