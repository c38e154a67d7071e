"""The page that `--report` writes for `salvo score` and `salvo arena`."""

from collections.abc import Sequence

from salvo.cli.reports.plots import ShadedSea, ShadedSquare, histogram
from salvo.cli.reports.rendering import render
from salvo.sdk._arena.series import ArenaGame, ArenaSeries
from salvo.sdk._arena.tally import OPENING_SHOTS, SeatTally
from salvo.server.engine.cell import LATIN_COLUMNS


def bot_report(series: ArenaSeries, findings: Sequence[str], tallies: Sequence[SeatTally]) -> bytes:
    bots = [
        {
            "name": tally.name,
            "errors": tally.errors,
            "habits": _habits(tally, series.same_fleets),
            "worst_games": [_board(tally, game) for game in tally.worst],
        }
        for tally in tallies
    ]
    return render(
        "bot_report.html",
        title=" against ".join(tally.name for tally in tallies),
        findings=findings,
        seed=series.seed,
        same_fleets=series.same_fleets,
        shots_to_win=histogram({tally.name: tally.shots_to_win for tally in tallies}),
        bots=bots,
    )


def _habits(tally: SeatTally, same_fleets: bool) -> list[ShadedSea]:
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
        figures.append(ShadedSea(caption, LATIN_COLUMNS[: tally.rules.width], squares, tally.seat))
    return figures


def _board(tally: SeatTally, game: ArenaGame) -> ShadedSea:
    shots = {square: str(number) for number, square in enumerate(game.shots[tally.seat], 1)}
    ships = {cell: ship.name for ship in game.fleets[1 - tally.seat] for cell in ship.cells}
    squares = []
    for index, cell in enumerate(tally.rules.sea.cells):
        shade = 0 if cell not in ships else 1 if index in shots else 0.35
        squares.append(ShadedSquare(shots.get(index, ""), shade, f"{cell}: {ships.get(cell, 'water')}"))
    outcome = ("won" if game.winner == tally.seat else "lost") + ("" if game.played_out else " by a fault")
    caption = f"Game {game.number + 1}: {outcome}, {len(shots)} shots"
    return ShadedSea(caption, LATIN_COLUMNS[: tally.rules.width], squares, tally.seat)
