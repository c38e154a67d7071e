"""Offline games that Ctrl-C ends early, so that the command can still report those played.

The signal acts at once while the next game is awaited, and otherwise when the
game in hand has been counted. So the tallies and the records always agree.
"""

import signal
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Self

from salvo.cli.failure import ExitStatus, Failure

if TYPE_CHECKING:
    from salvo.sdk._arena.series import ArenaGame


class StoppableGames:
    def __init__(
        self, games: Iterator["ArenaGame"], watched: Callable[[Iterator["ArenaGame"]], Iterator["ArenaGame"]]
    ) -> None:
        """`watched` passes each game on, and is part of counting it."""
        self._games, self._watched = games, watched
        self.stopped = False
        self._count = 0
        self._waiting = False

    def __enter__(self) -> Self:
        self._handler = signal.signal(signal.SIGINT, self._hear)
        return self

    def __exit__(self, error: object, *_: object) -> None:
        signal.signal(signal.SIGINT, self._handler)
        if self.stopped and not error:
            if not self._count:
                raise Failure("Stopped before any game had ended.", ExitStatus.INTERRUPTED)
            print(f"Stopped after {self._count:,} games.", file=sys.stderr)

    def __iter__(self) -> Iterator["ArenaGame"]:
        return self._watched(self._until_stopped())

    def _until_stopped(self) -> Iterator["ArenaGame"]:
        while True:
            try:
                self._waiting = True
                game = None if self.stopped else next(self._games, None)
                self._waiting = False
            except KeyboardInterrupt:
                self.stopped, game = True, None
            if game is None:
                return
            self._count += 1
            yield game

    def _hear(self, *_: object) -> None:
        self.stopped = True
        if self._waiting:
            self._waiting = False
            raise KeyboardInterrupt
