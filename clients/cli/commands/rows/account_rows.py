"""What `salvo account` and `salvo admin` share: the options about accounts, and a token as a row."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from salvo.cli.drawing.tables import Row

if TYPE_CHECKING:
    from salvo.v1.accounts_pb2 import Grant, Scope

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The account's name.")]
IdArgument = Annotated[str, typer.Argument(metavar="ID", help="The id that the list shows.")]
KindOption = Annotated[Literal["person", "bot"], typer.Option(help="What the account's own player is.")]
LabelOption = Annotated[str, typer.Option(metavar="TEXT", help="A note of what it is for.")]
ScopesOption = Annotated[
    str, typer.Option(metavar="LIST", help="With commas: read, play, account, load, house, admin.")
]


def scope_numbers(scopes: str) -> list["Scope.ValueType"]:
    from salvo.sdk._connection.answers import scope_number

    return [scope_number(name) for name in scopes.lower().replace(",", " ").split()]


def grant_row(grant: "Grant") -> Row:
    from salvo.sdk._connection.answers import scope_names

    return {
        "id": grant.id,
        "account": grant.account,
        "scopes": list(scope_names(grant.scopes)),
        "label": grant.label,
        "created_ms": grant.created_ms,
        "local": grant.local,
    }
