"""`salvo fleet`: judging and drawing layouts with the server's own engine, and no server."""

import json
from random import SystemRandom
from typing import Annotated

import typer

from salvo.cli.failure import ExitStatus
from salvo.cli.options import DEFAULT_RULES, JsonOption, RulesOption, rules_of

MAX_COUNT = 10_000_000

fleet = typer.Typer(
    name="fleet",
    no_args_is_help=True,
    help="Check a fleet, or draw one at random.\n\nExample: salvo fleet random --rules russian",
)


@fleet.command()
def check(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A list or a picture; - for standard input.")],
    rules: RulesOption = DEFAULT_RULES,
    as_json: JsonOption = False,
) -> None:
    """Read a fleet and judge it. Exits with 1 if it is illegal.

    Example: salvo fleet check fleet.txt --rules salvo
    """
    from salvo.cli.drawing.boards import draw_fleet
    from salvo.cli.drawing.terminal import Terminal
    from salvo.cli.inputs.files import read_fleet_file
    from salvo.server.engine.fleet import Fault, IllegalFleet
    from salvo.server.engine.records.record import fleet_json

    rule_set = rules_of(rules)
    faults: tuple[Fault, ...] = ()
    try:
        ships = read_fleet_file(file, rule_set)
    except IllegalFleet as illegal:
        ships, faults = illegal.ships, illegal.faults
    if as_json:
        listed = [{"kind": f.kind, "message": f.message, "squares": list(map(str, f.cells))} for f in faults]
        print(json.dumps({"legal": not faults, "fleet": fleet_json(ships), "faults": listed}))
    else:
        terminal = Terminal()
        terminal.say(draw_fleet(rule_set, ships))
        terminal.say(f"\n{'Illegal' if faults else 'Legal'} under the {rule_set.name} rules:")
        for line in [fault.message for fault in faults] or map(str, ships):
            terminal.say(f"  {line}")
    if faults:
        raise typer.Exit(ExitStatus.NO)


@fleet.command()
def random(
    rules: RulesOption = DEFAULT_RULES,
    count: Annotated[int, typer.Option(min=1, max=MAX_COUNT, metavar="N", help="How many to draw.")] = 1,
    as_json: JsonOption = False,
) -> None:
    """Draw layouts, every legal one being equally likely.

    Example: salvo fleet random --rules russian > fleet.txt
    """
    from salvo.cli.drawing.boards import draw_fleet
    from salvo.cli.drawing.terminal import Terminal
    from salvo.server.engine.layouts import random_fleet
    from salvo.server.engine.records.record import fleet_json

    rule_set, rng, terminal = rules_of(rules), SystemRandom(), Terminal()
    for index in range(count):
        ships = random_fleet(rule_set, rng)
        if as_json:
            print(json.dumps({"fleet": fleet_json(ships)}))
            continue
        if index:
            print()
        if terminal.is_terminal:  # A file gets the list alone, which reads back as the same fleet.
            terminal.say(draw_fleet(rule_set, ships))
        print(*ships, sep="\n")
