"""Showing a bot's failure so that its author can reproduce it.

The position is saved as that seat saw it, for the user's eyes alone, since it
holds the bot's fleet and seed. Only the newest positions are kept.
"""

import hashlib
import json
import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from salvo.cli.drawing.boards import draw_seas
from salvo.cli.text import plain
from salvo.sdk import BotError
from salvo.sdk._game.view import match_of
from salvo.sdk._loading.params import Params
from salvo.server.engine.records.record import position_record

MAX_POSITIONS = 200


def report(error: BotError, spec: str, params: Params | None = None) -> None:
    """Print the bot's traceback, the board and the command that reproduces them, on standard error."""
    match, seat = match_of(error.view), error.view.seat
    try:
        command = ["salvo", "replay", str(_save(error)), "--bot", spec, "--seat", str(seat)]
        command += [f"--param={name}={value}" for name, value in (params or {}).items()]
        advice = f"Reproduce it with:\n  {shlex.join([*command, '--at', str(len(match.shots))])}"
    except OSError as problem:
        advice = f"The position could not be saved: {problem}"
    print(plain(f"{error}\n\n{draw_seas(match, seat).plain}\n\n{advice}"), file=sys.stderr)


def _save(error: BotError) -> Path:
    seeds = [error.seed if seat == error.view.seat else None for seat in (0, 1)]
    data = json.dumps(position_record(match_of(error.view)) | {"seeds": seeds}).encode() + b"\n"
    folder = user_state_path("salvo") / "positions"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Named by its content, since a match's id is the server's text and offline ids repeat.
    path = folder / f"{hashlib.sha256(data).hexdigest()[:12]}.json"
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(data)
    with suppress(FileNotFoundError):  # Another run may be tidying too.
        others = sorted(set(folder.glob("*.json")) - {path}, key=os.path.getmtime, reverse=True)
        for old in others[MAX_POSITIONS - 1 :]:
            old.unlink()
    return path
