"""Raises the walls around its own process, and then becomes the bot.

The bot runs only if every wall went up. Landlock and seccomp bind the calling thread and those that it
starts, so this process must have no other thread.
"""

import os
import platform
import sys
from pathlib import Path

from salvo.host.sandbox import files, process, runtime, system_calls
from salvo.host.sandbox.command import NoSandbox, environment

_CANNOT_RUN = 126


def _confine(folder: Path, memory_bytes: int, program: Path) -> None:
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        raise NoSandbox(f"it needs Linux on x86-64 or ARM64, and this is {sys.platform} {platform.machine()}")
    readable = runtime.paths_for(program, folder)
    call_filter = system_calls.allow_list()
    os.chdir(folder)
    process.detach()
    process.drop_privileges()
    files.restrict_to([folder, *readable])
    process.limit_resources(memory_bytes)
    call_filter.load()


def main(folder: str, memory_bytes: str, program: str, *arguments: str) -> int:
    try:
        _confine(Path(folder), int(memory_bytes), Path(program))
    except (NoSandbox, OSError) as error:
        print(error, file=sys.stderr)
        return _CANNOT_RUN
    try:
        os.execve(program, [program, *arguments], environment())
    except OSError as error:
        print(f"cannot run {program}: {error.strerror}", file=sys.stderr)
        return _CANNOT_RUN


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
