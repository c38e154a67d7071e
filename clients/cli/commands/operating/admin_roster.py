"""`salvo admin roster`: bringing in a class list, and seeing how the class is getting on."""

from typing import TYPE_CHECKING, Annotated

import typer

from salvo.cli.commands.rows.row_command import Rows, row_command
from salvo.cli.drawing.tables import Row, table
from salvo.cli.session.rpcs import rpcs
from salvo.cli.text import tell

if TYPE_CHECKING:
    from salvo.sdk import Client

_PERSON = ("account", "name", "email", "id")
_SHEET = (*_PERSON, "token", "link")


async def import_list(
    client: "Client",
    file: Annotated[str, typer.Argument(metavar="FILE", help="The class list: CSV or a workbook.")],
) -> Rows:
    """Make an account for each student of a class list.

    A student who has one is brought up to date. A token is printed only once, when its account is made.
    With --csv, this prints a sheet for a mail merge.

    Example: salvo admin roster import class.xlsx --csv > sign-ins.csv
    """
    from salvo.cli.inputs.roster import read_roster
    from salvo.v1.classes_pb2 import RosterRow

    listed = [RosterRow(name=it.name, email=it.email, id=it.id, line=it.line) for it in read_roster(file)]
    site = (await rpcs(client).get_server()).web_url
    imported = (await rpcs(client).import_roster(rows=listed)).rows
    made = sum(bool(each.token) for each in imported)
    tell(f"New accounts: {made}. Already on the roster: {len(imported) - made}.")
    for each in imported:
        row: Row = {key: getattr(each, key) for key in _PERSON}
        if each.token:
            row["token"] = each.token
            if site:
                row["link"] = f"{site}/account#token={each.token}"
        yield row


async def show(client: "Client") -> Rows:
    """Show who has signed in, their bots, and their last hand-in.

    Example: salvo admin roster show
    """
    for person in (await rpcs(client).list_roster()).people:
        yield {key: getattr(person, key) for key in _PERSON} | {
            "players": list(person.players),
            "signed_in": person.signed_in,
            "last_hand_in_ms": person.last_hand_in_ms or None,
            "failing": person.failing,
        }


def _imported_table(rows: list[Row]) -> list[str]:
    return table([{key: row.get(key) for key in (*_PERSON, "token")} for row in rows])


roster = typer.Typer(
    name="roster", no_args_is_help=True, help="Keep a class's list.\n\nExample: salvo admin roster show"
)
roster.command("import")(
    row_command(import_list, ["admin"], draw=_imported_table, sheet_columns=lambda _: _SHEET)
)
roster.command()(row_command(show, ["admin"], draw=table))
