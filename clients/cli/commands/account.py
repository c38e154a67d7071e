"""`salvo account`: one's own account, players and tokens. A token is printed only when it is made."""

import getpass
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from salvo.cli.commands.rows.account_rows import (
    IdArgument,
    KindOption,
    LabelOption,
    NameArgument,
    ScopesOption,
    grant_row,
    scope_numbers,
)
from salvo.cli.commands.rows.row_command import Rows, row_command
from salvo.cli.failure import Failure
from salvo.cli.session.rpcs import rpcs

if TYPE_CHECKING:
    from salvo.sdk import Client
    from salvo.v1.accounts_pb2 import CreateTokenResponse, RotateTokenResponse


async def show(client: "Client") -> Rows:
    """Show the account, and the token in use.

    Example: salvo account show
    """
    from salvo._wire.tokens import id_of

    own = await client.get_account()
    names = [player.name for player in own.players]
    yield {"name": own.name, "players": names, "token_id": id_of(client.token), "scopes": list(own.scopes)}


async def create(
    client: "Client",
    name: NameArgument,
    invitation: Annotated[str, typer.Option(metavar="CODE", help="From the server's operator.")] = "",
    kind: KindOption = "person",
) -> Rows:
    """Make an account, and use it on this server from now on. Any earlier one stays saved.

    Example: salvo account create ada --invitation CODE
    """
    from salvo.cli.session.credentials import editing_credentials
    from salvo.cli.session.sign_in import save_token

    with editing_credentials():
        pass  # A token that could not be saved would take the name, and the invitation, with it.
    await client.create_account(name, kind=kind, invitation=invitation)
    save_token(client, name)
    async for row in show(client):
        yield row


async def login(client: "Client") -> Rows:
    """Save a token for this server. Without --token, it is read from standard input.

    Example: salvo account login --server salvo.example.org:50051 --tls
    """
    from salvo.cli.session.sign_in import save_token

    if not client.token:
        client.token = (getpass.getpass("Token: ") if sys.stdin.isatty() else sys.stdin.readline(500)).strip()
    if not client.token:
        raise Failure("Give the token on standard input, or with --token.")
    own = await client.get_account()
    if own.name == "operator" and "account" in own.scopes and await _own_label(client) is None:
        # The token in the server's settings cannot be revoked, so one that can is saved in its place.
        client.token = (await rpcs(client).create_token(label="login")).token
    save_token(client, own.name)
    async for row in show(client):
        yield row


async def use(client: "Client", name: NameArgument) -> Rows:
    """Switch to another account that is saved for this server.

    Example: salvo account use ada
    """
    from salvo.cli.session.sign_in import use_saved

    await use_saved(client, name)
    async for row in show(client):
        yield row


async def _own_label(client: "Client") -> str | None:
    """The label of the token in use, or None if the store does not hold that token."""
    from salvo._wire.tokens import id_of

    grants = (await rpcs(client).list_tokens()).grants
    return next((grant.label for grant in grants if grant.id == id_of(client.token)), None)


async def players(client: "Client") -> Rows:
    """List the account's players. --name makes one in the commands that play.

    Example: salvo account players
    """
    for player in (await client.get_account()).players:
        yield player._asdict()


async def tokens(client: "Client") -> Rows:
    """List the account's tokens.

    Example: salvo account tokens
    """
    from salvo._wire.tokens import id_of

    for grant in (await rpcs(client).list_tokens()).grants:
        yield {**grant_row(grant), "current": grant.id == id_of(client.token)}


async def issue(client: "Client", scopes: ScopesOption = "play", label: LabelOption = "") -> Rows:
    """Make another token, with some of this one's scopes.

    Example: salvo account issue --scopes play --label "my bot"
    """
    made = await rpcs(client).create_token(scopes=scope_numbers(scopes), label=label)
    yield {**grant_row(made.grant), "token": made.token}


async def rotate(
    client: "Client",
    id: Annotated[str, typer.Argument(metavar="[ID]", help="The token in use, if left out.")] = "",
) -> Rows:
    """Replace a token, in the saved credentials too. The old one ends.

    Example: salvo account rotate
    """
    from salvo._wire.tokens import id_of
    from salvo.cli.session.credentials import replace_token

    own = id_of(client.token)
    made: RotateTokenResponse | CreateTokenResponse
    if id not in ("", own):
        made = await rpcs(client).rotate_token(id=id)
        replace_token(id, made.token)
    else:
        # In steps, so that neither a lost answer nor a failed save leaves the account without a token.
        if (label := await _own_label(client)) is None:
            raise Failure("This token is set by the server's --operator-token. Change it there.")
        made = await rpcs(client).create_token(label=label)
        replace_token(own, made.token)
        client.token = made.token
        await _end_if_alive(client, own)
    yield {**grant_row(made.grant), "token": made.token}


async def _end_if_alive(client: "Client", token_id: str) -> None:
    from salvo.sdk import Code, Refusal

    try:
        await rpcs(client).revoke_token(id=token_id)
    except Refusal as refusal:
        if refusal.code is not Code.NOT_FOUND:
            raise


async def revoke(
    client: "Client",
    id: IdArgument,
    force: Annotated[bool, typer.Option("--force", help="End it even if it is the token in use.")] = False,
) -> Rows:
    """End a token, and its open streams.

    Example: salvo account revoke 3f2a9c01b7de
    """
    from salvo._wire.tokens import id_of
    from salvo.v1.accounts_pb2 import SCOPE_ACCOUNT

    # The token in use can manage the account, so ending any other never locks its owner out.
    if id == id_of(client.token) and not force:
        grants = (await rpcs(client).list_tokens()).grants
        is_last = not any(grant.id != id and SCOPE_ACCOUNT in grant.scopes for grant in grants)
        cost = (
            "the last that can manage the account: without it, only an operator can let you back in"
            if is_last
            else "ending it signs you out"
        )
        raise Failure(
            f"This is the token in use, and {cost}. "
            "Replace it with salvo account rotate, or add --force to end it."
        )
    await rpcs(client).revoke_token(id=id)
    yield {"revoked": id}


account = typer.Typer(
    name="account", no_args_is_help=True, help="Your account and its tokens.\n\nExample: salvo account show"
)
for _command in (show, create, login, use, players, tokens, issue, rotate, revoke):
    account.command()(row_command(_command, sign_in=_command not in (create, login, use)))
