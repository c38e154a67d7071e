"""Options that several commands share, so that each has one spelling, one meaning and one help text."""

import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from salvo.server.engine.rules import Rules

DEFAULT_SERVER = "127.0.0.1:50051"
DEFAULT_RULES = "classic"

_SECONDS_IN = {"ms": 0.001, "s": 1, "": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_DURATION = re.compile(r"([0-9]{1,9}(?:\.[0-9]{0,9})?|\.[0-9]{1,9}) ?([a-z]*)")
_ADDRESS = re.compile(r"(?:[\w.-]{1,253}|\[[0-9a-f:.]{2,45}\]):([0-9]{1,5})", re.ASCII)


def parse_duration(text: str) -> float:
    """The seconds in `5`, `1.5s`, `500ms`, `2m`, `1h` or `7d`; raise ValueError for anything else."""
    found = _DURATION.fullmatch(text.strip().lower())
    if found is None or found[2] not in _SECONDS_IN:
        raise ValueError(f"{text[:40]!r} is not a time. Write seconds, or add a unit: 5, 500ms, 2m, 1h.")
    return float(found[1]) * _SECONDS_IN[found[2]]


def duration_option(name: str, help: str) -> Any:
    """An option whose value reaches the command as seconds."""

    def parse(value: str | float) -> float:
        try:
            return parse_duration(str(value))
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None

    return typer.Option(name, parser=parse, metavar="TIME", help=help)


def _parse_server(text: str) -> str:
    addresses = [address.strip().lower() for address in text.split(",")]
    for address in addresses:
        found = _ADDRESS.fullmatch(address)
        if found is None or not 0 < int(found[1]) < 65536:
            raise typer.BadParameter(f"{address[:80]!r} is not HOST:PORT, like {DEFAULT_SERVER}.")
    return ",".join(addresses)


def preset(name: str) -> "Rules":
    """The rule set that `--rules` names, for commands that need no server."""
    from salvo.server.engine.rules import rules_named

    return rules_named(name)


ServerOption = Annotated[
    str,
    typer.Option(
        "--server",
        envvar="SALVO_SERVER",
        parser=_parse_server,
        metavar="HOST:PORT",
        help="The server, or several of its replicas separated by commas.",
    ),
]
TokenOption = Annotated[
    str | None,
    typer.Option(
        "--token",
        envvar="SALVO_TOKEN",
        metavar="TOKEN",
        help="Sign in with this instead of the saved token.",
    ),
]
RulesOption = Annotated[
    str,
    typer.Option("--rules", envvar="SALVO_RULES", metavar="RULES", help="classic, salvo or russian."),
]
JsonOption = Annotated[
    bool, typer.Option("--json", envvar="SALVO_JSON", help="Print JSON alone, one object to a line.")
]

PlacementTimeOption = Annotated[float | None, duration_option("--placement-time", "Time to place a fleet.")]
ShotTimeOption = Annotated[float | None, duration_option("--shot-time", "Time for each shot.")]
ReserveOption = Annotated[float | None, duration_option("--reserve", "Time that slow shots draw on.")]
