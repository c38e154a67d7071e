"""How to start a program in the sandbox."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path


class NoSandbox(Exception):
    """This system cannot confine a bot. The message says why."""


@dataclass(frozen=True)
class Limits:
    memory_bytes: int = 512 << 20


def confined(command: list[str], folder: Path, limits: Limits) -> list[str]:
    """A command that turns into `command`, under the same process id, confined to `folder` and working there.

    The program is a path in the folder, or else an interpreter, which the bot is allowed to read. So a
    bot's author must not be free to name any other. It inherits only the three standard streams, has
    `environment()` for its variables, and is killed when the thread that started it ends.
    """
    program, *arguments = command
    if os.sep not in program:
        program = os.path.abspath(found) if (found := shutil.which(program)) else program
    launcher = [sys.executable, "-I", "-m", "salvo.host.sandbox.launcher"]
    return [*launcher, str(folder.resolve()), str(limits.memory_bytes), program, *arguments]


def environment() -> dict[str, str]:
    """All of a bot's variables. Nothing comes from the host's own, which may hold its token."""
    return {
        "HOME": "/nonexistent",
        "LANG": "C.UTF-8",
        "PATH": os.defpath,
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONNOUSERSITE": "1",
        "PYTHONUNBUFFERED": "1",
        # Node stops if OpenSSL's configuration exists but cannot be read.
        "OPENSSL_CONF": os.devnull,
        # Each of numpy's threads would take memory, and spend the bot's clock while it waits for work.
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        # Go would start a thread for each core, which on a large machine is more than a bot may have.
        "GOMAXPROCS": "1",
    }
