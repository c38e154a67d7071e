"""Writing JSON out as the lines of a list or a picture, so that it has no rules of its own for ships."""

import json
import re
from typing import Any

from salvo.server.engine.sea import Sea

_WRAPPERS = ("fleet", "ships", "board", "grid", "field", "sea")
_ASIDES = frozenset(("id", "hits", "sunk", "note", "notes", "comment", "color", "colour", "symbol"))
_LABELS = {"length": "length", "size": "length", "direction": "direction", "orientation": "direction"}
_SQUARE = re.compile(r"[^\W\d_][ -]?[0-9]|[0-9][^\W\d_]")
_OTHER_AXIS = {"horizontal": "vertical", "vertical": "horizontal"}


def json_lines(text: str, sea: Sea) -> tuple[list[str], bool]:
    """A line for each ship or row, and whether they are rows; raise ValueError if the JSON has neither."""
    try:
        value = json.loads(re.sub(r"[^\S\n]", " ", text), object_pairs_hook=_object, parse_int=str)
        while isinstance(value, dict) and (
            key := next((k for k in _WRAPPERS if _has_parts(value.get(k))), "")
        ):
            value = value[key]
        if not _has_parts(value):
            raise ValueError('A fleet in JSON is a list of ships like "A1-A5", alone or under "fleet".')
        if isinstance(value, dict):
            several = {k: v for k, v in value.items() if isinstance(v, list) and all(map(_has_parts, v))}
            value = [[key, ship] for key in value for ship in several.get(key) or [value[key]]]
        elif 2 * sum(_is_row(row, sea) for row in value) > max(len(value), sea.height / 2):
            return [_line(row) for row in value], True
        return [_line(ship) for ship in value], False
    except json.JSONDecodeError as error:
        raise ValueError(f"Line {error.lineno}: this is not one JSON value ({error.msg}).") from None
    except RecursionError:
        raise ValueError("The JSON is nested too deeply to be a fleet.") from None


def _has_parts(value: Any) -> bool:
    return isinstance(value, list | dict)


def _is_row(value: Any, sea: Sea) -> bool:
    if not isinstance(value, str | list) or len(value) < sea.width - 1:
        return False
    return not _SQUARE.search(value if isinstance(value, str) else _line(value))


def _line(value: Any, key: str = "") -> str:
    if isinstance(value, dict):
        return ",".join(_line(part, name) for name, part in value.items() if name not in _ASIDES)
    if isinstance(value, list):
        return ",".join(_line(part) if part not in (None, "", " ") else "0" for part in value)
    if isinstance(value, bool) and key:
        key = key.removeprefix("is").strip("_")
        return key if value else _OTHER_AXIS.get(key, "")
    text = re.sub(r"\s", " ", "" if value is None else str(value))
    return f"{_LABELS[key]} {text}" if key in _LABELS else text.replace("#", " ") if key else text


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key.strip().lower(), value) is not value:
            raise ValueError(f"The JSON has the key {key[:20]!r} twice in one object.")
    return fields
