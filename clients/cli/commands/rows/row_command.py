"""Commands that make a few calls and print rows. They share their connection options and both outputs.

Such a command is an async generator that takes a client first and yields one dictionary for each row.
"""

import inspect
import json
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Annotated, Any

import typer

from salvo._spreadsheet import csv_lines, sheet_bytes
from salvo.cli import options
from salvo.cli.drawing.tables import Row, table
from salvo.cli.failure import Failure
from salvo.cli.text import plain

Rows = AsyncIterator[Row]


def _option(name: str, annotation: object, default: object) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


_SHARED = [
    _option("server", options.ServerOption, options.DEFAULT_SERVER),
    _option("token", options.TokenOption, None),
    _option("tls", options.TlsOption, False),
    _option("tls_ca", options.TlsCaOption, None),
    _option("as_json", options.JsonOption, False),
]
_CSV = _option("as_csv", Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")], False)


def row_command(
    command: Callable[..., Rows],
    scopes: Sequence[str] = (),
    *,
    sign_in: bool = True,
    draw: Callable[[list[Row]], list[str]] | None = None,
    csv_columns: Sequence[str] = (),
    sheet_columns: Callable[[dict[str, Any]], Sequence[str]] | None = None,
) -> Callable[..., None]:
    """The command as Typer takes it. Without `sign_in`, its client has only a token that was given.

    `draw` turns the rows into lines for people, in place of a table. `csv_columns` gives it --csv. So does
    `sheet_columns`, for rows with people's names: it is given the command's own options.
    """

    def run(*, server: str, token: str | None, tls: bool, tls_ca: Any, as_json: bool, **own: Any) -> None:
        import asyncio

        from salvo.cli.session.sign_in import signed_in
        from salvo.sdk import Client

        as_csv = own.pop("as_csv", False)
        if as_csv and as_json:
            raise Failure("Give only one of --csv and --json.")

        async def rows() -> list[Row]:
            async with (
                signed_in(server, token, scopes=scopes, tls=tls, ca_file=tls_ca)
                if sign_in
                else Client(server, (token or "").strip(), tls=tls, ca_file=tls_ca)
            ) as client:
                return [row async for row in command(client, **own)]

        found = asyncio.run(rows())
        if as_csv and sheet_columns:
            sys.stdout.buffer.write(sheet_bytes(sheet_columns(own), found))
            return
        if as_csv:
            lines = csv_lines(csv_columns, found)
        elif as_json:
            lines = [json.dumps(row) for row in found]
        else:
            lines = draw(found) if draw else table(found, turned=len(found) == 1 and not csv_columns)
        for line in lines:
            print(plain(line))

    _client, *parameters = inspect.signature(command).parameters.values()
    parameters += [*_SHARED, _CSV] if csv_columns or sheet_columns else _SHARED
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return run
