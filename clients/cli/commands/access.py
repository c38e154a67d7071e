"""What the commands that print rows share: their calls, the options of accounts, and how a token is shown."""

import secrets
from collections.abc import AsyncGenerator
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from salvo.cli.commands.connected import Row

if TYPE_CHECKING:
    from salvo.sdk import Client
    from salvo.v1.accounts_pb2 import Grant

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The account's name.")]
IdArgument = Annotated[str, typer.Argument(metavar="ID", help="The id that the list shows.")]
KindOption = Annotated[Literal["person", "bot"], typer.Option(help="What the account's own player is.")]
LabelOption = Annotated[str, typer.Option(metavar="TEXT", help="A note of what it is for.")]
ScopesOption = Annotated[
    str, typer.Option(metavar="LIST", help="With commas: read, play, account, load, house, admin.")
]


_SERVICES = {
    "accounts": "AccountService",
    "admin": "AdminService",
    "ladder": "LadderService",
    "tournaments": "TournamentService",
}


async def call(client: "Client", rpc: str, /, **fields: Any) -> Any:
    """Call any service but MatchService. A request that has a request_id is given one."""
    return await client._call(*_prepared(rpc, fields))


async def listed(client: "Client", rpc: str, entries: str, /, **fields: Any) -> AsyncGenerator[Any]:
    """What is in the field `entries` of every page, to the last."""
    async for page in client._pages(*_prepared(rpc, {"page_size": 100, **fields})):
        for entry in getattr(page, entries):
            yield entry


def _prepared(rpc: str, fields: dict[str, Any]) -> tuple[Any, Any]:
    file = next(file for file in _SERVICES if hasattr(import_module(f"salvo.v1.{file}_pb2"), f"{rpc}Request"))
    request_class = getattr(import_module(f"salvo.v1.{file}_pb2"), f"{rpc}Request")
    stub = getattr(import_module(f"salvo.v1.{file}_pb2_grpc"), f"{_SERVICES[file]}Stub")
    if "request_id" in request_class.DESCRIPTOR.fields_by_name:
        fields["request_id"] = secrets.token_hex(16)
    return lambda to: getattr(stub(to), rpc), request_class(**fields)


def scope_numbers(scopes: str) -> list[int]:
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
