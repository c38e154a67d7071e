"""The matches that a runner has seen end.

A game is announced once. If the store loses its end and it ends again, the first announcement stands.
"""

import asyncio
from collections import OrderedDict
from typing import NamedTuple

from salvo.sdk._running.pace import Timing, log
from salvo.server.engine.events import Ended
from salvo.server.engine.match import Match

REMEMBERED_MATCHES = 2_000

Games = asyncio.Queue[Match | None]
"""Games as they end, and then None."""


class EndedMatch(NamedTuple):
    match: Match
    timing: Timing
    seed: int
    announced: bool


class EndedMatches:
    def __init__(self) -> None:
        self.entries: OrderedDict[str, EndedMatch] = OrderedDict()
        self.listeners: list[Games] = []

    def enter(self, match: Match, timing: Timing, seed: int, ours: bool) -> bool:
        """Whether this is news of a game that the runner played."""
        earlier = self.entries.get(match.terms.id)
        repeat = earlier is not None and earlier.announced
        if earlier and repeat and earlier.match != match:
            log.warning("The server lost the end of match %s, and it has ended again.", match.terms.id)
        news = ours and not repeat and isinstance(match.outcome, Ended)
        self.entries[match.terms.id] = EndedMatch(match, timing, seed, news or repeat)
        if len(self.entries) > REMEMBERED_MATCHES:
            self.entries.popitem(last=False)
        if news:
            self.tell(match)
        return news

    def tell(self, match: Match | None) -> None:
        for games in self.listeners:
            games.put_nowait(match)
