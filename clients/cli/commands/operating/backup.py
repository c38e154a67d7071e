"""`salvo backup` and `salvo restore`, for the private store of a data folder on this machine."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import platformdirs
import typer

from salvo.cli.failure import ExitStatus, Failure, end_as_on_ctrl_c
from salvo.cli.text import one_line

_File = Annotated[Path, typer.Argument(metavar="FILE", help="The backup.")]
_DataDir = Annotated[
    Path | None, typer.Option(metavar="DIR", envvar="SALVO_DATA_DIR", help="The data folder of salvo serve.")
]


def backup(file: _File, data_dir: _DataDir = None) -> None:
    """Save the private store to a file, even while the server runs.

    Example: salvo backup monday.salvo
    """
    from salvo.server.store.local import backup

    with _data_folder(data_dir) as folder:
        backup.back_up(folder, file)
    print(one_line(f"Saved {folder} to {file}. Keep it private: it holds all that the server knows."))


def restore(file: _File, data_dir: _DataDir = None) -> None:
    """Make a private store from a backup, in an empty data folder.

    Example: salvo restore monday.salvo --data-dir restored
    """
    from salvo.server.store.local import backup

    with _data_folder(data_dir) as folder:
        backup.restore(file, folder)
    print(one_line(f"Restored {file}. Start it with: salvo serve --data-dir {shlex.quote(str(folder))}"))


@contextmanager
def _data_folder(given: Path | None) -> Iterator[Path]:
    from salvo.server.store.local.backup import BackupRefused
    from salvo.server.store.local.private import StoreMissing

    if given is None and os.environ.get("SALVO_REDIS"):
        raise Failure("SALVO_REDIS names a store of your own, which redis-cli backs up. Or give --data-dir.")
    end_as_on_ctrl_c()
    try:
        yield given or platformdirs.user_data_path("salvo")
    except BackupRefused as refusal:
        raise Failure(str(refusal)) from None
    except StoreMissing as missing:
        raise Failure(str(missing), ExitStatus.UNREACHABLE) from None
