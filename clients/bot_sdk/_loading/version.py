"""A label that changes with a bot's code, data and parameters, and not when it is only moved or run again."""

import hashlib
from pathlib import Path

from salvo.sdk._game.bot import Bot
from salvo.sdk._loading.bot_files import code_of, data_of
from salvo.sdk._loading.loader import command_of
from salvo.sdk._loading.params import Params


def version_of(spec: str, bot: type[Bot], params: Params | None = None) -> str:
    """For a bot that `load_bot(spec)` has just given."""
    code = code_of(spec, bot)
    if spec.startswith("exec:"):
        parts = [_digest(Path(word)) or ascii(word) for word in command_of(spec)]
    else:
        parts = [bot.__qualname__, *sorted(map(_digest, code))]
    parts += sorted(f"{file.name!a} {_digest(file)}" for file in data_of(code))
    parts += sorted(f"{name!a}={_digest(Path(text)) or ascii(text)}" for name, text in (params or {}).items())
    return "code-" + hashlib.sha256("\n".join(parts).encode()).hexdigest()[:8]


def _digest(path: Path) -> str:
    """Empty for what is not a readable file."""
    try:
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        pass
    return ""
