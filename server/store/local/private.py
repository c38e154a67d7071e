"""A private store: a Valkey or Redis child that keeps its append-only file in the data folder.

It listens on a Unix socket that only its owner can reach, and syncs every write before it answers.
Two locks keep one store to a folder. The process that starts the store holds `owner.lock`. The store
itself holds `store.lock`, so that even a store which outlives its owner is never joined by a second.
"""

import fcntl
import hashlib
import os
import stat
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

import redis

from salvo._child import child_process
from salvo.server.store.local.binary import StoreMissing, find_store_binary

__all__ = ["StoreMissing", "address_file", "find_store_binary", "is_in_use", "private_store", "try_lock"]

_SOCKET_PATH_BYTES = 103  # macOS's limit; Linux allows 107.
_SILENCE_SECONDS = 30
_POLL_SECONDS = 0.01


@contextmanager
def private_store(data_dir: Path) -> Iterator[str]:
    """Run a store on `data_dir` and yield its URL, which is the same on every run, once its data is loaded.

    Raises StoreMissing if there is no program to run, the folder is unusable or in use, or the store fails.
    """
    binary = find_store_binary()
    folder = _folder(data_dir)
    with ExitStack() as stack:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.chmod(0o700)
            url = _start(binary, folder.resolve(), stack)
        except OSError as error:
            raise StoreMissing(
                f"The data folder {data_dir} cannot be used: {error}. Choose another with --data-dir."
            ) from error
        yield url


def is_in_use(data_dir: Path) -> bool:
    try:
        with (_folder(data_dir) / "owner.lock").open("rb") as lock:
            return not try_lock(lock)
    except FileNotFoundError:
        return False


def address_file(data_dir: Path) -> Path:
    """Where the folder's latest owner notes the address that it serves on."""
    return _folder(data_dir) / "address"


def _folder(data_dir: Path) -> Path:
    return data_dir.expanduser().absolute() / "store"


def _start(binary: Path, folder: Path, stack: ExitStack) -> str:
    socket = _socket_path(folder)
    url = f"unix://{quote(bytes(socket))}"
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

    log = folder / "store.log"
    with suppress(FileNotFoundError):
        log.replace(folder / "store.previous.log")
    settings = {
        "dir": folder,
        "logfile": log,
        "port": 0,
        "unixsocket": socket,
        "unixsocketperm": 600,
        "appendonly": "yes",
        "appendfsync": "always",
        "save": "",
        "maxmemory-policy": "noeviction",
    }
    command = [str(binary), *(word for name, value in settings.items() for word in (f"--{name}", str(value)))]
    with log.open("ab") as errors:
        # The store never writes to its standard output, but by keeping it open it holds the lock.
        store = stack.enter_context(child_process(command, stdout=store_lock, stderr=errors))
    _wait_until_loaded(store, url, log)
    return url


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
    deadline = time.monotonic() + _SILENCE_SECONDS
    while not try_lock(store_lock):
        if time.monotonic() > deadline:
            raise StoreMissing(
                f"A store from an earlier run still uses {folder} and does not answer. "
                f"End the process that has {store_lock.name} open, then try again."
            )
        with suppress(redis.RedisError), redis.Redis.from_url(url, socket_timeout=1) as orphan:
            orphan.shutdown()
        time.sleep(_POLL_SECONDS)


def _wait_until_loaded(store: subprocess.Popen[bytes], url: str, log: Path) -> None:
    deadline = time.monotonic() + _SILENCE_SECONDS
    with redis.Redis.from_url(url, socket_timeout=1) as client:
        while store.poll() is None and time.monotonic() < deadline:
            try:
                client.ping()
            except redis.BusyLoadingError:  # A long log may take any time to load; only silence is limited.
                deadline = time.monotonic() + _SILENCE_SECONDS
            except redis.RedisError:
                pass
            else:
                return
            time.sleep(_POLL_SECONDS)
    what = "did not answer" if store.returncode is None else f"exited with status {store.returncode}"
    last_lines = "\n".join(log.read_text(errors="replace").strip().splitlines()[-5:])
    raise StoreMissing(f"The private store {what} as it started. The end of {log}:\n{last_lines}")
