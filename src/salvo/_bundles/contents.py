"""Which files belong in a bundle, and under what names.

The same files come out whatever tool or system gathered them. No name that comes out can lead outside
the bundle's folder, and every size is checked before anything is read.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from salvo._bundles.limits import (
    MAX_DEPTH,
    MAX_ENTRIES,
    MAX_FILES,
    MAX_PATH_BYTES,
    BundleError,
    BundleLimits,
    size_text,
)

VENV_MARK = "pyvenv.cfg"
_DRIVE = re.compile("[A-Za-z]:")
_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "icon\r"}


class Entry(NamedTuple):
    """Something other than a folder, in a folder or a zip."""

    name: str
    size: int
    is_plain_file: bool
    read: Callable[[], bytes]


def is_clutter(name: str) -> bool:
    """Hidden files count: they are a tool's own, or secrets such as .env."""
    return name.startswith(".") or name.endswith(".pyc") or name.lower() in _CLUTTER


def contents(found: Iterable[Entry], limits: BundleLimits) -> dict[str, Entry]:
    """The bot's own files, in order, by their names within the bundle."""
    entries = [(_path_of(entry.name), entry) for entry in islice(found, MAX_ENTRIES + 1)]
    if len(entries) > MAX_ENTRIES:
        raise BundleError(f"There are over {MAX_ENTRIES:,} files. Hand in only the bot's own folder.")
    venvs = {path[:-1] for path, _ in entries if path[-1] == VENV_MARK and len(path) > 1}
    kept = [
        (path, entry)
        for path, entry in entries
        if not any(map(is_clutter, path))
        and not any(path[:depth] in venvs for depth in range(1, min(len(path), MAX_DEPTH)))
    ]
    if not kept:
        raise BundleError("There are no files to hand in. Hidden files and caches are left out.")
    if len(kept) > MAX_FILES:
        raise BundleError(f"There are {len(kept):,} files, and a bundle may have {MAX_FILES:,}.")
    for path, entry in kept:
        _check_entry(path, entry)
    _check_names(kept)
    _check_size([entry for _, entry in kept], limits)
    while all(len(path) > 1 and path[0] == kept[0][0][0] for path, _ in kept):
        kept = [(path[1:], entry) for path, entry in kept]
    if any(path == (VENV_MARK,) for path, _ in kept):
        raise BundleError(f"This is a virtual environment: it has {VENV_MARK}. Hand in only the bot's files.")
    return dict(sorted(("/".join(path), entry) for path, entry in kept))


def _path_of(name: str) -> tuple[str, ...]:
    # Windows writes backslashes, and macOS writes an accent apart from its letter.
    path = PurePosixPath(unicodedata.normalize("NFC", name.replace("\\", "/")))
    if path.is_absolute() or ".." in path.parts or any(map(_DRIVE.match, path.parts)) or not path.parts:
        raise BundleError(f"The entry {name[:200]!r} leads outside the bundle. Zip the bot's folder itself.")
    return path.parts


def _check_entry(path: tuple[str, ...], entry: Entry) -> None:
    name = "/".join(path)
    if not entry.is_plain_file:
        problem = "is a link or a special file. Put a copy of the file in its place"
    elif any(unicodedata.category(char) in ("Cc", "Cs") for char in name):
        problem = "has a character that a name may not have. Rename it"
    elif len(name.encode()) > MAX_PATH_BYTES:
        problem = f"has a path of over {MAX_PATH_BYTES} bytes. Shorten it"
    elif len(path) > MAX_DEPTH:
        problem = f"lies {MAX_DEPTH} or more folders deep. Move it up"
    else:
        return
    raise BundleError(f"The entry {entry.name[:200]!r} {problem}.")


def _check_names(kept: list[tuple[tuple[str, ...], Entry]]) -> None:
    taken = {path[:depth] for path, _ in kept for depth in range(1, len(path))}
    for path, entry in kept:
        if path in taken:
            raise BundleError(f"The entry {entry.name!r} has the same name as another file or folder.")
        taken.add(path)


def _check_size(entries: list[Entry], limits: BundleLimits) -> None:
    total = sum(entry.size for entry in entries)
    if total > limits.unpacked_bytes:
        largest = max(entries, key=lambda entry: entry.size)
        raise BundleError(
            f"The files come to {size_text(total)} unpacked, and the limit is "
            f"{size_text(limits.unpacked_bytes)}. "
            f"The largest is {largest.name!r}, at {size_text(largest.size)}."
        )
