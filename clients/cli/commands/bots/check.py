"""`salvo bot check`: a bot's conduct under every preset. It judges faults, never strength."""

import json
import sys
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any

import typer

from salvo.cli import options
from salvo.cli.commands.bots import offline
from salvo.cli.failure import ExitStatus, Failure
from salvo.cli.inputs.params import ParamOption, params_of
from salvo.cli.text import tell

if TYPE_CHECKING:
    from salvo.sdk._arena.series import BotFault, TrialResult
    from salvo.server.engine.clock import TimeControl
    from salvo.server.engine.rules import Rules

_GAMES = 10
_SHOT_SECONDS = 1
_KINDS = {
    "crash": "a crash",
    "illegal": "an illegal move",
    "slow": "a slow answer",
    "memory": "too much memory",
}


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
    shot_time: offline.ShotTimeOption = _SHOT_SECONDS,
    param: ParamOption = None,
    sandbox: Annotated[
        bool,
        typer.Option("--sandbox", help="Play a host's trial, in its sandbox. BOT may be a folder or zip."),
    ] = False,
    run: Annotated[
        str | None,
        typer.Option("--run", metavar="BOT", help="With --sandbox, the bot within a folder or zip."),
    ] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Look for a bot's illegal moves, crashes and slow answers.

    It plays every preset, and exits with 1 if it finds one.

    Example: salvo bot check my_bot.py
    """
    from salvo.cli.commands.bots.faults import report
    from salvo.server.engine.rules import PRESETS

    rule_sets = [options.rules_of(rules)] if rules else list(PRESETS.values())
    params = params_of(param)
    if sandbox:
        from salvo.cli.commands.bots.sandbox_check import sandboxed

        if workers or shot_time != _SHOT_SECONDS:
            raise Failure("--sandbox plays as a host does, so it takes no --workers or --shot-time.")
        results = sandboxed(bot, run, params, rule_sets, seed)
    elif run:
        raise Failure("--run goes with --sandbox. Without it, give the bot itself as BOT.")
    else:
        clock = offline.clock(shot_time)
        results = ((bot, _unconfined(bot, params, it, seed, clock, workers)) for it in rule_sets)
    passed = True
    warnings: set[str] = set()
    for rule_set, (spec, (games, faults, slowest_ms, warned)) in zip(rule_sets, results, strict=True):
        warnings.update(warned)
        passed = passed and not faults
        if as_json:
            result = {"rules": rule_set.name, "passed": not faults, "games": games}
            print(
                json.dumps(result | {"slowest_ms": round(slowest_ms, 2), "faults": list(map(_json, faults))})
            )
        elif faults:
            found = " and ".join(dict.fromkeys(_KINDS[fault.kind] for fault in faults))
            print(f"{rule_set.name}: FAILED, with {found}.")
        else:
            took = "under 1" if slowest_ms < 1 else f"{slowest_ms:.0f}"  # A sandbox counts whole ms.
            print(f"{rule_set.name}: passed {games} games. The slowest shot took {took} ms.")
        sys.stdout.flush()
        for fault in faults:
            report(fault.error, spec, params)
            print(file=sys.stderr)
    for warning in sorted(warnings):
        tell(f"Warning: {warning}")
    if not passed:
        raise typer.Exit(ExitStatus.NO)


def _unconfined(
    bot: str, params: dict[str, str], rules: "Rules", seed: int, clock: "TimeControl", workers: int | None
) -> "TrialResult":
    from salvo.sdk._arena.series import TrialResult, distinct_faults, trial_series

    trials = trial_series(bot, params, rules, seed, clock, _GAMES)
    with closing(offline.played(trials, len(trials) * _GAMES, workers)) as results:
        games = list(results)
    return TrialResult(
        len(games),
        distinct_faults(fault for game in games for fault in game.faults),
        1000 * max(game.slowest_shots[-1] for game in games),
        tuple(warning for game in games for warning in game.warnings),
    )


def _json(fault: "BotFault") -> dict[str, Any]:
    from salvo.sdk._game.view import match_of
    from salvo.server.engine.records.record import position_record

    position = position_record(match_of(fault.error.view))
    return {"kind": fault.kind, "message": fault.error.message, "seat": fault.seat, "position": position}
