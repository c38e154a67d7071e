"""A process that plays the series that it is sent. Bots are imported here alone, never in the parent."""

import os
import signal
import sys
from collections.abc import MutableSequence
from contextlib import closing, suppress
from functools import cache
from multiprocessing.connection import Connection
from time import monotonic

from salvo.sdk._arena.call_timer import DUE, GAME, LOADING, CallTimer
from salvo.sdk._arena.game import play_series
from salvo.sdk._loading.loader import UnloadableBot, load_bot

LOAD_SECONDS = 120


def work(parent: Connection, note: MutableSequence[float]) -> None:
    """Answer each series with its games and then None, or with an UnloadableBot."""
    os.environ.pop("PYTHONSAFEPATH", None)  # A bot that is a Python program imports the files beside it.
    os.dup2(2, 1)  # What a bot prints, even from C, stays out of the command's output.
    sys.stdout = sys.stderr
    # Ctrl-C reaches the whole group, and the parent answers it by ending its workers.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    load = cache(load_bot)
    with suppress(KeyboardInterrupt, EOFError, ConnectionError), closing(CallTimer(note)) as timer:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
        while True:
            series, lost = parent.recv()
            note[GAME], note[DUE] = LOADING, monotonic() + LOAD_SECONDS
            try:
                # As on a server, an exec bot has all the time that the clock shows.
                kinds = [load(spec, online=True) for spec in series.bots]
            except UnloadableBot as error:
                parent.send(error)
                continue
            note[DUE] = 0
            for game in play_series(series, kinds, timer, lost):
                parent.send(game)
            parent.send(None)
