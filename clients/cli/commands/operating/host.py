"""`salvo host`: runs the bots that people have handed in, each in a sandbox."""

from typing import Annotated

import typer

from salvo.cli.failure import ExitStatus, Failure
from salvo.cli.options import DEFAULT_SERVER, ServerOption, TlsCaOption, TlsOption, TokenOption


def host(
    server: ServerOption = DEFAULT_SERVER,
    games: Annotated[
        int,
        typer.Option(envvar="SALVO_HOST_GAMES", min=1, max=256, metavar="N", help="Ladder games at once."),
    ] = 8,
    most_bots: Annotated[
        int,
        typer.Option(envvar="SALVO_HOST_MOST_BOTS", min=1, max=240, metavar="N", help="Bots to take on."),
    ] = 200,
    memory: Annotated[
        int,
        typer.Option(envvar="SALVO_HOST_MEMORY", min=64, max=65536, metavar="MIB", help="A bot's memory."),
    ] = 512,
    interpreter: Annotated[
        list[str] | None,
        typer.Option(
            envvar="SALVO_HOST_INTERPRETERS",
            metavar="NAME",
            help="A program that may run exec: scripts, besides Python and Node. Repeat it for more.",
        ),
    ] = None,
    token: TokenOption = None,
    tls: TlsOption = False,
    tls_ca: TlsCaOption = None,
) -> None:
    """Run bots that were handed in, each in a sandbox. `salvo serve --host-bots` starts one host itself.

    It needs a token with the scope host. Ctrl-C or SIGTERM hands its bots back, and their games wait
    for the next host.

    Example: salvo host --server 127.0.0.1:50051
    """
    import asyncio
    import math
    import signal
    import sys
    from contextlib import suppress

    from salvo.cli.session.sign_in import signed_in
    from salvo.host.confined_bot import BotSettings
    from salvo.host.service import Capacity, run_host
    from salvo.sdk._connection.client import connection_of

    require_sandbox()
    interpreters = (*BotSettings().interpreters, *(interpreter or ()))
    settings = BotSettings(memory_bytes=memory << 20, interpreters=interpreters)

    async def run() -> None:
        async with signed_in(server, token, scopes=["host"], tls=tls, ca_file=tls_ca) as client:
            connection = connection_of(client)
            connection.replicas.patience = math.inf
            hosting = asyncio.create_task(run_host(connection, Capacity(most_bots, games), settings, ready))
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(
                    number, lambda: hosting.cancelling() or hosting.cancel()
                )
            with suppress(asyncio.CancelledError):
                await hosting

    def ready() -> None:
        if sys.stderr.isatty():
            print(f"Hosting bots for {server}. Ctrl-C hands them back.", file=sys.stderr)

    asyncio.run(run())


def require_sandbox() -> None:
    from salvo.host.sandbox import NoSandbox, prove

    try:
        prove()
    except NoSandbox as why:
        raise Failure(f"Cannot host bots: {why}", ExitStatus.NO) from None
