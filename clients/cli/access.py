"""What `salvo account` and `salvo admin` share: their options, their calls, and how a token is shown."""

import secrets
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from salvo.cli.connected import Row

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


async def call(client: "Client", rpc: str, **fields: Any) -> Any:
    """Call AccountService or AdminService. A request that has a request_id is given one."""
    from salvo.v1 import accounts_pb2, accounts_pb2_grpc, admin_pb2, admin_pb2_grpc

    stub: Any = accounts_pb2_grpc.AccountServiceStub
    request_class = getattr(accounts_pb2, f"{rpc}Request", None)
    if request_class is None:
        stub, request_class = admin_pb2_grpc.AdminServiceStub, getattr(admin_pb2, f"{rpc}Request")
    if "request_id" in request_class.DESCRIPTOR.fields_by_name:
        fields["request_id"] = secrets.token_hex(16)
    return await client._call(lambda to: getattr(stub(to), rpc), request_class(**fields))


def scope_numbers(scopes: str) -> list[int]:
    from salvo.sdk._answers import scope_number

    return [scope_number(name) for name in scopes.lower().replace(",", " ").split()]


def grant_row(grant: "Grant") -> Row:
    from salvo.sdk._answers import scope_names

    return {
        "id": grant.id,
        "account": grant.account,
        "scopes": list(scope_names(grant.scopes)),
        "label": grant.label,
        "created_ms": grant.created_ms,
        "local": grant.local,
    }
