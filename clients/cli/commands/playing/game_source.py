"""The games that FILE_OR_MATCH stands for. A file comes before a match of the same name."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from salvo.cli.failure import ExitStatus, Failure

if TYPE_CHECKING:
    from salvo.sdk import Client

SourceArgument = Annotated[
    str, typer.Argument(metavar="FILE_OR_MATCH", help="Match records, - for standard input, or a match's id.")
]


def games_in(
    source: str, name: str | None, server: str, token: str | None, *, tls: bool, ca_file: Path | None
) -> Iterable[Any]:
    """The JSON of each game. Only a match needs the server, where it is read as the player `name`."""
    import asyncio

    from salvo.cli.inputs.record_file import objects_in

    async def download() -> dict[str, Any]:
        from salvo.cli.session.sign_in import act_as, signed_in

        async with signed_in(server, token, tls=tls, ca_file=ca_file) as client:
            if name:
                await act_as(client, name, "bot")
            return await _record_of(client, source.strip())

    if source.strip().isalnum() and not os.path.exists(source):
        return [asyncio.run(download())]
    return objects_in(source)


def no_such_game(source: str, game: int | None, count: int) -> Failure:
    return Failure(f"There is no game {game}: {source} has only {count}.")


async def _record_of(client: "Client", match_id: str) -> dict[str, Any]:
    from salvo.sdk import Code, Phase, Refusal
    from salvo.server.engine.records.record import position_record

    try:
        match = (await client.get_match(match_id))[-1].state
    except Refusal as refusal:
        if refusal.code is Code.NOT_FOUND:
            raise Failure(f"There is no file {match_id[:64]!r}, and the server says: {refusal}") from None
        raise
    if match.phase in (Phase.CHALLENGE, Phase.WITHDRAWN):
        raise Failure(f"Match {match_id} is a challenge that has not been taken up.", ExitStatus.NO)
    if match.phase is not Phase.ENDED:
        print(f"Match {match_id} is still being played, so this record is unfinished.", file=sys.stderr)
    return position_record(match)
