"""The folder that a host unpacks bundles into. It is locked while the host lives.

A host that is killed cannot remove its folder, so the next one to start does.
"""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "salvo-unpacked-"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    for other in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            # An empty one may belong to a host that is just about to lock it.
            if other.stat().st_uid == os.getuid() and any(other.iterdir()):
                with _locked(other):
                    shutil.rmtree(other)
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as folder, _locked(Path(folder)):
        yield Path(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
