"""A standing as a row. The command line's JSON and CSV and the site's CSV have the same columns."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from salvo.v1.ladder_pb2 import Standing

STANDING_KEYS = ("rank", "name", "rating", "low", "high", "games", "wins", "version", "place")


def standing_row(standing: "Standing") -> dict[str, Any]:
    row = {key: getattr(standing, key) for key in STANDING_KEYS}
    row["place"] = standing.place or None
    return row | {key: round(row[key], 1) for key in ("rating", "low", "high")}
