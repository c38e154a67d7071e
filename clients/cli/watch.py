"""`salvo watch`: following a match as a spectator."""

from typing import Annotated

import typer

from salvo.cli.options import DEFAULT_SERVER, ServerOption, TlsCaOption, TlsOption, TokenOption


def watch(
    match: Annotated[str, typer.Argument(metavar="MATCH", help="Its id, which salvo matches lists.")],
    server: ServerOption = DEFAULT_SERVER,
    token: TokenOption = None,
    tls: TlsOption = False,
    tls_ca: TlsCaOption = None,
) -> None:
    """Follow a match from its first shot to its result.

    Example: salvo watch MATCH --server 127.0.0.1:50051
    """
    import asyncio
    from contextlib import aclosing

    from salvo.cli.broadcast import broadcast
    from salvo.cli.failure import end_as_on_ctrl_c
    from salvo.cli.sign_in import signed_in

    async def run() -> None:
        async with (
            signed_in(server, token, tls=tls, ca_file=tls_ca) as client,
            aclosing(client.follow(match.strip())) as updates,
        ):
            await broadcast(updates)

    end_as_on_ctrl_c()
    asyncio.run(run())
