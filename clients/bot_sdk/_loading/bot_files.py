"""The files that make up a bot: its code, and the data beside it that the code names.

A bot may import a module or read its weights late in a game, so the text of its code is searched for names.
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from salvo.sdk._game.bot import Bot
from salvo.sdk._loading.loader import command_of

MAX_CODE_BYTES = 1 << 20
MAX_ENTRIES = 10_000

# Code often builds the name of such a file, as in f"{rules}.npy", so its ending is enough.
_WEIGHTS = (".npy", ".npz", ".pt", ".pth", ".pkl", ".onnx", ".safetensors", ".joblib", ".h5", ".bin")
_IMPORT = re.compile(rb"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+([\w., ]+)", re.MULTILINE)


def code_of(spec: str, bot: type[Bot]) -> set[Path]:
    """A command's files, a file with what it imports from beside it, or the loaded part of a package."""
    if spec.startswith("exec:"):
        return {Path(word) for word in command_of(spec) if os.path.isfile(word)}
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
    code = {own} | {
        file
        for name, file in loaded.items()
        if own.parent / name.partition(".")[0] in (file.with_suffix(""), *file.parents)
    }
    unread = list(code)
    while unread:
        late = set(_imported(unread.pop(), own.parent)) - code
        code |= late
        unread += late
    return code


def data_of(code: Iterable[Path]) -> set[Path]:
    """The files beside `code` whose names end a string in it, and those in the folders that it names."""
    found = set()
    for file in code:
        text = text_of(file)
        for entry in _entries(file.parent):
            name = re.escape(os.fsencode(entry.suffix if entry.suffix in _WEIGHTS else entry.name))
            start = b"" if entry.suffix in _WEIGHTS else rb"""["'`/]"""
            if re.search(start + name + rb"""["'`/]""", text):
                found |= set(islice(_files_in(entry), MAX_ENTRIES))
    return {file for file in found if file.suffix not in (".py", ".pyc", ".log")} - set(code)


def text_of(file: Path) -> bytes:
    with suppress(OSError), file.open("rb") as opened:
        return opened.read(MAX_CODE_BYTES)
    return b""


def _imported(file: Path, folder: Path) -> Iterator[Path]:
    for found in _IMPORT.finditer(text_of(file)):
        package, names = (found[1] or b"").decode(), re.findall(r"(?:^|,) *([\w.]+)", found[2].decode())
        for name in names:
            path = file.parent if package.startswith(".") else folder
            for part in filter(None, f"{package}.{name}".split(".")):
                path /= part
                yield from filter(os.path.isfile, (path.with_suffix(".py"), path / "__init__.py"))


def _entries(folder: Path) -> list[Path]:
    with suppress(OSError):
        return [entry for entry in islice(folder.iterdir(), MAX_ENTRIES) if not entry.name.startswith(".")]
    return []


def _files_in(entry: Path) -> Iterator[Path]:
    if os.path.isfile(entry):
        yield entry
    for folder, _, names in os.walk(entry):
        yield from (Path(folder, name) for name in names if not name.startswith("."))
