"""`salvo score`: how many shots a bot needs to sink fleets, uniform or from a file."""

import json
from typing import Annotated

import typer

from salvo.cli import options
from salvo.cli.commands.bots import offline
from salvo.cli.inputs.params import ParamOption, params_of
from salvo.cli.reports.destinations import check_writable
from salvo.cli.text import plain, tell


def score(
    bot: offline.BotArgument,
    rules: options.RulesOption = options.DEFAULT_RULES,
    games: Annotated[
        int, typer.Option(min=1, max=offline.MOST_GAMES, metavar="N", help="How many fleets to sink.")
    ] = 1000,
    fleets: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Fire at these fleets in turn: JSON lines, or match records."),
    ] = None,
    seed: offline.SeedOption = None,
    workers: offline.WorkersOption = None,
    shot_time: offline.ShotTimeOption = None,
    records: offline.RecordsOption = None,
    report: offline.ReportOption = None,
    param: ParamOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Count the shots that a bot needs to sink random fleets. It needs no server.

    A game in which the bot fails counts as a shot at every square, and makes the exit status 1.

    Example: salvo score my_bot.py --rules classic --games 2000
    """
    from salvo.cli.inputs.fleet_list import fleets_in
    from salvo.cli.reports.bot_report import bot_report
    from salvo.sdk._arena.series import ArenaSeries
    from salvo.sdk._arena.tally import BotTally

    rule_set, clock = options.rules_of(rules), offline.clock(shot_time)
    check_writable(records, report)
    params, targets = (params_of(param),), fleets_in(fleets, rule_set) if fleets else ()
    if len(targets) > games:
        tell(f"Only the first {games:,} fleets are used. For them all, give --games {len(targets)}.")
    series = ArenaSeries((bot,), rule_set, offline.chosen_seed(seed), clock, params=params, fleets=targets)
    tally = BotTally(series.names[0], rule_set)

    def so_far() -> str:
        return f"{tally.score()[0]:.2f} shots"

    with offline.measured(series.repeated(games), games, workers, records, so_far) as run:
        for game in run:
            tally.add(game, 0)

    mean, stderr = tally.score()
    spread = "" if stderr is None else f" ± {stderr:.2f} (standard error)"
    line = f"{tally.name} sinks a {rule_set.name} fleet in {mean:.2f} shots{spread}. Games: {tally.games:,}."
    summary = {
        "games": tally.games,
        "mean_shots": round(mean, 4),
        "stderr": None if stderr is None else round(stderr, 4),
        "errors": tally.errors,
        "rules": rule_set.name,
        "seed": series.seed,
    }
    print(json.dumps(summary) if as_json else plain(line))
    if report:
        report.write_bytes(bot_report(series, [line], [tally]))
    offline.conclude(run, [tally])
