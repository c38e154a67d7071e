"""The clients that a replica runs as child processes: the house bots, and a host.

Each is started again whenever it stops.
"""

import asyncio
import os
import signal
from contextlib import suppress

import structlog

from salvo._child import child_process, environment_without_settings, module_command

_log = structlog.get_logger()
_RESTART_SECONDS = 1
_EXIT_SECONDS = 5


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
        with child_process(command, env=environment | variables) as child:
            try:
                while child.poll() is None:
                    await asyncio.sleep(_RESTART_SECONDS)
            finally:
                child.send_signal(stop)
                with suppress(TimeoutError):  # The replica goes on serving, so that it can hear a farewell.
                    await asyncio.wait_for(asyncio.to_thread(child.wait), _EXIT_SECONDS)
                child.kill()
        _log.warning("a child process stopped, and is started again", child=name, status=child.returncode)
