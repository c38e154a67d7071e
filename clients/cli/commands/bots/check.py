"""`salvo bot check`: a bot's conduct under every rule set. It judges faults, never strength."""

import json
import sys
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any

import typer

from salvo.cli import options
from salvo.cli.commands.bots import offline
from salvo.cli.failure import ExitStatus
from salvo.cli.inputs.params import ParamOption, params_of
from salvo.cli.text import tell

if TYPE_CHECKING:
    from salvo.sdk._arena.series import BotFault

_GAMES = range(10)
_KINDS = {"crash": "a crash", "illegal": "an illegal move", "slow": "a slow answer"}


def check(
    bot: offline.BotArgument,
    rules: Annotated[
        str | None,
        typer.Option(
            "--rules", metavar="RULES", autocompletion=options.rule_set_names, help="Only this rule set."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1, metavar="K", help="Play other games.")] = 0,
    workers: offline.WorkersOption = None,
    shot_time: offline.ShotTimeOption = 1,
    param: ParamOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Look for a bot's illegal moves, crashes and slow answers.

    It plays every rule set, and exits with 1 if it finds one.

    Example: salvo bot check my_bot.py
    """
    from salvo.cli.commands.bots.faults import report
    from salvo.sdk._arena.series import ArenaSeries
    from salvo.server.engine.rules import PRESETS

    rule_sets = [options.preset(rules)] if rules else list(PRESETS.values())
    params = params_of(param)
    clock, passed = offline.clock(shot_time), True
    warnings: set[str] = set()
    for rule_set in rule_sets:
        # Alone, the bot reaches every endgame. Against hunter it has the other seat, is hit, and may lose.
        trials = [
            ArenaSeries(
                bots, rule_set, seed, clock, _GAMES, until_fault=True, params=({}, params)[-len(bots) :]
            )
            for bots in ((bot,), ("house:hunter", bot))
        ]
        with closing(offline.played(trials, len(trials) * len(_GAMES), workers)) as results:
            games = list(results)
        warnings.update(*(game.warnings for game in games))
        faults = _distinct([fault for game in games for fault in game.faults])
        slowest_ms = 1000 * max(game.slowest_shots[-1] for game in games)
        passed = passed and not faults
        if as_json:
            result = {"rules": rule_set.name, "passed": not faults, "games": len(games)}
            print(
                json.dumps(result | {"slowest_ms": round(slowest_ms, 2), "faults": list(map(_json, faults))})
            )
        elif faults:
            found = " and ".join(dict.fromkeys(_KINDS[fault.kind] for fault in faults))
            print(f"{rule_set.name}: FAILED, with {found}.")
        else:
            print(f"{rule_set.name}: passed {len(games)} games. The slowest shot took {slowest_ms:.1f} ms.")
        sys.stdout.flush()
        for fault in faults:
            report(fault.error, bot, params)
            print(file=sys.stderr)
    for warning in sorted(warnings):
        tell(f"Warning: {warning}")
    if not passed:
        raise typer.Exit(ExitStatus.NO)


def _distinct(faults: list["BotFault"]) -> list["BotFault"]:
    """The first fault of each kind in each of the bot's methods, whose name opens the message."""
    first: dict[tuple[str, str], BotFault] = {}
    for fault in faults:
        first.setdefault((fault.kind, fault.error.message.partition("(")[0]), fault)
    return list(first.values())


def _json(fault: "BotFault") -> dict[str, Any]:
    from salvo.sdk._game.view import match_of
    from salvo.server.engine.records.record import position_record

    position = position_record(match_of(fault.error.view))
    return {"kind": fault.kind, "message": fault.error.message, "seat": fault.seat, "position": position}
