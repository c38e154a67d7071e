"""The page that `--report` writes for `salvo score` and `salvo arena`."""

from collections.abc import Sequence

from salvo.cli.drawing.tables import Row
from salvo.cli.reports.plots import ShadedSea, ShadedSquare, histogram
from salvo.cli.reports.rendering import render
from salvo.sdk._arena.series import ArenaGame, ArenaSeries
from salvo.sdk._arena.tally import OPENING_SHOTS, BotTally
from salvo.server.engine.cell import LATIN_COLUMNS


def bot_report(
    series: ArenaSeries, findings: Sequence[str], tallies: Sequence[BotTally], standings: Sequence[Row] = ()
) -> bytes:
    """A round robin has `standings`, and a plot for each bot, since a page has only two colours."""
    plotted = [[tally] for tally in tallies] if standings else [tallies]
    bots = [
        {
            "name": tally.name,
            "errors": tally.errors,
            "habits": _habits(tally, series.same_fleets, tone),
            "worst_games": [_board(tally, game, seat, tone) for game, seat in tally.worst],
        }
        for group in plotted
        for tone, tally in enumerate(group)
        if tally.games
    ]
    span = [shots for tally in tallies for shots in tally.shots_to_win]
    return render(
        "bot_report.html",
        title=f"A round robin of {len(tallies)} bots"
        if standings
        else " against ".join(tally.name for tally in tallies),
        findings=findings,
        seed=series.seed,
        same_fleets=series.same_fleets,
        standings=standings,
        shots_to_win=[
            plot
            for group in plotted
            if (plot := histogram({tally.name: tally.shots_to_win for tally in group}, span))
        ],
        bots=bots,
    )


def _habits(tally: BotTally, same_fleets: bool, tone: int) -> list[ShadedSea]:
    cells = tally.rules.sea.cells
    places = "The fleets that it was given" if same_fleets else "Where it places its ships"
    maps = {
        f"Where it fires its first {OPENING_SHOTS} shots": [tally.opened[at] for at in range(len(cells))],
        "Where it fires in a whole game": [tally.fired[at] for at in range(len(cells))],
        places: [tally.placed[cell] for cell in cells],
    }
    figures = []
    for caption, counts in maps.items():
        most = max(1, *counts)
        squares = [
            ShadedSquare(
                f"{100 * count / tally.games:.0f}", count / most, f"{cell}: {count / tally.games:.1%}"
            )
            for cell, count in zip(cells, counts, strict=True)
        ]
        figures.append(ShadedSea(caption, LATIN_COLUMNS[: tally.rules.width], squares, tone))
    return figures


def _board(tally: BotTally, game: ArenaGame, seat: int, tone: int) -> ShadedSea:
    shots = {square: str(number) for number, square in enumerate(game.shots[seat], 1)}
    ships = {cell: ship.name for ship in game.fleets[1 - seat] for cell in ship.cells}
    squares = []
    for index, cell in enumerate(tally.rules.sea.cells):
        shade = 0 if cell not in ships else 1 if index in shots else 0.35
        squares.append(ShadedSquare(shots.get(index, ""), shade, f"{cell}: {ships.get(cell, 'water')}"))
    outcome = ("won" if game.winner == seat else "lost") + ("" if game.played_out else " by a fault")
    caption = f"Game {game.number + 1}: {outcome}, {len(shots)} shots"
    return ShadedSea(caption, LATIN_COLUMNS[: tally.rules.width], squares, tone)
