"""A backup of a private store: a zip of one snapshot and a note of its format.

A backup or a restored store is made under another name, and renamed only when it is whole.
"""

import fcntl
import os
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import BadZipFile, ZipFile

import redis
from pydantic import BaseModel, ValidationError

from salvo.server.store.local.note import noted_program
from salvo.server.store.local.private import PrivateStore, StoreMissing, is_in_use, store_folder, store_url
from salvo.server.store.local.process import POLL_SECONDS, SILENCE_SECONDS

_FORMAT = 1
_NOTE = "backup.json"
_NOTE_BYTES = 1 << 16
_SNAPSHOT = "store.rdb"
_LOGS = "appendonlydir"
_BASE = "appendonly.aof.1.base.rdb"
_DAMAGED = (BadZipFile, KeyError, ValidationError, EOFError, zlib.error, RuntimeError)


class BackupRefused(Exception):
    """The file or the folder is not one to use. The message gives the cause and what to do."""


class _Note(BaseModel):
    format: int
    program: str = ""


def back_up(data_dir: Path, file: Path) -> None:
    folder = store_folder(data_dir)
    if not (folder / _LOGS).is_dir():
        raise BackupRefused(f"{data_dir} holds no private store. Give the --data-dir of your salvo serve.")
    if not file.parent.is_dir():
        raise BackupRefused(f"There is no folder {file.parent} to hold the backup.")
    if file.exists() and not _is_replaceable(file):
        raise BackupRefused(f"{file} exists and is not a backup. Choose another name.")
    with TemporaryDirectory(prefix=".salvo-backup-", dir=file.parent) as scratch:
        draft = Path(scratch, "backup")
        draft.touch(mode=0o600)
        with _snapshot(data_dir) as snapshot, ZipFile(draft, "w") as archive:
            noted = noted_program(folder)
            program = f"{noted.name} {noted.version[0]}.{noted.version[1]}" if noted else ""
            archive.writestr(_NOTE, _Note(format=_FORMAT, program=program).model_dump_json())
            archive.write(snapshot, _SNAPSHOT)
        _sync(draft)
        draft.replace(file)
    _sync(file.parent)


def restore(file: Path, data_dir: Path) -> None:
    folder = store_folder(data_dir)
    if folder.exists() and any(folder.iterdir()):
        raise BackupRefused(f"{data_dir} already holds a store. Restore into an empty --data-dir.")
    try:
        with ZipFile(file) as archive:
            note = _note_in(archive)
            if note.format > _FORMAT:
                raise BackupRefused(f"{file} was written by a newer Salvo. Upgrade this one.")
            folder.parent.mkdir(parents=True, exist_ok=True)
            if archive.getinfo(_SNAPSHOT).file_size > shutil.disk_usage(folder.parent).free:
                raise BackupRefused(f"The disk of {data_dir} has no room for {file}.")
            with TemporaryDirectory(prefix=".salvo-restore-", dir=folder.parent) as scratch:
                draft = store_folder(Path(scratch))
                _unpack(archive, draft / _LOGS)
                _try_loading(draft.parent, file, note)
                draft.rename(folder)  # Fails if a store has been started there meanwhile.
    except _DAMAGED:
        raise BackupRefused(f"{file} is not a file of salvo backup, or it is damaged.") from None
    _sync(folder.parent)


@contextmanager
def _snapshot(data_dir: Path) -> Iterator[Path]:
    folder = store_folder(data_dir)
    with ExitStack() as stack:
        fcntl.flock(stack.enter_context((folder / "backup.lock").open("ab")), fcntl.LOCK_EX)
        # Left in the folder, it would outlast an erasure.
        stack.callback((folder / "dump.rdb").unlink, missing_ok=True)
        if not is_in_use(data_dir):
            stack.enter_context(PrivateStore(data_dir))
        try:
            with redis.Redis.from_url(store_url(data_dir), socket_timeout=SILENCE_SECONDS) as client:
                _once_idle(client)
                client.bgsave(schedule=False)
                saved = _once_idle(client)["rdb_last_bgsave_status"] == "ok"
        except redis.RedisError as error:
            raise StoreMissing(f"The store in {data_dir} gave no snapshot: {error} Try again.") from None
        if not saved:
            raise StoreMissing(f"The store could not write a snapshot. See why in {folder / 'store.log'}.")
        yield folder / "dump.rdb"


def _once_idle(client: redis.Redis) -> dict[str, Any]:
    """The store's account of its files, once it is not writing one: it writes only one at a time."""
    while True:
        state = client.info("persistence")
        if not (state["loading"] or state["rdb_bgsave_in_progress"] or state["aof_rewrite_in_progress"]):
            return state
        time.sleep(POLL_SECONDS)


def _note_in(archive: ZipFile) -> _Note:
    with archive.open(_NOTE) as note:
        return _Note.model_validate_json(note.read(_NOTE_BYTES))


def _is_replaceable(file: Path) -> bool:
    if not file.is_file():
        return False
    try:
        with ZipFile(file) as archive:
            return _NOTE in archive.namelist()
    except BadZipFile:
        return file.stat().st_size == 0


def _unpack(archive: ZipFile, logs: Path) -> None:
    """A store with an append-only file ignores a snapshot, unless the snapshot is that file's base."""
    logs.mkdir(parents=True)
    with archive.open(_SNAPSHOT) as snapshot, (logs / _BASE).open("wb") as base:
        shutil.copyfileobj(snapshot, base)
    (logs / "appendonly.aof.manifest").write_text(f"file {_BASE} seq 1 type b\n")
    for path in (*logs.iterdir(), logs):
        _sync(path)


def _try_loading(data_dir: Path, file: Path, note: _Note) -> None:
    try:
        with PrivateStore(data_dir):
            pass
    except StoreMissing as failure:
        needed = note.program or "the program that wrote it"
        raise StoreMissing(f"{file} was not restored. It needs {needed}, or newer.\n{failure}") from None


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
