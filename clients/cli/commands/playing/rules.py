"""`salvo rules`: listing rule sets, and judging a file of new ones with the server's own engine."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from salvo.cli.drawing.tables import Row, table
from salvo.cli.failure import ExitStatus, Failure
from salvo.cli.options import JsonOption, TlsCaOption, TlsOption, TokenOption
from salvo.cli.text import one_line, tell

if TYPE_CHECKING:
    from salvo.server.engine.rules import Rules

rules = typer.Typer(
    name="rules",
    no_args_is_help=True,
    help="List rule sets, or check a file of new ones.\n\nExample: salvo rules check autumn.toml",
)


@rules.command("list")
def list_rules(
    server: Annotated[
        str | None,
        typer.Option("--server", envvar="SALVO_SERVER", metavar="HOST:PORT", help="List this server's."),
    ] = None,
    token: TokenOption = None,
    tls: TlsOption = False,
    tls_ca: TlsCaOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the presets, or all the rule sets of a server.

    Example: salvo rules list --server 127.0.0.1:50051
    """
    import asyncio

    from salvo.cli.session.sign_in import signed_in
    from salvo.server.engine.records.record import rules_json
    from salvo.server.engine.rules import PRESETS

    async def offered(address: str) -> "list[Rules]":
        async with signed_in(address, token, tls=tls, ca_file=tls_ca) as client:
            return await client.list_rules()

    found = asyncio.run(offered(server)) if server else list(PRESETS.values())
    if as_json:
        print(*(json.dumps(rules_json(each)) for each in found), sep="\n")
        return
    print(*table([_row(each) for each in found]), sep="\n")
    if not server:
        tell("These are the presets. Give --server for the rule sets that a server has added.")


@rules.command()
def check(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A TOML file; - for standard input.")],
    as_json: JsonOption = False,
) -> None:
    """Judge a rule set. Exits with 1 if it cannot be played.

    Example: salvo rules check autumn.toml
    """
    from salvo.cli.inputs.files import read_text
    from salvo.server.engine.notation.rules_text import UnplayableRules, UnreadableRules, read_rules

    faults: tuple[str, ...] = ()
    try:
        heading, lines = "These rules can be played:", table([_row(read_rules(read_text(file)))], turned=True)
    except UnreadableRules as error:
        raise Failure(f"{file}: {error}") from None
    except UnplayableRules as error:
        heading, lines, faults = "These rules cannot be played:", list(error.faults), error.faults
    if as_json:
        print(json.dumps({"playable": not faults, "faults": faults}))
    else:
        print(heading, *map(one_line, lines), sep="\n  ")
    if faults:
        raise typer.Exit(ExitStatus.NO)


def _row(rule_set: "Rules") -> Row:
    from salvo.server.engine.rules import SHIPS_AFLOAT

    return {
        "name": rule_set.name,
        "sea": f"{rule_set.width}x{rule_set.height}",
        "shots": "ships afloat" if rule_set.shots == SHIPS_AFLOAT else rule_set.shots,
        "may_touch": rule_set.ships_may_touch,
        "fire_again": rule_set.fire_again_on_hit,
        "names_hits": rule_set.hit_names_ship,
        "marks_water": rule_set.mark_water,
        "lengths": " ".join(str(ship.length) for ship in rule_set.fleet),
    }
