"""`salvo arena` with three or more bots: a table of ratings, and who beat whom."""

import json
from pathlib import Path

from salvo.cli.commands.bots import offline
from salvo.cli.drawing.tables import Row, table
from salvo.cli.reports.bot_report import bot_report
from salvo.cli.text import plain
from salvo.sdk._arena.round_robin import RatedBot, RoundRobin
from salvo.sdk._arena.series import ArenaSeries


def round_robin(
    field: ArenaSeries,
    games: int,
    workers: int | None,
    records: Path | None,
    report: Path | None,
    as_json: bool,
) -> None:
    robin = RoundRobin(field, games)

    def score() -> str:
        return "wins " + "-".join(f"{tally.wins:,}" for tally in robin.tallies)

    with offline.measured(robin.series(), robin.total, workers, records, score) as run:
        for game in run:
            robin.add(game)

    rated = robin.ratings()
    lines, rows = _in_words(rated), _standings(robin, rated)
    if as_json:
        for tally, rating, low, high in rated:
            figures = {"rating": round(rating, 1), "low": round(low, 1), "high": round(high, 1)}
            counts = {"games": tally.games, "wins": tally.wins, "errors": tally.errors}
            print(json.dumps({"name": tally.name, **figures, **counts}))
    else:
        print(plain("\n".join([lines[0], "", *table(rows), "", *lines[1:]])))
    if report:
        report.write_bytes(bot_report(field, lines, [bot.tally for bot in rated], rows))
    offline.conclude(run, robin.tallies)


def _standings(robin: RoundRobin, rated: list[RatedBot]) -> list[Row]:
    return [
        {
            "#": place,
            "bot": tally.name,
            "rating": round(rating),
            "95% interval": f"{low:.0f} to {high:.0f}",
            "games": tally.games,
            **{
                f"v {number}": f"{robin.wins(tally, other)}-{robin.wins(other, tally)}"
                if other is not tally
                else None
                for number, (other, *_) in enumerate(rated, 1)
            },
        }
        for place, (tally, rating, low, high) in enumerate(rated, 1)
    ]


def _in_words(rated: list[RatedBot]) -> list[str]:
    best, *others = rated
    if close := [bot.tally.name for bot in others if bot.high >= best.low]:
        verdict = f"{best.tally.name} leads, but its interval overlaps that of {', '.join(close)}."
    else:
        verdict = f"{best.tally.name} is the strongest."
    games = sum(bot.tally.wins for bot in rated)
    return [
        verdict,
        f"{games:,} games under {best.tally.rules.name} rules. Ratings are Elo points, with a mean of 1500.",
        "Column v 1 has each bot's wins and losses against bot 1, and so on.",
    ]
