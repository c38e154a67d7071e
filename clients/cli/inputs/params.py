"""`--param`, on each command that takes a BOT."""

import re
from collections.abc import Sequence
from typing import Annotated

import typer

from salvo.cli.failure import Failure

MAX_PARAMS = 100
MAX_PARAM_CHARACTERS = 4096

ParamOption = Annotated[
    list[str] | None,
    typer.Option("--param", metavar="NAME=VALUE", help="Set an attribute of the bot. Repeat it for more."),
]
NumberedParamOption = Annotated[
    list[str] | None,
    typer.Option(
        "--param", metavar="N:NAME=VALUE", help="Set an attribute of the Nth bot. Repeat it for more."
    ),
]


def params_by_bot(given: Sequence[str] | None, bots: int) -> tuple[dict[str, str], ...]:
    """Each bot's parameters, by name."""
    if len(given or ()) > MAX_PARAMS:
        raise Failure(f"--param can be given at most {MAX_PARAMS} times.")
    params: tuple[dict[str, str], ...] = tuple({} for _ in range(bots))
    for text in given or ():
        if len(text) > MAX_PARAM_CHARACTERS:
            raise Failure(f"A --param has at most {MAX_PARAM_CHARACTERS:,} characters.")
        found = re.fullmatch(r"(?:([0-9]{1,4}):)?\s*([\w.-]+)\s*=(.*)", text, re.DOTALL)
        if not found or (bots > 1 and not found[1]):
            form = "N:NAME=VALUE for the Nth bot, like 1:depth=3" if bots > 1 else "NAME=VALUE, like depth=3"
            raise Failure(f"Cannot read --param {text[:60]!r}. Write {form}.")
        number, name, value = int(found[1] or 1), found[2], found[3]
        if not 1 <= number <= bots:
            raise Failure(
                f"--param {text[:60]!r} is for bot {number}, but the bots are numbered 1 to {bots}."
            )
        if params[number - 1].setdefault(name, value) != value:
            raise Failure(f"--param gives {name} two values.")
    return params


def params_of(given: Sequence[str] | None) -> dict[str, str]:
    return params_by_bot(given, 1)[0]
