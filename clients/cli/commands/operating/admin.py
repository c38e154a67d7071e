"""`salvo admin`: operating a service. Every command needs the admin scope, which local mode hands out."""

from typing import TYPE_CHECKING, Annotated

import typer

from salvo.cli.commands.operating.admin_erase import erase, rename
from salvo.cli.commands.operating.admin_grades import (
    deadline,
    draw_deadline,
    draw_grades,
    grade_columns,
    grades,
)
from salvo.cli.commands.operating.admin_ladder import (
    ban,
    bench,
    clock,
    close_season,
    log,
    open_season,
    pause,
    readmit,
    resume,
)
from salvo.cli.commands.operating.admin_roster import roster
from salvo.cli.commands.operating.admin_rules import rules
from salvo.cli.commands.operating.admin_status import retry, status
from salvo.cli.commands.operating.admin_void import void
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
from salvo.cli.drawing.ladder_tables import ladders_table, void_report
from salvo.cli.drawing.service_status import draw_status
from salvo.cli.drawing.tables import Row
from salvo.cli.failure import Failure
from salvo.cli.options import duration_option
from salvo.cli.session.rpcs import rpcs

if TYPE_CHECKING:
    from salvo.sdk import Client
    from salvo.v1.admin_pb2 import Invitation


async def accounts(client: "Client") -> Rows:
    """List all accounts.

    Example: salvo admin accounts
    """
    from salvo.sdk._connection.answers import decode_player

    async for account in rpcs(client).list_accounts(page_size=1000):
        yield {"name": account.name, "kind": decode_player(account).kind}


async def players(client: "Client", name: NameArgument) -> Rows:
    """List an account's players.

    Example: salvo admin players ada
    """
    from salvo.sdk._connection.answers import decode_player

    for player in (await rpcs(client).list_account_players(account=name)).players:
        yield {"name": player.name, "kind": decode_player(player).kind, "version": player.version}


async def create(client: "Client", name: NameArgument, kind: KindOption = "person") -> Rows:
    """Make an account for someone, and print its first token.

    Example: salvo admin create ada
    """
    from salvo.sdk._connection.answers import KIND_NUMBER

    made = await rpcs(client).add_account(name=name, kind=KIND_NUMBER[kind])
    yield {"name": made.player.name, "token": made.token}


async def tokens(client: "Client", name: NameArgument) -> Rows:
    """List an account's tokens.

    Example: salvo admin tokens ada
    """
    for grant in (await rpcs(client).list_account_tokens(account=name)).grants:
        yield grant_row(grant)


async def issue(
    client: "Client", name: NameArgument, scopes: ScopesOption = "play,account", label: LabelOption = ""
) -> Rows:
    """Make a token for an account, with any scopes.

    Example: salvo admin issue ada --scopes play,load
    """
    made = await rpcs(client).issue_token(account=name, scopes=scope_numbers(scopes), label=label)
    yield {**grant_row(made.grant), "token": made.token}


async def revoke(client: "Client", name: NameArgument, id: IdArgument) -> Rows:
    """End an account's token, and its open streams.

    Example: salvo admin revoke ada 3f2a9c01b7de
    """
    await rpcs(client).revoke_account_token(account=name, id=id)
    yield {"revoked": id}


async def invite(
    client: "Client",
    uses: Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="Accounts it can make.")] = 1,
    expires: Annotated[float | None, duration_option("--expires", "How long it lasts (7d).")] = None,
    label: LabelOption = "",
) -> Rows:
    """Make a code with which people can register.

    Example: salvo admin invite --uses 30 --expires 2d
    """
    if expires is not None and expires < 1:
        raise Failure("--expires is at least 1s.")
    made = await rpcs(client).create_invitation(
        uses=uses, lifetime_ms=int((expires or 0) * 1000), label=label
    )
    yield {**_invitation_row(made.invitation), "code": made.code}


async def invitations(client: "Client") -> Rows:
    """List the invitations that can still be used.

    Example: salvo admin invitations
    """
    for invitation in (await rpcs(client).list_invitations()).invitations:
        yield _invitation_row(invitation)


async def uninvite(client: "Client", id: IdArgument) -> Rows:
    """End an invitation. The accounts that it made remain.

    Example: salvo admin uninvite 3f2a9c01b7de
    """
    await rpcs(client).revoke_invitation(id=id)
    yield {"revoked": id}


def _invitation_row(it: "Invitation") -> Row:
    return {"id": it.id, "label": it.label, "uses_left": it.uses_left, "expires_ms": it.expires_ms}


admin = typer.Typer(
    name="admin", no_args_is_help=True, help="Operate a service.\n\nExample: salvo admin accounts"
)
admin.command()(row_command(status, ["admin"], draw=draw_status))
for _command in (accounts, players, create, tokens, issue, revoke, invite, invitations, uninvite):
    admin.command()(row_command(_command, ["admin"]))
for _change in (pause, resume, clock):
    admin.command()(row_command(_change, ["admin"], draw=ladders_table))
for _act in (bench, ban, readmit, retry, erase, rename, log):
    admin.command()(row_command(_act, ["admin"]))
admin.command()(row_command(deadline, ["admin"], draw=draw_deadline))
admin.command()(row_command(grades, ["admin"], draw=draw_grades, sheet_columns=grade_columns))
admin.command()(row_command(void, ["admin"], draw=void_report))

_season = typer.Typer(
    name="season",
    no_args_is_help=True,
    help='Open and close seasons.\n\nExample: salvo admin season open spring --reason "Spring term"',
)
_season.command("open")(row_command(open_season, ["admin"]))
_season.command("close")(row_command(close_season, ["admin"]))
admin.add_typer(_season)
admin.add_typer(roster)
admin.add_typer(rules)
