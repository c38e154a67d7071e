"""The entries of a folder or a zip. No link is followed, and no entry gives more bytes than it declared."""

import os
import stat
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from salvo._bundles.contents import VENV_MARK, Entry, is_clutter
from salvo._bundles.limits import MAX_DEPTH, BundleError

_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, OverflowError, ValueError)
_ENCRYPTED = 1


def folder_entries(folder: Path, within: str = "") -> Iterator[Entry]:
    for path in folder.iterdir():
        if is_clutter(path.name) or os.path.isfile(path / VENV_MARK):
            continue
        status = path.lstat()
        if stat.S_ISDIR(status.st_mode) and within.count("/") <= MAX_DEPTH:
            yield from folder_entries(path, f"{within}{path.name}/")
        else:
            is_plain = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
            yield Entry(within + path.name, status.st_size, is_plain, path.read_bytes)


def zip_entries(file: IO[bytes]) -> Iterator[Entry]:
    try:
        try:
            # Finder writes names in UTF-8 without the flag that says so.
            archive = ZipFile(file, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            archive = ZipFile(file)
    except _DAMAGE:
        raise BundleError("This is not a zip, or it is damaged or cut short. Zip the folder again.") from None
    for info in archive.infolist():
        if not info.filename.endswith(("/", "\\")):
            is_plain = stat.S_IFMT(info.external_attr >> 16) in (0, stat.S_IFREG)
            yield Entry(info.filename, info.file_size, is_plain, partial(_read, archive, info))


def _read(archive: ZipFile, info: ZipInfo) -> bytes:
    if info.flag_bits & _ENCRYPTED:
        raise BundleError(f"The entry {info.filename!r} needs a password. Zip the folder without one.")
    # zipfile puts no bound on what the other methods unpack at one go.
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BundleError(
            f"The entry {info.filename!r} is compressed in an unusual way. Zip it with Deflate."
        )
    try:
        with archive.open(info) as file:
            return file.read(info.file_size + 1)
    except _DAMAGE:
        raise BundleError(f"The entry {info.filename!r} is damaged. Zip the folder again.") from None
