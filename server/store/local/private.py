"""A private store: a Valkey or Redis child that keeps its append-only file in the data folder.

It listens on a Unix socket that only its owner can reach.
Two locks keep one store to a folder. The process that starts the store holds `owner.lock`. The store
itself holds `store.lock`, so that even a store which outlives its owner is never joined by a second.
"""

import asyncio
import fcntl
import hashlib
import os
import stat
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Self

import redis
import structlog

from salvo.server.store.local.binary import StoreMissing, find_store_binary
from salvo.server.store.local.note import note_program, noted_program, programs_to_try
from salvo.server.store.local.process import POLL_SECONDS, SILENCE_SECONDS, StoreLauncher, socket_url

__all__ = [
    "PrivateStore",
    "StoreMissing",
    "address_file",
    "find_store_binary",
    "is_in_use",
    "private_store",
    "store_folder",
    "store_url",
    "try_lock",
]

_log = structlog.get_logger()
_SOCKET_PATH_BYTES = 103  # macOS's limit; Linux allows 107.
_WATCH_SECONDS = 0.1
_MOST_STOPS = 5
_STOPS_SECONDS = 60


class PrivateStore:
    """A store on `data_dir`, whose data is loaded once its block begins. Its `url` is the same on every run.

    Raises StoreMissing if there is no program to run, the folder is unusable or in use, or the store fails.
    """

    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._running = ExitStack()

    def __enter__(self) -> Self:
        folder = store_folder(self._data_dir)
        with ExitStack() as stack:
            try:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                folder.chmod(0o700)
                self._launcher = _take_folder(folder.resolve(), stack)
                stack.enter_context(self._running)
                self._open(folder)
            except OSError as error:
                raise StoreMissing(
                    f"The data folder {self._data_dir} cannot be used: {error}. "
                    "Choose another with --data-dir."
                ) from error
            self.url = self._launcher.url
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    async def keep_running(self) -> None:
        """Start the store again whenever it stops. Raises StoreMissing if that fails, or does not last."""
        stops: list[float] = []
        while True:
            while (status := self._process.poll()) is None:
                await asyncio.sleep(_WATCH_SECONDS)
            now = time.monotonic()
            stops = [*(stop for stop in stops if now - stop < _STOPS_SECONDS), now]
            if len(stops) == _MOST_STOPS:
                raise self._launcher.failure(
                    f"stopped {_MOST_STOPS} times within {_STOPS_SECONDS} s, last with status {status}"
                )
            _log.error("the private store stopped, and is started again", status=status)
            self._launch(self._binary)
            try:
                await asyncio.to_thread(self._launcher.wait_until_loaded, self._process)
            except asyncio.CancelledError:
                self._process.terminate()  # Or the replica's exit would wait for the thread.
                raise
            _log.info("the private store is running again")

    def _launch(self, binary: Path) -> None:
        self._running.close()
        self._binary = binary
        self._process = self._running.enter_context(self._launcher.run(binary))

    def _open(self, folder: Path) -> None:
        noted = noted_program(folder)
        programs, failures = programs_to_try(noted), []
        with suppress(FileNotFoundError):
            self._launcher.log.replace(folder / "store.previous.log")
        for program in programs:  # One that cannot read the files leaves them as they are.
            self._launch(program.path)
            try:
                self._launcher.wait_until_loaded(self._process)
            except StoreMissing as failure:
                failures.append(failure)
            else:
                return note_program(folder, program)
        tried = " or ".join(map(str, programs))
        if noted is None:
            raise StoreMissing(
                f"{failures[0]}\nSalvo tried {tried}. If another Valkey or Redis wrote this folder, "
                "put that one on PATH before you try any repair."
            )
        if programs[0].succeeds(noted):
            raise failures[0]
        raise StoreMissing(
            f"{folder} was written by {noted}, which is no longer there, and did not open with {tried}. "
            f"Put that version of {noted.name} or a newer one on PATH, or choose another --data-dir. "
            f"The store's own account is in {self._launcher.log}."
        )


@contextmanager
def private_store(data_dir: Path) -> Iterator[str]:
    """The URL of a `PrivateStore` that nothing starts again."""
    with PrivateStore(data_dir) as store:
        yield store.url


def is_in_use(data_dir: Path) -> bool:
    try:
        with (store_folder(data_dir) / "owner.lock").open("rb") as lock:
            return not try_lock(lock)
    except FileNotFoundError:
        return False


def address_file(data_dir: Path) -> Path:
    """Where the folder's latest owner notes the address that it serves on."""
    return store_folder(data_dir) / "address"


def store_folder(data_dir: Path) -> Path:
    return data_dir.expanduser().absolute() / "store"


def store_url(data_dir: Path) -> str:
    return socket_url(_socket_path(store_folder(data_dir).resolve()))


def _take_folder(folder: Path, stack: ExitStack) -> StoreLauncher:
    socket = _socket_path(folder)
    url = socket_url(socket)
    if not try_lock(stack.enter_context((folder / "owner.lock").open("ab"))):
        raise StoreMissing(
            f"Another salvo serve or salvo play is using {folder.parent}. To join it as a second replica, "
            f"pass --redis {url} and ports of your own. For a separate service, pass another --data-dir."
        )
    store_lock = stack.enter_context((folder / "store.lock").open("ab"))
    _retire_orphan(store_lock, url, folder)
    if socket.parent != folder:
        _claim_socket_folder(socket.parent)
        stack.callback(_remove_if_empty, socket.parent)
    return StoreLauncher(folder, socket, store_lock)


def _socket_path(folder: Path) -> Path:
    socket = folder / "store.sock"
    if len(bytes(socket)) <= _SOCKET_PATH_BYTES:
        return socket
    # Not TMPDIR, which may itself be too long, and may differ between two replicas.
    return Path("/tmp", f"salvo-{os.getuid()}-{hashlib.sha256(bytes(folder)).hexdigest()[:16]}", socket.name)


def _claim_socket_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise StoreMissing(
            f"The store's socket belongs in {folder}, which is not a folder of yours alone. "
            "Remove it, or choose a --data-dir with a shorter path."
        )


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def try_lock(file: IO[bytes]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _retire_orphan(store_lock: IO[bytes], url: str, folder: Path) -> None:
    """Take the store's lock, shutting down any store that a crashed run left holding it."""
    deadline = time.monotonic() + SILENCE_SECONDS
    while not try_lock(store_lock):
        if time.monotonic() > deadline:
            raise StoreMissing(
                f"A store from an earlier run still uses {folder} and does not answer. "
                f"End the process that has {store_lock.name} open, then try again."
            )
        with suppress(redis.RedisError), redis.Redis.from_url(url, socket_timeout=1) as orphan:
            orphan.shutdown()
        time.sleep(POLL_SECONDS)
