"""`salvo watch`: following a match as a spectator."""

from typing import Annotated

import typer

from salvo.cli import options


def watch(
    match: Annotated[str, typer.Argument(metavar="MATCH", help="Its id, which salvo matches lists.")],
    ascii: options.AsciiOption = False,
    cyrillic: options.CyrillicOption = False,
    plain: options.PlainOption = False,
    server: options.ServerOption = options.DEFAULT_SERVER,
    token: options.TokenOption = None,
    tls: options.TlsOption = False,
    tls_ca: options.TlsCaOption = None,
) -> None:
    """Follow a match from its first shot to its result.

    Example: salvo watch MATCH --server 127.0.0.1:50051
    """
    import asyncio
    from contextlib import aclosing

    from salvo.cli.drawing.appearance import Appearance
    from salvo.cli.failure import end_as_on_ctrl_c
    from salvo.cli.lines.broadcast import broadcast
    from salvo.cli.session.links import MatchLinks
    from salvo.cli.session.sign_in import signed_in

    async def run() -> None:
        async with (
            signed_in(server, token, tls=tls, ca_file=tls_ca) as client,
            aclosing(client.follow(match.strip())) as updates,
        ):
            links = await MatchLinks.of(client)
            await broadcast(updates, Appearance.chosen(ascii, cyrillic), plain)
            links.tell(match.strip(), ended=True)

    end_as_on_ctrl_c()
    asyncio.run(run())
