"""`salvo serve`. An option left out falls to its SALVO_* variable, and then to the default in Settings."""

from pathlib import Path
from typing import Annotated, Any

import typer

from salvo.cli.commands.operating.host import require_sandbox
from salvo.cli.failure import ExitStatus, Failure
from salvo.cli.options import duration_option


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def serve(
    context: typer.Context,
    listen: Annotated[str | None, _option("HOST:PORT", "Where to take calls (127.0.0.1:50051).")] = None,
    metrics: Annotated[str | None, _option("HOST:PORT", "Where to serve Prometheus metrics.")] = None,
    web: Annotated[
        str | None,
        _option("HOST:PORT", "Where to serve the site and HTTP, or off (local mode: 127.0.0.1:8051)."),
    ] = None,
    web_url: Annotated[str | None, _option("URL", "The site's public address, with any path.")] = None,
    web_readers: Annotated[str | None, _option("WHO", "Who may read: anyone or members (anyone).")] = None,
    redis: Annotated[str | None, _option("URL", "The store. Without it, a private one.")] = None,
    data_dir: Annotated[Path | None, _option("DIR", "Where the private store keeps its data.")] = None,
    no_house: Annotated[bool, typer.Option("--no-house", help="Do not start the house bots.")] = False,
    log_level: Annotated[str | None, _option("LEVEL", "debug, info, warning or error (info).")] = None,
    host_patience: Annotated[
        float | None,
        duration_option("--host-patience", "Void a game with no host after (10m).", "SALVO_HOST_PATIENCE"),
    ] = None,
    keep_matches: Annotated[
        float | None, duration_option("--keep-matches", "Keep ended matches (7d).", "SALVO_KEEP_MATCHES")
    ] = None,
    keep_rated: Annotated[
        float | None,
        duration_option(
            "--keep-rated", "Keep rated and tournament games (forever).", "SALVO_KEEP_RATED", forever=True
        ),
    ] = None,
    wait_replicas: Annotated[int | None, _option("N", "Store replicas that must have a move (0).")] = None,
    connection_age: Annotated[
        float | None,
        duration_option(
            "--connection-age", "Make clients reconnect this often (never).", "SALVO_CONNECTION_AGE"
        ),
    ] = None,
    tls_cert: Annotated[Path | None, _option("FILE", "The server's certificate chain, in PEM.")] = None,
    tls_key: Annotated[Path | None, _option("FILE", "Its private key, in PEM.")] = None,
    plaintext: Annotated[
        bool, typer.Option("--plaintext", help="Serve beyond loopback without TLS.")
    ] = False,
    registration: Annotated[str | None, _option("MODE", "open, invitation or closed.")] = None,
    operator_token: Annotated[str | None, _option("TOKEN", "A token with every scope.")] = None,
    address_accounts: Annotated[int | None, _option("N", "An address's new accounts an hour (60).")] = None,
    replica_matches: Annotated[int | None, _option("N", "Live matches on this replica (100000).")] = None,
    account_matches: Annotated[int | None, _option("N", "An account's live matches (1000).")] = None,
    account_challenges: Annotated[int | None, _option("N", "An account's open challenges (500).")] = None,
    account_streams: Annotated[int | None, _option("N", "An account's streams on this replica (64).")] = None,
    account_commands: Annotated[
        int | None, _option("N", "An account's commands a second here (2000).")
    ] = None,
    account_players: Annotated[int | None, _option("N", "An account's players (100).")] = None,
    anonymous_commands: Annotated[
        int | None, _option("N", "Commands a second for readers with no token (2000).")
    ] = None,
    host_bots: Annotated[
        bool, typer.Option("--host-bots", help="As --hosting, and run the bots on this machine.")
    ] = False,
    hosting: Annotated[bool, typer.Option("--hosting", help="Take hand-ins, for hosts to run.")] = False,
    bundle_mib: Annotated[int | None, _option("N", "MiB in a bot's bundle (20).")] = None,
    unpacked_mib: Annotated[int | None, _option("N", "MiB in a bundle once unpacked (100).")] = None,
    bot_log_kib: Annotated[int | None, _option("N", "KiB of a hosted bot's log for a match (64).")] = None,
    bot_logs: Annotated[int | None, _option("N", "Match logs kept of a hosted bot (100).")] = None,
    bot_versions: Annotated[int | None, _option("N", "Versions kept of a hosted bot (10).")] = None,
    account_bots: Annotated[int | None, _option("N", "An account's hosted bots (5).")] = None,
    account_hand_ins: Annotated[int | None, _option("N", "An account's hand-ins an hour (30).")] = None,
) -> None:
    """Run one replica of the server. Defaults are in brackets, and each option also reads SALVO_<OPTION>.

    Example: salvo serve --metrics 127.0.0.1:9464
    """
    from pydantic import ValidationError

    from salvo.sdk.house import BOTS
    from salvo.server.serve import serve
    from salvo.server.settings import Settings
    from salvo.server.store.local.private import StoreMissing

    given = {
        name: value for name, value in context.params.items() if value is not None and value is not False
    }
    try:
        settings = Settings(**given)
    except ValidationError as invalid:
        faults = (
            "".join(f"--{part}: ".replace("_", "-") for part in error["loc"])
            + error["msg"].removeprefix("Value error, ")
            for error in invalid.errors()
        )
        raise Failure("; ".join(faults) + ".") from None
    if settings.host_bots:
        require_sandbox()
    try:
        serve(settings, list(BOTS))
    except StoreMissing as missing:
        raise Failure(str(missing), ExitStatus.UNREACHABLE) from None
    except (OSError, ValueError) as error:
        raise Failure(str(error)) from None
