"""One run of the private store's program, which syncs every write before it answers."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import Popen
from typing import IO
from urllib.parse import quote

import redis

from salvo._child import child_process
from salvo.server.store.local.binary import StoreMissing

SILENCE_SECONDS = 30
POLL_SECONDS = 0.01


class StoreLauncher:
    def __init__(self, folder: Path, socket: Path, lock: IO[bytes]) -> None:
        self.url = socket_url(socket)
        self.log = folder / "store.log"
        self._lock = lock
        self._settings = {
            "dir": folder,
            "logfile": self.log,
            "port": 0,
            "unixsocket": socket,
            "unixsocketperm": 600,
            "appendonly": "yes",
            "appendfsync": "always",
            "save": "",
            "rdbcompression": "no",  # Compressing takes over half of the CPU of a rewrite.
            "maxmemory-policy": "noeviction",
        }

    @contextmanager
    def run(self, binary: Path) -> Iterator[Popen[bytes]]:
        flags = [word for name, value in self._settings.items() for word in (f"--{name}", str(value))]
        # Redis from 7.2 exits if the environment names a locale that is not installed.
        environment = {**os.environ, "LC_ALL": "C"}
        with (
            self.log.open("ab") as errors,
            # The store never writes to its standard output, but by keeping it open it holds the lock.
            child_process([str(binary), *flags], env=environment, stdout=self._lock, stderr=errors) as store,
        ):
            yield store

    def wait_until_loaded(self, store: Popen[bytes]) -> None:
        deadline = time.monotonic() + SILENCE_SECONDS
        with redis.Redis.from_url(self.url, socket_timeout=1) as client:
            while store.poll() is None and time.monotonic() < deadline:
                try:
                    client.ping()
                except (
                    redis.BusyLoadingError
                ):  # A long log may take any time to load; only silence is limited.
                    deadline = time.monotonic() + SILENCE_SECONDS
                except redis.RedisError:
                    pass
                else:
                    return
                time.sleep(POLL_SECONDS)
        what = "did not answer" if store.returncode is None else f"exited with status {store.returncode}"
        raise self.failure(f"{what} as it started")

    def failure(self, what: str) -> StoreMissing:
        last_lines = "\n".join(self.log.read_text(errors="replace").strip().splitlines()[-5:])
        return StoreMissing(f"The private store {what}. The end of {self.log}:\n{last_lines}")


def socket_url(socket: Path) -> str:
    return f"unix://{quote(bytes(socket))}"
