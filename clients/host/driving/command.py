"""From a bundle's `exec:` entry point to a command: an executable of its own, or a listed interpreter."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path, PurePath

from salvo.sdk._loading.loader import UnloadableBot


def exec_command(run: str, folder: Path, interpreters: Sequence[str]) -> list[str]:
    """Raises UnloadableBot."""
    try:
        program, *arguments = shlex.split(run.removeprefix("exec:"))
    except ValueError:
        raise UnloadableBot(
            f'Cannot read {run[:200]!r}. Write a command, as in "exec:node bot.js".'
        ) from None
    file = Path(os.path.normpath(folder / program))
    if not (file.is_relative_to(folder) and os.path.isfile(file)):
        return [_interpreter(program, interpreters), *arguments]
    with file.open("rb") as opened:
        line = opened.readline(256)
    if line.startswith(b"\x7fELF"):
        file.chmod(file.stat().st_mode | 0o100)  # A zip made on Windows keeps no modes.
        return [str(file), *arguments]
    words = line[2:].decode(errors="replace").split() if line.startswith(b"#!") else []
    if words and PurePath(words[0]).name == "env":
        words = [word for word in words[1:] if word != "-S"]
    if not words:
        raise UnloadableBot(
            f"Cannot start {program[:200]!r}: it is neither a Linux executable nor a script with a #! line."
        )
    return [_interpreter(words[0], interpreters), *words[1:], str(file), *arguments]


def _interpreter(asked: str, listed: Sequence[str]) -> str:
    """Only the name counts, since the author's machine may keep the program elsewhere."""
    paths = {"python": sys.executable, "python3": sys.executable}
    paths |= {PurePath(it).name: os.path.abspath(path) for it in listed if (path := shutil.which(it))}
    if (found := paths.get(PurePath(asked).name)) is None:
        raise UnloadableBot(
            f"Cannot start {asked[:200]!r}: it is neither a file of the bundle nor an interpreter "
            f"of this host, which has {', '.join(sorted(paths))}."
        )
    return found
