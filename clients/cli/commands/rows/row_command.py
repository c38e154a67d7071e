"""Commands that make a few calls and print rows. They share their connection options and both outputs.

Such a command is an async generator that takes a client first and yields one dictionary for each row.
"""

import inspect
import json
from collections.abc import AsyncIterator, Callable, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any

import typer

from salvo.cli import options
from salvo.cli.failure import Failure
from salvo.cli.reports.spreadsheet import csv_lines
from salvo.cli.text import plain

Row = dict[str, Any]
Rows = AsyncIterator[Row]

_SHARED = [
    inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
    for name, annotation, default in (
        ("server", options.ServerOption, options.DEFAULT_SERVER),
        ("token", options.TokenOption, None),
        ("tls", options.TlsOption, False),
        ("tls_ca", options.TlsCaOption, None),
        ("as_json", options.JsonOption, False),
    )
]
_CSV = inspect.Parameter(
    "as_csv",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")],
)


def connected(
    command: Callable[..., Rows],
    scopes: Sequence[str] = (),
    *,
    sign_in: bool = True,
    draw: Callable[[list[Row]], list[str]] | None = None,
    csv_columns: Sequence[str] = (),
) -> Callable[..., None]:
    """The command as Typer takes it. Without `sign_in`, its client has only a token that was given.

    `draw` turns the rows into lines for people, in place of a table. `csv_columns` gives it --csv.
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
        if as_csv:
            lines = csv_lines(csv_columns, found)
        elif as_json:
            lines = [json.dumps(row) for row in found]
        else:
            lines = draw(found) if draw else table(found, turned=len(found) == 1 and not csv_columns)
        for line in lines:
            print(plain(line))

    _client, *parameters = inspect.signature(command).parameters.values()
    parameters += [*_SHARED, _CSV] if csv_columns else _SHARED
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return run


def table(rows: list[Row], turned: bool = False) -> list[str]:
    """A single row reads better `turned` on its side, where a token has a line to itself."""
    if not rows:
        return ["None."]
    cells = [[key.removesuffix("_ms").replace("_", " ") for key in rows[0]]]
    cells += [[_cell(key, value) for key, value in row.items()] for row in rows]
    if turned:
        cells = [list(pair) for pair in zip(*cells, strict=True)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]


def moment(time_ms: int) -> str:
    return f"{datetime.fromtimestamp(time_ms / 1000, UTC):%Y-%m-%d %H:%M} UTC"


def _cell(key: str, value: Any) -> str:
    if value is None:
        return "-"
    if key.endswith("_ms"):
        return moment(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ",".join(value) if isinstance(value, list) else str(value) or "-"
