"""One fit's places, indexed once, so that reading a page or a player does not walk the table."""

from collections.abc import Sequence

from salvo.server.caller import HOUSE
from salvo.server.store.competitions.tables import RatingRow, StandingsTable

_MOST_SEARCHES = 64


class Ranking:
    """`rows` are the current versions of the players that are not banned, best first."""

    def __init__(self, table: StandingsTable, banned: frozenset[str]) -> None:
        self.table, self.banned = table, banned
        self.rows = [row for row in table.rows if row.current and row.name.lower() not in banned]
        self._ranks = {row.name: rank for rank, row in enumerate(self.rows, 1)}
        entrants = (row.name for row in self.rows if not row.name.startswith(f"{HOUSE}:"))
        self._places = {name: place for place, name in enumerate(entrants, 1)}
        self._lower_names = [row.name.lower() for row in self.rows]
        self._found: dict[str, Sequence[RatingRow]] = {}
        self._versions: dict[str, list[RatingRow]] = {}
        for row in table.rows:
            self._versions.setdefault(row.name, []).append(row)

    def rank(self, row: RatingRow) -> int:
        """From 1, or 0 for a row that is not in the standings."""
        return self._ranks.get(row.name, 0) if row.current else 0

    def place(self, row: RatingRow) -> int:
        """The same among entrants alone: a house bot is a mark on the scale, and has none."""
        return self._places.get(row.name, 0) if row.current else 0

    def order(self, player: str) -> int:
        """A rank to sort by. Players that have none share the one after the last."""
        return self._ranks.get(player, len(self.rows) + 1)

    def versions(self, player: str) -> list[RatingRow]:
        """The current one first, and then the best."""
        return sorted(self._versions.get(player, ()), key=lambda row: not row.current)

    def search(self, text: str) -> Sequence[RatingRow]:
        """The rows whose names hold the text, in any case."""
        if not text:
            return self.rows
        text = text.lower()
        if text not in self._found:
            if len(self._found) >= _MOST_SEARCHES:
                self._found.clear()
            names = zip(self.rows, self._lower_names, strict=True)
            self._found[text] = [row for row, name in names if text in name]
        return self._found[text]
