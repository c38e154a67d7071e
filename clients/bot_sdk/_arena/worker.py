"""A process that referees the series that it is sent. Its bots last from one series to the next."""

import os
import signal
from contextlib import suppress
from multiprocessing.connection import Connection

from salvo.sdk._arena.contestants import Contestant, contestant
from salvo.sdk._arena.game import play_series
from salvo.sdk._arena.series import ArenaSeries
from salvo.sdk._loading.loader import UnloadableBot

_MOST_KEPT = 6  # A round robin of many bots does not keep a process for each.


def work(parent: Connection) -> None:
    """Answer each series with its games and then None, or with an UnloadableBot."""
    os.environ.pop("PYTHONSAFEPATH", None)  # A bot that is a Python program imports the files beside it.
    # Ctrl-C reaches the whole group, and the parent answers it by ending its workers.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    kept: dict[str, Contestant] = {}
    with suppress(KeyboardInterrupt, EOFError, ConnectionError):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
        while True:
            series = parent.recv()
            try:
                for game in play_series(series, _seated(series, kept)):
                    parent.send(game)
                parent.send(None)
            except UnloadableBot as error:
                parent.send(error)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for bot in kept.values():
        bot.close()


def _seated(series: ArenaSeries, kept: dict[str, Contestant]) -> list[Contestant]:
    """Players' names differ even when a bot plays itself, so no process serves both seats."""
    names = series.names
    for seat, name in enumerate(names):
        kept[name] = (
            kept.pop(name) if name in kept else contestant(series.bots[seat], series.all_params[seat])
        )
    for name in list(kept)[:-_MOST_KEPT]:
        kept.pop(name).close()
    return [kept[name] for name in names]
