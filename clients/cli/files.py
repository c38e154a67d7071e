"""Reading a file that a person saved, whatever editor or system they saved it with.

Every command reads its text files here: they come out with one kind of line end and no byte-order mark.
"""

import codecs
import re
import sys

from salvo.cli.failure import Failure
from salvo.server.engine.fleet_text import UnreadableFleet, read_fleet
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


def read_fleet_file(path: str, rules: Rules) -> Fleet:
    """The legal fleet in a file; raise IllegalFleet if it can be read but breaks the rules."""
    try:
        return read_fleet(read_text(path), rules)
    except UnreadableFleet as error:
        raise Failure(f"{path}: {error}") from None


def read_text(path: str, limit: int = MAX_BYTES) -> str:
    """The text of a file, or of standard input for `-`."""
    if path == "-":
        data = sys.stdin.buffer.read(limit + 1)
    else:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    if len(data) > limit:
        raise Failure(f"{path} is larger than the limit of {limit >> 20} MiB.")
    try:
        return decode(data)
    except ValueError:
        raise Failure(f"{path} is not a text file. Save it as plain text or CSV, best in UTF-8.") from None


def decode(data: bytes) -> str:
    """Read UTF-8, UTF-16, UTF-32 or the Russian Windows code page; raise ValueError for anything else."""
    text = data.decode(_encoding_of(data)).rstrip("\x1a")  # DOS tools end a file with Ctrl-Z.
    if _CONTROL.search(text):
        raise ValueError("The data holds control characters.")
    return re.sub(r"\r*\n|\r", "\n", text) if "\r" in text else text


def _encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKED.items():
        if data.startswith(mark):
            return encoding
    if b"\0" in data:
        # Digits, spaces and line ends have a zero high byte in UTF-16.
        return "utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        return "cp1251"
    return "utf-8"
