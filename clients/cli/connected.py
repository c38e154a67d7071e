"""Commands that make a few calls and print rows. They share their connection options and both outputs.

Such a command is an async generator that takes a client first and yields one dictionary for each row.
"""

import inspect
import json
from collections.abc import AsyncIterator, Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from salvo.cli import options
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


def connected(
    command: Callable[..., Rows], scopes: Sequence[str] = (), *, sign_in: bool = True
) -> Callable[..., None]:
    """The command as Typer takes it. Without `sign_in`, its client has only a token that was given."""

    def run(*, server: str, token: str | None, tls: bool, tls_ca: Any, as_json: bool, **own: Any) -> None:
        import asyncio

        from salvo.cli.sign_in import signed_in
        from salvo.sdk import Client

        async def rows() -> list[Row]:
            async with (
                signed_in(server, token, scopes=scopes, tls=tls, ca_file=tls_ca)
                if sign_in
                else Client(server, (token or "").strip(), tls=tls, ca_file=tls_ca)
            ) as client:
                return [row async for row in command(client, **own)]

        found = asyncio.run(rows())
        for line in map(json.dumps, found) if as_json else _table(found):
            print(plain(line))

    _client, *parameters = inspect.signature(command).parameters.values()
    parameters += _SHARED
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return run


def _table(rows: list[Row]) -> list[str]:
    """A single row is turned on its side, where a token has a line to itself."""
    if not rows:
        return ["None."]
    cells = [[key.removesuffix("_ms").replace("_", " ") for key in rows[0]]]
    cells += [[_cell(key, value) for key, value in row.items()] for row in rows]
    if len(rows) == 1:
        cells = [list(pair) for pair in zip(*cells, strict=True)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]


def _cell(key: str, value: Any) -> str:
    if key.endswith("_ms"):
        return f"{datetime.fromtimestamp(value / 1000, UTC):%Y-%m-%d %H:%M} UTC"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ",".join(value) if isinstance(value, list) else str(value) or "-"
