"""The `salvo admin` commands that erase an account and take a name away."""

import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated

import typer

from salvo.cli.commands.operating.admin_ladder import ReasonOption
from salvo.cli.commands.rows.ladder_rows import PlayerArgument
from salvo.cli.commands.rows.row_command import Rows
from salvo.cli.failure import Failure
from salvo.cli.session.rpcs import rpcs
from salvo.cli.text import plain

if TYPE_CHECKING:
    from salvo.sdk import Client
    from salvo.v1.admin_pb2 import EraseAccountResponse, RenamePlayerResponse


async def erase(
    client: "Client",
    account: Annotated[str, typer.Argument(metavar="ACCOUNT", help="The account's name.")],
    reason: ReasonOption,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> Rows:
    """Erase a person's data, tokens, bots and names for good. Their games stay, under other names.

    Example: salvo admin erase ada --reason "Asked to be erased" --yes
    """
    if not yes and not (sys.stdin.isatty() and typer.confirm(plain(f"Erase {account} for good?"), err=True)):
        raise Failure("Nothing was erased. An erasure cannot be undone, so confirm it with --yes.")
    await _until_finished(lambda: rpcs(client).erase_account(account=account, reason=reason))
    yield {"erased": account}


async def rename(
    client: "Client",
    player: PlayerArgument,
    reason: ReasonOption,
    to: Annotated[str, typer.Option(metavar="NAME", help="The new name, in place of a random one.")] = "",
) -> Rows:
    """Take a name away from a player, for good.

    The player keeps its games and rating. No one can register the name again.

    Example: salvo admin rename ada_ --reason "Imitates ada"
    """
    name = await _until_finished(
        lambda: rpcs(client).rename_player(player=player, new_name=to, reason=reason)
    )
    yield {"renamed": player, "name": name}


async def _until_finished(ask: Callable[[], Awaitable["EraseAccountResponse | RenamePlayerResponse"]]) -> str:
    from salvo.sdk import Code, Refusal

    answer = await ask()
    try:
        while not answer.finished:
            answer = await ask()
    except Refusal as refusal:
        if refusal.code is not Code.NOT_FOUND:  # The old name is gone: the work ended between two calls.
            raise
    return answer.name
