"""The clients that a replica runs as child processes: the house bots, and a host.

Each is started again whenever it stops. What it prints on standard error goes into the replica's log.
"""

import asyncio
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import structlog

from salvo._child import child_process, environment_without_settings, module_command

_log = structlog.get_logger()
_RESTART_SECONDS = 1
_EXIT_SECONDS = 5
_PIPE_BYTES = 1 << 16


async def run_house(address: str, token: str) -> None:
    # Its matches are for another house to take up; asked to stop, it would play them out.
    await _keep_running("house", address, {"SALVO_TOKEN": token}, signal.SIGKILL)


async def run_host(address: str, token: str) -> None:
    options = {name: value for name, value in os.environ.items() if name.startswith("SALVO_HOST_")}
    await _keep_running("host", address, options | {"SALVO_TOKEN": token}, signal.SIGTERM)


async def _keep_running(name: str, address: str, variables: dict[str, str], stop: signal.Signals) -> None:
    command = module_command("salvo.cli", name, "--server", address)
    # The replica's own settings hold secrets, and a client's or a proxy's would send the child another way.
    inherited = environment_without_settings().items()
    environment = {name: value for name, value in inherited if not name.lower().endswith("_proxy")}
    while True:
        with (
            child_process(command, env=environment | variables, stderr=subprocess.PIPE) as child,
            _logging_errors(name, child),
        ):
            try:
                while child.poll() is None:
                    await asyncio.sleep(_RESTART_SECONDS)
            finally:
                child.send_signal(stop)
                with suppress(TimeoutError):  # The replica goes on serving, so that it can hear a farewell.
                    await asyncio.wait_for(asyncio.to_thread(child.wait), _EXIT_SECONDS)
                child.kill()
        _log.warning("a child process stopped, and is started again", child=name, status=child.returncode)


@contextmanager
def _logging_errors(name: str, child: subprocess.Popen[bytes]) -> Iterator[None]:
    """A child writes plain text, which would break a log of JSON lines if it went there directly."""
    assert child.stderr
    loop, pipe = asyncio.get_running_loop(), child.stderr.fileno()

    def log() -> None:
        with suppress(BlockingIOError):
            if not (written := os.read(pipe, _PIPE_BYTES)):
                loop.remove_reader(pipe)
            elif text := written.decode(errors="replace").strip():
                _log.warning("a child process wrote", child=name, text=text)

    os.set_blocking(pipe, False)
    loop.add_reader(pipe, log)
    try:
        yield
    finally:
        log()
        loop.remove_reader(pipe)
