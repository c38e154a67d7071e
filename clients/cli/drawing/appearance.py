"""How seas and squares are shown: what the person asked for, as far as the terminal can do it."""

import os
import re
import sys
from typing import NamedTuple

from salvo.server.engine.cell import LATIN_COLUMNS, RUSSIAN_COLUMNS, Cell

COMPACT = (2, 1)
ROOMY = (3, 1)

_ASCII_TERMINALS = re.compile(r"dumb|vt\d+.*")
_SQUARE = re.compile(r"\b[A-Z](?=[1-9][0-9]?\b)")


class Appearance(NamedTuple):
    """`tile` is a square's width and height in characters. A compact sea can be read back as a fleet file."""

    ascii: bool = False
    cyrillic: bool = False
    tile: tuple[int, int] = COMPACT

    @staticmethod
    def chosen(ascii: bool = False, cyrillic: bool = False, tile: tuple[int, int] = COMPACT) -> "Appearance":
        """The appearance for standard output, given --ascii and --cyrillic."""
        old_terminal = sys.stdout.isatty() and bool(_ASCII_TERMINALS.fullmatch(os.environ.get("TERM", "")))
        return Appearance(ascii or old_terminal or not _printable("■·─"), cyrillic and _printable("Ж"), tile)

    @property
    def columns(self) -> str:
        return RUSSIAN_COLUMNS if self.cyrillic else LATIN_COLUMNS

    def lettered(self, words: str | Cell) -> str:
        """A square, or a sentence about squares, with the column letters that the seas have."""
        return _SQUARE.sub(lambda found: self.columns[LATIN_COLUMNS.index(found[0])], str(words))


def has_screen() -> bool:
    """Textual reads standard input and draws on standard error."""
    return all(map(os.isatty, (0, 1, 2))) and os.environ.get("TERM") != "dumb"


def _printable(text: str) -> bool:
    try:
        text.encode(sys.stdout.encoding or "ascii")
    except UnicodeEncodeError:
        return False
    return True


PLAIN_APPEARANCE = Appearance()
