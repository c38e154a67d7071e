"""The records in a file: JSON objects or lists of them, one after another.

They are parsed one at a time and each within a limit, so a large file costs little more memory than its text.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn

from salvo.cli.failure import Failure
from salvo.cli.inputs.files import read_text
from salvo.server.engine.records.reader import UnreadableRecord, read_record
from salvo.server.engine.records.record import Record

MAX_FILE_BYTES = 512 << 20
MAX_RECORD_CHARACTERS = 1 << 20
MAX_DEPTH = 32

_USUAL_CHARACTERS = 1 << 15
# Joining files leaves their byte-order marks between records, and pasting leaves fences and comments.
_BLANK = re.compile(r"(?:[\s\ufeff]+|```[a-z]*|(?:#|//).*)*+")
_SHIPS = re.compile(r'\[\s*(?:"|\{\s*"(?:ship|at)")')


def objects_in(path: str, what: str = "match record") -> Iterator[Any]:
    """The JSON of each game, or of each `what`; at least one. A list of ships is one value."""
    text = read_text(path, MAX_FILE_BYTES)
    at, found = _skip(text, 0), False
    while at < len(text):
        listed = text[at] == "[" and not _SHIPS.match(text, at)
        at = _skip(text, at + listed)
        while not (listed and text.startswith("]", at)):
            if at == len(text):
                raise _unreadable(path, text, at, "the list of records is cut short")
            data, end = _value_at(text, at, path)
            yield data
            at, found = _skip(text, end), True
            if text.startswith(",", at):
                at = _skip(text, at + 1)
            if not listed:
                break
        at = _skip(text, at + listed)
    if not found:
        raise Failure(f"{path} holds no {what}.")


def record_in(data: object, path: str, game: int) -> Record:
    try:
        return read_record(data)
    except UnreadableRecord as error:
        raise Failure(f"{path}, game {game}: {error}") from None


def _skip(text: str, at: int) -> int:
    blank = _BLANK.match(text, at)
    return min(len(text), blank.end() if blank else at)


def _value_at(text: str, start: int, path: str) -> tuple[Any, int]:
    decoder = json.JSONDecoder(object_pairs_hook=_object, parse_constant=_no_constant)
    too_deep = f"the JSON is nested deeper than the limit of {MAX_DEPTH}"
    try:
        try:
            data, length = decoder.raw_decode(text[start : start + _USUAL_CHARACTERS])
        except json.JSONDecodeError:
            data, length = decoder.raw_decode(text[start : start + MAX_RECORD_CHARACTERS])
    except json.JSONDecodeError as error:
        cut = error.pos > MAX_RECORD_CHARACTERS - 16 or error.msg.startswith("Unterminated")
        if cut and len(text) - start > MAX_RECORD_CHARACTERS:
            problem = f"a record is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters"
            raise _unreadable(path, text, start, problem) from None
        problem = f"this is not JSON, or it is cut short ({error.msg.removesuffix(' at')})"
        raise _unreadable(path, text, start + error.pos, problem) from None
    except RecursionError:
        raise _unreadable(path, text, start, too_deep) from None
    except ValueError as error:
        raise _unreadable(path, text, start, str(error).partition(";")[0]) from None
    if _too_deep(data):
        raise _unreadable(path, text, start, too_deep)
    return data, start + length


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):  # Two programs could each believe a different one.
        raise ValueError("an object has the same key twice")
    return fields


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _too_deep(data: Any) -> bool:
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        nested = [
            each.values() if type(each) is dict else each for each in level if type(each) in (dict, list)
        ]
        if not nested:
            return False
        level = [value for values in nested for value in values]
    return True


def _unreadable(path: str, text: str, at: int, problem: str) -> Failure:
    line = text.count("\n", 0, at) + 1
    return Failure(f"{path}, line {line}: {problem}.")
