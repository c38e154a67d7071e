"""Options that several commands share, so that each has one spelling, one meaning and one help text."""

import math
import os
import re
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from salvo.cli.failure import Failure

if TYPE_CHECKING:
    from salvo.server.engine.clock import TimeControl
    from salvo.server.engine.rules import Rules

DEFAULT_SERVER = "127.0.0.1:50051"
DEFAULT_RULES = "classic"
DEFAULT_OPPONENT = "house:hunter"

_SECONDS_IN = {"ms": 0.001, "s": 1, "": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_DURATION = re.compile(r"([0-9]{1,9}(?:\.[0-9]{0,9})?|\.[0-9]{1,9}) ?([a-z]*)")


def parse_duration(text: str) -> float:
    """The seconds in `5`, `1.5s`, `500ms`, `2m`, `1h` or `7d`; raise ValueError for anything else."""
    found = _DURATION.fullmatch(text.strip().lower())
    if found is None or found[2] not in _SECONDS_IN:
        raise ValueError(f"{text[:40]!r} is not a time. Write seconds, or add a unit: 5, 500ms, 2m, 1h.")
    return float(found[1]) * _SECONDS_IN[found[2]]


def duration_option(name: str, help: str, variable: str | None = None, *, forever: bool = False) -> Any:
    """An option whose value reaches the command as seconds. `forever` allows that word, as infinity."""

    def parse(value: str | float) -> float:
        if forever and str(value).strip().lower() == "forever":
            return math.inf
        try:
            return parse_duration(str(value))
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None

    return typer.Option(name, envvar=variable, parser=parse, metavar="TIME", help=help)


def parse_when(text: str) -> int:
    """A date or a time from now, as milliseconds since 1970."""
    with suppress(ValueError):
        date = datetime.fromisoformat(text.strip())
        if 1971 <= date.year <= 9000:
            return round(date.timestamp() * 1000)
    if text.strip()[-1:].isalpha():  # Without a unit, a year would pass for seconds.
        with suppress(ValueError):
            return round((time.time() + parse_duration(text)) * 1000)
    raise typer.BadParameter(
        f"{text[:40]!r} is neither a time from now, like 90s or 10m, nor a date from 1971 to 9000, "
        "like 2031-06-01, 2031-06-01T18:00 or 2031-06-01T18:00Z."
    )


def when_option(name: str, help: str) -> Any:
    return typer.Option(
        name, parser=parse_when, metavar="WHEN", help=f"{help} A time from now, or an ISO 8601 date."
    )


def preset(name: str) -> "Rules":
    """The preset called `name`."""
    from salvo.server.engine.refusal import Refusal
    from salvo.server.engine.rules import rules_named

    try:
        return rules_named(name)
    except Refusal as refusal:
        raise Failure(f"{refusal.message} For other rules, even a server's, give their TOML file.") from None


def names_a_file(rules: str) -> bool:
    """Whether `--rules` gives a file. No rule set's name has a dot or a slash, and a preset's comes first."""
    return bool({".", "/"} & set(rules)) or (
        rules.strip().lower() not in rule_set_names() and os.path.isfile(rules)
    )


def rules_of(rules: str) -> "Rules":
    """The preset or the file that `--rules` gives."""
    from salvo.cli.inputs.files import read_rules_file

    return read_rules_file(rules) if names_a_file(rules) else preset(rules)


def rules_name(rules: str) -> str:
    """The name by which to ask a server for what `--rules` gives."""
    return rules_of(rules).name if names_a_file(rules) else rules.strip().lower()


ServerOption = Annotated[
    str,
    typer.Option(
        "--server",
        envvar="SALVO_SERVER",
        metavar="HOST:PORT",
        help="The server, or its replicas with commas. ws:// or wss:// names its HTTP port.",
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
TlsOption = Annotated[bool, typer.Option("--tls", envvar="SALVO_TLS", help="Connect with TLS.")]
TlsCaOption = Annotated[
    Path | None,
    typer.Option(
        "--tls-ca", envvar="SALVO_TLS_CA", metavar="FILE", help="Connect with TLS, trusting this authority."
    ),
]


def rule_set_names() -> list[str]:
    from salvo.server.engine.rules import PRESETS

    return list(PRESETS)


_RULES = typer.Option(
    "--rules",
    envvar="SALVO_RULES",
    metavar="RULES",
    autocompletion=rule_set_names,
    help="classic, salvo, russian, volley, one that the server has added, or a TOML file.",
)
RulesOption = Annotated[str, _RULES]
OptionalRulesOption = Annotated[str | None, _RULES]
NameOption = Annotated[
    str | None,
    typer.Option(
        "--name", envvar="SALVO_NAME", metavar="NAME", help="Play as this player of your account, new or not."
    ),
]
PrivateOption = Annotated[bool, typer.Option("--private", help="Hide a new match from spectators.")]
TournamentOption = Annotated[
    str | None,
    typer.Option("--tournament", metavar="NAME", help="Enter this tournament, and play it through."),
]
JsonOption = Annotated[
    bool, typer.Option("--json", envvar="SALVO_JSON", help="Print JSON alone, one object to a line.")
]
AsciiOption = Annotated[
    bool, typer.Option("--ascii", envvar="SALVO_ASCII", help="Draw with ASCII characters alone.")
]
CyrillicOption = Annotated[
    bool, typer.Option("--cyrillic", envvar="SALVO_CYRILLIC", help="Give the columns Russian letters.")
]
PlainOption = Annotated[
    bool,
    typer.Option(
        "--plain", envvar="SALVO_PLAIN", help="Write line by line, as for a screen reader or a pipe."
    ),
]

PlacementTimeOption = Annotated[float | None, duration_option("--placement-time", "Time to place a fleet.")]
ShotTimeOption = Annotated[float | None, duration_option("--shot-time", "Time for each shot.")]
ReserveOption = Annotated[float | None, duration_option("--reserve", "Time that slow shots draw on.")]
OnTimeoutOption = Annotated[
    Literal["forfeit", "auto_shot"] | None,
    typer.Option("--on-timeout", help="What happens to a seat that has no time left."),
]


def time_control(
    defaults: "TimeControl",
    placement: float | None,
    shot: float | None,
    reserve: float | None,
    policy: str | None,
) -> "TimeControl | None":
    """What the four clock options ask for, or None to leave the choice to the server."""
    from salvo.server.engine.clock import TimeControl, TimeoutPolicy

    if (placement, shot, reserve, policy) == (None, None, None, None):
        return None

    def milliseconds(seconds: float | None, default: int) -> int:
        # The API's field holds no more. The server refuses far less, and names its limit.
        return default if seconds is None else min(round(seconds * 1000), 2**32 - 1)

    return TimeControl(
        milliseconds(placement, defaults.placement_ms),
        milliseconds(shot, defaults.shot_ms),
        milliseconds(reserve, defaults.reserve_ms),
        TimeoutPolicy(policy or defaults.policy),
    )
