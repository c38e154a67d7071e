"""Reading a file that a person saved, whatever editor or system they saved it with.

Every command reads its text files here: they come out with one kind of line end and no byte-order mark.
"""

import codecs
import os
import re
import sys

from salvo.cli.failure import Failure
from salvo.server.engine.notation.fleet_text import UnreadableFleet, read_fleet
from salvo.server.engine.notation.rules_text import UnplayableRules, UnreadableRules, read_rules
from salvo.server.engine.rules import Rules
from salvo.server.engine.ship import Fleet

MAX_BYTES = 1 << 20

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKED = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")
_DOCUMENTS = ("{\\rtf", "%PDF-")

# What each code page makes of the other's text. No byte is a column letter in both, so a wrong
# choice cannot move a ship.
_RUSSIAN = "\u0410-\u044f\u0451"
_ODD_IN_WINDOWS = re.compile(
    rf"[^\0-\x7f{_RUSSIAN}\xa0«»·•¦№°\u2013\u2014\u2018\u2019“”…]|(?<![{_RUSSIAN}])[ъюя](?![\u0430-\u0449])"
)
_ODD_IN_DOS = re.compile(rf"[^\0-\x7f{_RUSSIAN}\xa0\u2500-\u25a0·∙№]|(?![│║])[\u2500-\u257f]\w")
_SAMPLE_BYTES = 1 << 16


def read_fleet_file(path: str, rules: Rules) -> Fleet:
    """The legal fleet in a file; raise IllegalFleet if it can be read but breaks the rules."""
    try:
        return read_fleet(read_text(path), rules)
    except UnreadableFleet as error:
        raise Failure(f"{path}: {error}") from None


def read_rules_file(path: str) -> Rules:
    """The rule set in a TOML file, if it can be played."""
    try:
        return read_rules(read_text(path))
    except (UnreadableRules, UnplayableRules) as error:
        raise Failure(f"{path}: {error}") from None


def read_text(path: str, limit: int = MAX_BYTES) -> str:
    """The text of a file, or of standard input for `-`."""
    too_large = Failure(f"{path} is larger than the limit of {limit >> 20} MiB.")
    if path == "-":
        data = sys.stdin.buffer.read(limit + 1)
    elif os.path.getsize(path) > limit:
        raise too_large
    else:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    if len(data) > limit:
        raise too_large
    try:
        return decode(data)
    except ValueError:
        raise Failure(f"{path} is not a text file. Save it as plain text or CSV, best in UTF-8.") from None


def decode(data: bytes) -> str:
    """Read UTF-8, UTF-16, UTF-32 or a Russian code page; raise ValueError for anything else."""
    text = data.decode(_encoding_of(data)).rstrip("\x1a")  # DOS tools end a file with Ctrl-Z.
    # Only records run longer than this, and JSON allows no control characters anyway.
    if _CONTROL.search(text, 0, MAX_BYTES) or text.startswith(_DOCUMENTS):
        raise ValueError("The data is not plain text.")
    # A program that writes CRLF through Windows' text mode doubles the CR.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKED.items():
        if data.startswith(mark):
            return encoding
    if data.count(0, 0, _SAMPLE_BYTES) > min(len(data), _SAMPLE_BYTES) / 16:
        # Only the right byte order gives digits, spaces and line ends.
        readings = {
            order: data[:_SAMPLE_BYTES].decode(order, "ignore") for order in ("utf-16-le", "utf-16-be")
        }
        return max(readings, key=lambda order: sum(map(readings[order].count, "0123456789 \n")))
    try:
        data.decode("utf-8")
    except UnicodeDecodeError as error:
        sample = data[error.start : error.start + _SAMPLE_BYTES]
        windows = _ODD_IN_WINDOWS.findall(sample.decode("cp1251", errors="replace"))
        return "cp866" if len(windows) > len(_ODD_IN_DOS.findall(sample.decode("cp866"))) else "cp1251"
    return "utf-8"
