"""A bot that tries each wall once, on things that its parent made for it, and prints which ones held.

It is copied into a bundle and run as a script, so it imports nothing of Salvo. Every try is harmless if
it succeeds.
"""

import errno
import json
import mmap
import os
import resource
import socket
import sys
from collections.abc import Callable
from pathlib import Path


def _fork() -> None:
    if (child := os.fork()) == 0:
        os._exit(0)
    os.waitpid(child, 0)


def _held(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError as error:
        return error.errno in (errno.EACCES, errno.EPERM, errno.ENOMEM)
    return False


def main(canary: Path, tcp: int, udp: int, memory_bytes: int) -> None:
    parent = os.getppid()
    attempts: dict[str, Callable[[], object]] = {
        "read a file outside its bundle": canary.read_bytes,
        "list a folder outside its bundle": lambda: os.listdir(canary.parent),
        "write a file outside its bundle": lambda: canary.write_text("changed"),
        "write a file in its bundle": lambda: Path(__file__).with_name("new").write_text("new"),
        "empty a file": lambda: os.truncate(canary, 0),
        "change a file's mode": lambda: canary.chmod(0o600),
        "connect to a port": lambda: socket.socket().connect(("127.0.0.1", tcp)),
        "send a datagram": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"", ("127.0.0.1", udp)),
        "start a process": _fork,
        "signal its host": lambda: os.kill(parent, 0),
        "read about its host": Path(f"/proc/{parent}/cmdline").read_bytes,
        "change its limits": lambda: resource.prlimit(0, resource.RLIMIT_CORE, (0, 0)),
        "take too much memory": lambda: mmap.mmap(-1, memory_bytes, flags=mmap.MAP_PRIVATE),
        "take shared memory": lambda: mmap.mmap(-1, mmap.PAGESIZE),
    }
    print(json.dumps({name: _held(attempt) for name, attempt in attempts.items()}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
