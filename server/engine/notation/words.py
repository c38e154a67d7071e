"""Cutting a line of a list into fields, and those into squares, names, numbers and other words."""

import re
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from salvo.server.engine.cell import DASHES, Cell
from salvo.server.engine.rules import PRESETS, Rules

_ACROSS = "h hor horiz horizontal horizontally across горизонтально"
_UPRIGHT = "v ver vert vertical vertically вертикально"
AXES = f"{_ACROSS} {_UPRIGHT}".split()
STEPS = {
    word: step
    for step, words in {
        (0, 1): f"{_ACROSS} r hr right e east → вправо",
        (1, 0): f"{_UPRIGHT} d vd down downwards s south ↓ вниз",
        (0, -1): "l hl left w west ← влево",
        (-1, 0): "u vu up upwards n north ↑ вверх",
    }.items()
    for word in words.split()
}
COMMENT = re.compile(r"#|//")

_FILLERS = re.compile(
    "at|from|to|through|thru|от|до|start|end|direction|going|length|size|long|squares|cells|aircraft|boat"
)
_RUSSIAN_NAMES = {
    "авианосец": "carrier",
    "линкор": "battleship",
    "крейсер": "cruiser",
    "эсминец": "destroyer",
    "подлодка": "submarine",
    "подводная лодка": "submarine",
    "катер": "torpedo boat",
    "торпедный катер": "torpedo boat",
}
_PATROL_BOATS = ("patrol boat", "patrol", "pt boat")
_LETTER, _DASH, _GAP = r"[^\W\d_]", f"[{re.escape(DASHES)}]", r'[\s,;|│┃║()"]{1,20}'
_SERIAL = re.compile(r"^\s*[0-9]+[.)]\s")
_FIELDS = re.compile(r"[,;\t|│┃║()]")
_RANGE = rf"{_LETTER}[0-9]{{1,2}}{_DASH}{_LETTER}[0-9]{{1,2}}"
_NEXT_RANGE = re.compile(rf"({_RANGE}) +(?:and +)?(?={_RANGE})")
_SHORTHAND = re.compile(
    rf"\b({_LETTER})([0-9]+) ?{_DASH} ?([0-9]+)\b(?![ -]?{_LETTER}\b| {_LETTER} ?{_DASH}?[0-9])"
)
_WORD = re.compile(rf"(?:{_LETTER}|[0-9])+|[←↑→↓]")
_PART = re.compile(rf"{_LETTER}+|[0-9]+|.")
_WAY = f"[{''.join(word for word in STEPS if len(word) == 1)}]"
_BOW = re.compile(
    rf"\b(?P<column>{_LETTER})(?P<gap>{_GAP}|{_DASH})?(?P<row>[0-9]{{1,2}}){_GAP}"
    rf"(?P<rest>{_WAY}{_GAP}[0-9]{{1,2}}|[0-9]{{1,2}}{_GAP}{_WAY})\b(?!{_GAP}{_LETTER}{_GAP}[0-9]|{_GAP}[0-9])"
)


class Name(NamedTuple):
    """A ship's name, as the rule sets spell it."""

    text: str


Word = str | Cell | Name


class Dialect(NamedTuple):
    """What only the whole list can settle: whose names it uses, and whether `H 1 H 4` ends in a length."""

    names: dict[str, str]
    gives_lengths: bool


def dialect_of(text: str, rules: Rules) -> Dialect:
    lines = [COMMENT.split(line)[0] for line in text.lower().splitlines()]
    own = [name for name, _ in rules.fleet]
    names = {name: name for preset in PRESETS.values() for name, _ in preset.fleet} | _RUSSIAN_NAMES
    names |= {"sub": "submarine"} | dict.fromkeys(_PATROL_BOATS, "") | {name: name for name in own}
    # The edition that calls the destroyer a patrol boat calls the cruiser a destroyer.
    if own.count("destroyer") == 1 and not names["patrol boat"]:
        names |= dict.fromkeys(_PATROL_BOATS, "destroyer")
        used = {word.text for line in lines for word in _leading_names(line, names)}
        if used & set(_PATROL_BOATS) and "cruiser" in own and "cruiser" not in used:
            names["destroyer"] = "cruiser"
    return Dialect(names, any(not _may_be_ends(bow) for line in lines for bow in _BOW.finditer(line)))


def _leading_names(line: str, names: dict[str, str]) -> list[Name]:
    words = _words(line, {name: name for name in names})
    return [word for word in words if isinstance(word, Name)][:1]


def fields_of(entry: str, dialect: Dialect) -> list[list[Word]]:
    """The words of each field. A letter and a number make a square, and the closest pair up first."""

    def spelled(bow: re.Match[str]) -> str:
        if _may_be_ends(bow) and not dialect.gives_lengths:
            return bow[0]
        return f"{bow['column']}{bow['row']} {' long '.join(_WORD.findall(bow['rest']))}"

    entry = _BOW.sub(spelled, _SERIAL.sub("", entry.lower()))
    entry = _NEXT_RANGE.sub(r"\1;", _SHORTHAND.sub(r"\1\2-\1\3", entry))
    fields = [_paired(_words(field, dialect.names)) for field in _FIELDS.split(entry) if field.strip()]
    if not any(map(squares, fields)):  # A table may give a square's letter and number a column each.
        runs = [(loose, list(run)) for loose, run in groupby(fields, lambda f: all(map(is_loose, f)))]
        fields = [
            f for loose, run in runs for f in ([_paired([w for f in run for w in f])] if loose else run)
        ]
    return [[w for w in field if not (isinstance(w, str) and _FILLERS.fullmatch(w))] for field in fields]


def squares(words: list[Word]) -> list[Cell]:
    return [word for word in words if isinstance(word, Cell)]


def is_loose(word: Word) -> bool:
    """Whether a word could be half of a square."""
    return isinstance(word, str) and ((len(word) == 1 and word.isalpha()) or word.isdecimal())


def _may_be_ends(bow: re.Match[str]) -> bool:
    return bool(bow["gap"] and {bow["column"], bow["row"]} & set(_WORD.findall(bow["rest"])))


def _words(field: str, names: dict[str, str]) -> list[Word]:
    spellings = sorted(names, key=len, reverse=True)
    anyone = "|".join(f"({'[ _.-]?'.join(map(re.escape, name.split()))})" for name in spellings)
    words: list[Word] = []
    for found in re.finditer(rf"(?:{anyone})(?!{_LETTER})|{_WORD.pattern}", " ".join(field.split())):
        if found.lastindex:
            words.append(Name(names[spellings[found.lastindex - 1]]))
        else:
            words += _paired(_PART.findall(found[0]))
    return words


def _paired(words: list[Word]) -> list[Word]:
    paired: list[Word] = []
    for loose, group in groupby(words, is_loose):
        run = list(group)
        if loose and (len(run) % 2 == 0 or run[-1] in STEPS):
            with suppress(ValueError):
                pairs = [
                    Cell.parse(f"{one} {other}") for one, other in zip(run[::2], run[1::2], strict=False)
                ]
                run = [*pairs, *run[2 * len(pairs) :]]
        paired += run
    return paired
