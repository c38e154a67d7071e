"""`salvo admin rules`: a server's own rule sets."""

from typing import TYPE_CHECKING, Annotated

import typer

from salvo.cli.commands.rows.row_command import Rows, row_command
from salvo.cli.session.rpcs import rpcs

if TYPE_CHECKING:
    from salvo.sdk import Client


async def add(
    client: "Client", file: Annotated[str, typer.Argument(metavar="FILE", help="The rules, in TOML.")]
) -> Rows:
    """Give the server a rule set, with its own ladders. It can never be changed or removed.

    Example: salvo admin rules add autumn.toml
    """
    from salvo._wire.game import encode_rules
    from salvo.cli.inputs.files import read_rules_file

    added = read_rules_file(file)
    await rpcs(client).add_rules(rules=encode_rules(added))
    yield {"added": added.name}


rules = typer.Typer(
    name="rules", no_args_is_help=True, help="Add rule sets.\n\nExample: salvo admin rules add autumn.toml"
)
rules.command()(row_command(add, ["admin"]))
