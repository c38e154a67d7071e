"""Making, naming and unpacking a bundle.

A bundle holds names and bytes, and no dates, owners or modes. A file is executable if it starts as a
program does, so a zip from Windows, which has no modes, gives the same bundle.
"""

import hashlib
import json
import stat
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from salvo._bundles.contents import Entry, contents
from salvo._bundles.limits import WIDEST, BundleError, BundleLimits, size_text
from salvo._bundles.sources import folder_entries, zip_entries

PROGRAM_STARTS = (b"\x7fELF", b"#!")
_OTHER_ARCHIVES = (".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar")


def pack(path: Path, limits: BundleLimits = WIDEST) -> bytes:
    """The bundle of a file, a folder or a zip."""
    try:
        if path.is_dir():
            return _zipped(folder_entries(path), limits)
        if not path.is_file():
            raise BundleError(f"There is no file or folder {str(path)!r}.")
        if not _is_zip(path.name):
            return _zipped([Entry(path.name, path.stat().st_size, True, path.read_bytes)], limits)
        with path.open("rb") as file:
            return _zipped(zip_entries(file), limits)
    except OSError as error:
        raise BundleError(f"Cannot read {str(error.filename or path)!r}: {error.strerror}.") from None


def clean(data: bytes, file_name: str, limits: BundleLimits) -> bytes:
    """The bundle of an upload: a zip, or else one file called `file_name`."""
    if len(data) > limits.bundle_bytes:
        raise BundleError(
            f"The upload is {size_text(len(data))}, and the limit is {size_text(limits.bundle_bytes)}."
        )
    if not file_name or _is_zip(file_name):
        return _zipped(zip_entries(BytesIO(data)), limits)
    return _zipped([Entry(file_name, len(data), True, lambda: data)], limits)


def files_of(bundle: bytes, limits: BundleLimits = WIDEST) -> dict[str, Entry]:
    return contents(zip_entries(BytesIO(bundle)), limits)


def version_of(bundle: bytes, run: str, params: Iterable[str]) -> str:
    """Each of `params` is NAME=VALUE. The files are hashed unpacked, since builds of zlib differ."""
    files = {name: hashlib.sha256(entry.read()).hexdigest() for name, entry in files_of(bundle).items()}
    return hashlib.sha256(json.dumps([files, run, sorted(params)]).encode()).hexdigest()[:12]


def unpack(bundle: bytes, folder: Path, limits: BundleLimits = WIDEST) -> None:
    """Write the files into `folder`, which is made if need be. A file that is there is never replaced."""
    for name, entry in files_of(bundle, limits).items():
        path, data = folder / name, entry.read()
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(data)
        path.chmod(_mode_of(data))


def _is_zip(name: str) -> bool:
    if name.lower().endswith(_OTHER_ARCHIVES):
        raise BundleError(f"{name[:200]!r} is an archive, but not a zip. Hand in a zip, or the folder.")
    return name.lower().endswith(".zip")


def _mode_of(data: bytes) -> int:
    return 0o755 if data.startswith(PROGRAM_STARTS) else 0o644


def _zipped(entries: Iterable[Entry], limits: BundleLimits) -> bytes:
    output = BytesIO()
    with ZipFile(output, "w") as archive:
        for name, entry in contents(entries, limits).items():
            info, data = ZipInfo(name), entry.read()
            info.external_attr = (stat.S_IFREG | _mode_of(data)) << 16
            archive.writestr(info, data, ZIP_DEFLATED)
    if output.tell() > limits.bundle_bytes:
        largest = max(archive.infolist(), key=lambda info: info.compress_size)
        raise BundleError(
            f"The bundle is {size_text(output.tell())} zipped, and the limit is "
            f"{size_text(limits.bundle_bytes)}. The largest file is {largest.filename!r}."
        )
    return output.getvalue()
