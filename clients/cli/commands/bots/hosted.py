"""An owner's commands on a bot that was handed in: its versions, its files and its logs."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from salvo.cli.commands.rows.row_command import Rows
from salvo.cli.drawing.tables import Row, moment
from salvo.cli.failure import Failure
from salvo.cli.session.rpcs import rpcs
from salvo.cli.text import tell

if TYPE_CHECKING:
    from salvo.sdk import Client
    from salvo.v1.hosting_pb2 import BotFault, HostedBot

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The hosted bot.")]


async def versions(
    client: "Client",
    name: Annotated[str, typer.Argument(metavar="NAME", help="A hosted bot. Without it, all of yours.")] = "",
) -> Rows:
    """Show a hosted bot's state and versions, newest first.

    Example: salvo bot versions ada-bot
    """
    if name:
        yield _bot_row((await rpcs(client).get_bot(name=name)).bot)
    else:
        listed = await rpcs(client).list_bots()
        if listed.closes_ms:
            tell(f"Your deadline for hand-ins is {moment(listed.closes_ms)}.")
        for bot in listed.bots:
            yield _bot_row(bot)


async def use(
    client: "Client",
    name: NameArgument,
    version: Annotated[str, typer.Argument(metavar="VERSION", help="A version, or its first characters.")],
) -> Rows:
    """Choose the version that plays, and start a stopped bot.

    Example: salvo bot use ada-bot 897974b41289
    """
    from salvo.cli.session.bundles import version_named

    chosen = version_named((await rpcs(client).get_bot(name=name)).bot, version)
    yield _bot_row((await rpcs(client).use_version(name=name, version=chosen.version)).bot)


async def stop(client: "Client", name: NameArgument) -> Rows:
    """Give a hosted bot no new games. It finishes those under way.

    Example: salvo bot stop ada-bot
    """
    yield _bot_row((await rpcs(client).stop_bot(name=name)).bot)


async def download(
    client: "Client",
    name: NameArgument,
    version: Annotated[
        str, typer.Argument(metavar="VERSION", help="Without it, the one that plays, or else the newest.")
    ] = "",
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="The folder to make. Without it, NAME-VERSION.")
    ] = None,
) -> Rows:
    """Fetch a hosted bot's files into a new folder.

    Example: salvo bot download ada-bot
    """
    from salvo._bundles import BundleError, unpack
    from salvo.cli.session.bundles import fetch, version_named

    bot = (await rpcs(client).get_bot(name=name)).bot
    newest = next((each.version for each in bot.versions), "")
    chosen = version_named(bot, version or bot.version or newest)
    # The version is the server's text, and must not choose where files go.
    folder = out or Path(f"{name}-{chosen.version}".replace("/", "_"))
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise Failure(f"{folder} exists already, so nothing was written. Choose another with --out.")
    bundle = await fetch(client, bot.name, chosen)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".salvo-") as scratch:
        try:
            unpack(bundle, Path(scratch, "files"))
        except BundleError as error:
            raise Failure(f"The server's bundle cannot be unpacked. {error}") from None
        folder.mkdir(exist_ok=True)
        for entry in Path(scratch, "files").iterdir():
            entry.rename(folder / entry.name)
    yield {
        "name": bot.name,
        "version": chosen.version,
        "folder": str(folder),
        "run": chosen.run,
        "params": list(chosen.params),
    }


async def logs(
    client: "Client",
    name: NameArgument,
    match: Annotated[
        str, typer.Option(metavar="ID", help="One match. Without it, the last trial and the newest matches.")
    ] = "",
) -> Rows:
    """Show what a hosted bot printed, and its faults.

    Example: salvo bot logs ada-bot
    """
    for log in (await rpcs(client).get_bot_logs(name=name, match_id=match)).logs:
        yield {
            "match_id": log.match_id or None,
            "version": log.version,
            "time_ms": log.time_ms,
            "text": log.text,
            "cut": log.cut,
            "faults": fault_rows(log.faults),
        }


def fault_rows(faults: Iterable["BotFault"]) -> list[Row]:
    return [{"kind": fault.kind, "message": fault.message} for fault in faults]


def _bot_row(bot: "HostedBot") -> Row:
    from salvo.v1.hosting_pb2 import VersionState

    return {
        "name": bot.name,
        "version": bot.version or None,
        "stopped": bot.stopped,
        "ladder": bot.ladder,
        "running": bot.running,
        "versions": [
            {
                "version": each.version,
                "state": VersionState.Name(each.state).removeprefix("VERSION_STATE_").lower(),
                "submitted_ms": each.submitted_ms,
                "rules": list(each.rules),
                "run": each.run,
                "params": list(each.params),
                "bytes": each.bundle_bytes,
                "faults": fault_rows(each.faults),
            }
            for each in bot.versions
        ],
    }
