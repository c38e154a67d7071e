"""`salvo arena`: which bot is stronger. With two, every figure is from the first bot's side."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from salvo.cli import options
from salvo.cli.commands.bots import offline
from salvo.cli.failure import Failure
from salvo.cli.inputs.params import NumberedParamOption, params_by_bot
from salvo.cli.reports.destinations import check_writable
from salvo.cli.text import plain

if TYPE_CHECKING:
    from salvo.sdk._arena.tally import BotTally
    from salvo.sdk._arena.verdict import Estimate

MOST_BOTS = 32
ROUND_ROBIN_GAMES = 200


def arena(
    first: offline.BotArgument,
    second: offline.BotArgument,
    others: Annotated[
        list[str] | None, typer.Argument(metavar="BOT", help="More bots, for a round robin.")
    ] = None,
    rules: options.RulesOption = options.DEFAULT_RULES,
    games: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=offline.MOST_GAMES,
            metavar="N",
            help=f"For each two bots. If none: until the answer is known; "
            f"{ROUND_ROBIN_GAMES} in a round robin.",
        ),
    ] = None,
    same_fleets: Annotated[
        bool, typer.Option("--same-fleets", help="Have both fire at the same random fleets, to cancel luck.")
    ] = False,
    seed: offline.SeedOption = None,
    workers: offline.WorkersOption = None,
    shot_time: offline.ShotTimeOption = None,
    records: offline.RecordsOption = None,
    report: offline.ReportOption = None,
    param: NumberedParamOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Compare two bots, or rate three or more, with no server.

    Games come in pairs, with the first shot swapped. A bot that fails loses that game, and makes the exit
    status 1.

    Example: salvo arena my_bot.py house:hunter --rules classic
    """
    from salvo.cli.reports.bot_report import bot_report
    from salvo.sdk._arena.series import SERIES_GAMES, ArenaSeries
    from salvo.sdk._arena.tally import BotTally
    from salvo.sdk._arena.verdict import MOST_GAMES, SequentialTest, elo, fixed_estimate

    bots = (first, second, *(others or ()))
    if len(bots) > MOST_BOTS:
        raise Failure(f"A round robin takes at most {MOST_BOTS} bots, and these are {len(bots)}.")
    rule_set, clock = options.rules_of(rules), offline.clock(shot_time)
    check_writable(records, report)
    params = params_by_bot(param, len(bots))
    series = ArenaSeries(
        bots, rule_set, offline.chosen_seed(seed), clock, same_fleets=same_fleets, params=params
    )
    if others:
        from salvo.cli.commands.bots.round_robin import round_robin  # It loads numpy.

        return round_robin(series, games or ROUND_ROBIN_GAMES, workers, records, report, as_json)
    tallies = [BotTally(name, rule_set) for name in series.players]
    won, test = bytearray(), SequentialTest()

    def score() -> str:
        return f"wins {tallies[0].wins:,}-{tallies[1].wins:,}"

    with offline.measured(series.repeated(games or MOST_GAMES), games, workers, records, score) as run:
        for game in run:
            for seat, tally in enumerate(tallies):
                tally.add(game, seat)
            won.append(game.winner == 0)
            if len(won) % SERIES_GAMES == 0:
                test.add(sum(won[-SERIES_GAMES:]))
                if games is None and test.settled:
                    break

    # Whoever stops a run has seen its score, and only the sequential interval allows for that.
    estimate = (
        fixed_estimate(won)
        if len(won) == games
        else test.estimate(won[len(won) // SERIES_GAMES * SERIES_GAMES :])
    )
    lines = _in_words(tallies, estimate, sequential=games is None and not run.stopped)
    rates = dict(zip(("", "_low", "_high"), estimate, strict=True))
    summary = {
        "games": len(won),
        "wins": [tally.wins for tally in tallies],
        "verdict": estimate.verdict,
        **{f"win_rate{end}": round(rate, 4) for end, rate in rates.items()},
        **{f"elo{end}": (gap := elo(rate)) and round(gap, 1) for end, rate in rates.items()},
        "errors": [tally.errors for tally in tallies],
        "rules": rule_set.name,
        "seed": series.seed,
    }
    print(json.dumps(summary) if as_json else plain("\n".join(lines)))
    if report:
        report.write_bytes(bot_report(series, lines, tallies))
    offline.conclude(run, tallies)


def _in_words(tallies: list["BotTally"], estimate: "Estimate", *, sequential: bool) -> list[str]:
    from salvo.sdk._arena.verdict import ERROR_RATE, MARGIN, MOST_GAMES, elo

    def points(rate: float) -> str:
        gap = elo(rate)
        return f"{round(gap):+}" if gap is not None else "+∞" if rate else "-∞"

    (one, other), (rate, low, high) = tallies, estimate
    if estimate.verdict != "undecided":
        verdict = f"{(one if estimate.verdict == 'first' else other).name} is stronger."
    elif low >= 0.5 - MARGIN and high <= 0.5 + MARGIN:
        verdict = f"Undecided: neither bot wins more than {0.5 + MARGIN:.0%} of games in the long run."
    else:
        verdict = "Undecided: these games do not tell the bots apart."
    interval = f"{1 - ERROR_RATE:.0%} interval"
    lines = [
        verdict,
        f"{one.name} won {one.wins:,} and {other.name} won {other.wins:,}, under {one.rules.name} rules.",
        f"Win rate of {one.name}: {rate:.1%} ({interval} {low:.1%} to {high:.1%}).",
        f"Elo difference: {points(rate)} ({interval} {points(low)} to {points(high)}).",
    ]
    if sequential:
        lines.append(
            f"The sequential test stopped after {one.games:,} games "
            f"(error rate {ERROR_RATE:.0%}, margin ±{MARGIN:.0%}, at most {MOST_GAMES:,} games)."
        )
    return lines
