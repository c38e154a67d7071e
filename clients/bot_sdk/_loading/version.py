"""A label that changes when a bot's code does, and not when the code is only moved or run again."""

import hashlib
import sys
from pathlib import Path

from salvo.sdk._game.bot import Bot
from salvo.sdk._loading.loader import command_of


def version_of(spec: str, bot: type[Bot]) -> str:
    """For a bot that `load_bot(spec)` has just given."""
    if spec.startswith("exec:"):
        parts = [_digest(Path(word)) or ascii(word) for word in command_of(spec)]
    else:
        parts = [bot.__qualname__, *sorted(map(_digest, _sources(spec, bot)))]
    return "code-" + hashlib.sha256("\n".join(parts).encode()).hexdigest()[:8]


def _sources(spec: str, bot: type[Bot]) -> set[Path]:
    """The bot's file and what it has imported from beside it, or the loaded part of its package."""
    loaded = {
        name: Path(file)
        for name, module in list(sys.modules.items())
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
    }
    source = spec if spec.endswith(".py") else spec.rpartition(":")[0]
    if not source.endswith(".py"):
        package = bot.__module__ if source == "house" else source.partition(".")[0]
        return {file for name, file in loaded.items() if f"{name}.".startswith(f"{package}.")}
    own = Path(source).resolve()
    # A library can lie under the same folder, in a virtual environment, but not under its own name.
    return {own} | {
        file
        for name, file in loaded.items()
        if own.parent / name.partition(".")[0] in (file.with_suffix(""), *file.parents)
    }


def _digest(path: Path) -> str:
    """Empty for what is not a readable file."""
    try:
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        pass
    return ""
