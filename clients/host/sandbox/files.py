"""The wall around files, which is Landlock's.

The first version of Landlock is enough, because the filter of system calls refuses what it leaves open.
Where the kernel knows more, truncation, devices, TCP and signals are refused here as well.
"""

import os
import struct
from collections.abc import Iterable
from pathlib import Path

from salvo.host.sandbox import libc
from salvo.host.sandbox.command import NoSandbox

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = 1
_PATH_BENEATH = 1
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8

# How many rights over files each version knows. A right that the ruleset does not name stays allowed.
_FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15, 5: 16}
_TCP_SINCE, _SCOPES_SINCE = 4, 6


def restrict_to(readable: Iterable[Path]) -> None:
    """From now on, this thread can read and run only what is under those paths, and can change no file."""
    ruleset = _refuse_everything()
    for path in readable:
        _allow(ruleset, path, _EXECUTE | _READ_FILE | (_READ_DIR if path.is_dir() else 0))
    _allow(ruleset, Path(os.devnull), _READ_FILE | _WRITE_FILE)
    libc.call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _refuse_everything() -> int:
    try:
        version = libc.call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError as error:
        raise NoSandbox(
            "Landlock is not available. It needs Linux 5.13 or later with landlock among its security "
            f"modules, and a container must let its calls through ({error.strerror})"
        ) from error
    files = (1 << _FILE_RIGHTS[min(version, max(_FILE_RIGHTS))]) - 1
    bind_and_connect = 0b11 if version >= _TCP_SINCE else 0
    sockets_and_signals = 0b11 if version >= _SCOPES_SINCE else 0
    handled = struct.pack("QQQ", files, bind_and_connect, sockets_and_signals)
    return libc.call("syscall", _CREATE_RULESET, handled, len(handled), 0)


def _allow(ruleset: int, path: Path, rights: int) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    libc.call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
    os.close(descriptor)
