"""A grade as a row. The command line's JSON and CSV and the site's CSV have the same columns."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from salvo.v1.classes_pb2 import Grade

_COMMON_KEYS = ("account", "name", "email", "id", "player", "version", "place", "games", "wins")
_RATING_KEYS = ("rating", "low", "high")


def grade_keys(*, tournament: bool) -> tuple[str, ...]:
    return (*_COMMON_KEYS, *(("points",) if tournament else _RATING_KEYS))


def grade_row(grade: "Grade") -> dict[str, Any]:
    row = {key: getattr(grade, key) for key in _COMMON_KEYS}
    row |= {key: row[key] or None for key in ("player", "version", "place")}
    if grade.HasField("points"):
        return row | {"points": grade.points}
    rated = grade.HasField("rating")
    return row | {key: round(getattr(grade, key), 1) if rated else None for key in _RATING_KEYS}
