"""Spacing a busy replica's commits, so that more matches share the fixed cost of each.

A replica is busy only while many different matches commit. A few matches never wait, however fast they play.
"""

from collections.abc import Iterable

SPACING_SECONDS = 0.005
BUSY_MATCHES = 50
WINDOW_SECONDS = 0.1
_SHORTEST_PAUSE_SECONDS = 0.001  # The event loop's timers are no finer.


class Pacing:
    def __init__(self) -> None:
        self._began = 0.0
        self._busy_until = 0.0
        self._window_ends = 0.0
        self._seen: set[str] = set()

    def note(self, match_ids: Iterable[str], now: float) -> None:
        """A commit of these matches begins."""
        self._began = now
        if now > self._window_ends:
            self._window_ends = now + WINDOW_SECONDS
            self._seen.clear()
        if len(self._seen) < BUSY_MATCHES:
            self._seen.update(match_ids)
            if len(self._seen) >= BUSY_MATCHES:
                self._busy_until = self._window_ends + WINDOW_SECONDS

    def pause(self, now: float) -> float:
        """How many seconds the next commit should wait."""
        left = self._began + SPACING_SECONDS - now
        return left if now < self._busy_until and left >= _SHORTEST_PAUSE_SECONDS else 0.0
