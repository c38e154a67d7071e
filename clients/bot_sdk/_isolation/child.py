"""The process that holds one bot. `conversation.py` describes what it reads and writes.

It opens no socket, writes no file and starts no process, so it also runs in a sandbox that allows none.
It ends when its input does.
"""

import json
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from salvo.sdk._game.conduct import misspelt_methods
from salvo.sdk._isolation.conversation import LENGTH_BYTES, shortened
from salvo.sdk._isolation.games import OpenGames
from salvo.sdk._loading.loader import UnloadableBot, load_bot


def main() -> None:
    source, answers = _take_pipes()
    requests = _requests(source)

    def send(answer: dict[str, Any]) -> None:
        with suppress(OSError, ValueError):  # The bot may have closed it.
            sys.stderr.flush()
        answers.write(json.dumps(answer).encode() + b"\n")
        answers.flush()

    with suppress(BrokenPipeError, StopIteration):
        spec, params = next(requests)
        sys.argv = [spec]
        try:
            kind = load_bot(spec, params=params)
        except UnloadableBot as error:
            send({"fault": "crash", "message": shortened(str(error))})
            return
        games = OpenGames(kind, spec)
        send({"warnings": misspelt_methods(kind)})
        for request in requests:
            send(games.answer(*request))


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move the parent's pipes aside: the bot finds its input empty, and even C code prints to the log."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    empty, other_end = os.pipe()
    os.dup2(empty, 0)
    os.close(empty)
    os.close(other_end)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return pipes


def _requests(source: IO[bytes]) -> Iterator[tuple[Any, ...]]:
    while length := source.read(LENGTH_BYTES):
        yield pickle.loads(source.read(int.from_bytes(length)))


if __name__ == "__main__":
    main()
