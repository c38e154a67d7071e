"""`salvo house`: the house bots as ordinary clients, in a process of their own."""

from salvo.cli.options import DEFAULT_SERVER, ServerOption, TlsCaOption, TlsOption, TokenOption


def house(
    server: ServerOption = DEFAULT_SERVER,
    token: TokenOption = None,
    tls: TlsOption = False,
    tls_ca: TlsCaOption = None,
) -> None:
    """Run the house bots, which accept every challenge. `salvo serve` does this unless told --no-house.

    The first Ctrl-C or SIGTERM finishes the running games, and the second resigns them.

    Example: salvo house --server 127.0.0.1:50051
    """
    import asyncio

    from salvo.cli.commands.bots.stopping import stopped_by_signals
    from salvo.cli.session.sign_in import signed_in
    from salvo.sdk._running.house_service import house_runners, play_out

    async def run() -> None:
        async with (
            signed_in(server, token, scopes=["house"], tls=tls, ca_file=tls_ca) as client,
            house_runners(server, client.token, tls=tls, ca_file=tls_ca) as runners,
            stopped_by_signals(*runners),
        ):
            await play_out(runners)

    asyncio.run(run())
