"""`salvo serve`. An option left out falls to its SALVO_* variable, and then to the default in Settings."""

from pathlib import Path
from typing import Annotated

import typer

from salvo.cli.failure import Failure, Status
from salvo.cli.options import duration_option


def serve(
    context: typer.Context,
    listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Where to take calls.  [default: 127.0.0.1:50051]")
    ] = None,
    metrics: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Where to serve Prometheus metrics.")
    ] = None,
    redis: Annotated[
        str | None, typer.Option(metavar="URL", help="The store. Without it, a private one.")
    ] = None,
    data_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the private store keeps its data.")
    ] = None,
    no_house: Annotated[bool | None, typer.Option("--no-house", help="Do not start the house bots.")] = None,
    log_level: Annotated[
        str | None, typer.Option(metavar="LEVEL", help="debug, info, warning or error.")
    ] = None,
    keep_matches: Annotated[
        float | None, duration_option("--keep-matches", "How long an ended match is kept.  [default: 7d]")
    ] = None,
    wait_replicas: Annotated[
        int | None,
        typer.Option(metavar="N", help="Store replicas that must have a move before it is acknowledged."),
    ] = None,
    account_matches: Annotated[
        int | None, typer.Option(metavar="N", help="The most live matches for an account.  [default: 1000]")
    ] = None,
    account_players: Annotated[
        int | None, typer.Option(metavar="N", help="The most players for an account.  [default: 100]")
    ] = None,
) -> None:
    """Run one replica of the server. Each option also reads SALVO_<OPTION>.

    Example: salvo serve --metrics 127.0.0.1:9464
    """
    from pydantic import ValidationError

    from salvo.sdk.house import BOTS
    from salvo.server.serve import serve
    from salvo.server.settings import Settings
    from salvo.server.store.private import StoreMissing

    try:
        settings = Settings(**{name: value for name, value in context.params.items() if value is not None})
    except ValidationError as invalid:
        faults = (
            "".join(f"--{part}: ".replace("_", "-") for part in error["loc"])
            + error["msg"].removeprefix("Value error, ")
            for error in invalid.errors()
        )
        raise Failure("; ".join(faults) + ".") from None
    try:
        serve(settings, list(BOTS))
    except StoreMissing as missing:
        raise Failure(str(missing), Status.UNREACHABLE) from None
    except (OSError, ValueError) as error:
        raise Failure(str(error)) from None
