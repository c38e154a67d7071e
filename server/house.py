"""The child process that plays the house bots. It is started again whenever it stops."""

import asyncio

import structlog

from salvo._child import child_process, environment_without_settings, module_command

_log = structlog.get_logger()
_RESTART_SECONDS = 1


async def run_house(address: str, token: str) -> None:
    command = module_command("salvo.cli", "house", "--server", address)
    # The replica's own settings hold secrets, and a client's or a proxy's would send the house another way.
    inherited = environment_without_settings().items()
    environment = {name: value for name, value in inherited if not name.lower().endswith("_proxy")}
    while True:
        with child_process(command, env={**environment, "SALVO_TOKEN": token}) as house:
            try:
                while house.poll() is None:
                    await asyncio.sleep(_RESTART_SECONDS)
            finally:
                # Its matches are for another house to take up; asked to stop, it would play them out.
                house.kill()
        _log.warning("the house bots stopped, and are started again", status=house.returncode)
