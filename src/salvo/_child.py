"""Child processes that end with their parent, even when the parent is killed outright.

The parent holds the only writing end of a pipe, which the kernel closes however the parent ends. A shell
in the child's process group waits for that and then ends the group. No Python runs between fork and
exec, so starting a child is safe after gRPC has started.
"""

import fcntl
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO

_GRACE_SECONDS = 10

# The watcher signals only its own group ("0"), so it cannot hit a stranger that inherited a process id.
# It keeps neither of the child's outputs open, and `exec` gives the command the id that the parent knows.
_WATCHED = f"""
exec 3<&0 <"$1"
shift
(
    trap '' TERM
    read -r _ <&3
    kill -s TERM 0
    tenths={_GRACE_SECONDS * 10}
    while [ $((tenths -= 1)) -gt 0 ] && kill -s 0 $$; do sleep 0.1; done
    kill -s KILL 0
) >/dev/null 2>&1 &
exec "$@" 3<&-
"""

_Output = IO[bytes] | IO[str] | int | None


def module_command(module: str, *arguments: str, python: str = sys.executable) -> list[str]:
    """The command that runs `module`. With -P, no file in the working folder can take a module's place."""
    return [python, "-P", "-m", module, *arguments]


def environment_without_settings() -> dict[str, str]:
    """This process's environment, for a child that its parent alone configures."""
    return {name: value for name, value in os.environ.items() if not name.startswith("SALVO_")}


@contextmanager
def child_process(
    command: Sequence[str],
    *,
    env: Mapping[str, str] | None = None,
    cwd: os.PathLike[str] | None = None,
    stdin: int | None = None,
    stdout: _Output = None,
    stderr: _Output = None,
) -> Iterator[subprocess.Popen[bytes]]:
    """Run `command` for the length of the block, then stop it: SIGTERM, and SIGKILL after ten seconds.

    The child has a session of its own, so a terminal's Ctrl-C reaches only the parent, which chooses
    the order in which things stop. A command that cannot be run exits with status 126 or 127.
    """
    # The shell's own input is the watcher's pipe, so the command's arrives under a number that is not in use.
    passed = [] if stdin is None else [fcntl.fcntl(stdin, fcntl.F_DUPFD_CLOEXEC, 10)]
    try:
        child = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHED, "salvo", f"/dev/fd/{passed[0]}" if passed else os.devnull, *command],
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=stderr,
            env=env,
            cwd=cwd,
            pass_fds=passed,
            start_new_session=True,
        )
    finally:
        for descriptor in passed:
            os.close(descriptor)
    with child:
        try:
            yield child
        finally:
            child.terminate()
            try:
                child.wait(_GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                child.kill()
