"""The page that `--report` writes for `salvo score` and `salvo arena`."""

from collections.abc import Sequence

from salvo.cli.reports.page import Html, page, tag
from salvo.cli.reports.plots import Square, histogram, sea_grid
from salvo.sdk._arena.series import Game, Series
from salvo.sdk._arena.tally import OPENING_SHOTS, Tally


def bot_report(series: Series, findings: Sequence[str], tallies: Sequence[Tally]) -> bytes:
    fleets = " Both bots fired at the same random fleets." if series.same_fleets else ""
    body = [
        tag("p", findings[0], class_="lead"),
        *(tag("p", line) for line in findings[1:]),
        *(tag("p", f"Games in which {one.name} failed: {one.errors:,}.") for one in tallies if one.errors),
        tag("p", f"Seed {series.seed}.{fleets}", class_="note"),
        tag("h2", "Shots to win"),
        histogram({tally.name: tally.shots_to_win for tally in tallies}, "shots", "games won"),
        tag("h2", "Habits"),
        tag("p", "Each number is a percentage of games. An opponent can learn any pattern.", class_="note"),
    ]
    for tally in tallies:
        body += [tag("h3", tally.name), tag("div", *_habits(tally, series.same_fleets), class_="row")]
    key = "The enemy's sea, with the bot's shots numbered. Ships are strong where hit, and pale where not."
    body += [tag("h2", "Worst games"), tag("p", key, class_="note")]
    for tally in tallies:
        boards = [_board(tally, game) for game in tally.worst]
        body += [tag("h3", tally.name), tag("div", *boards, class_="row")]
    return page(" against ".join(tally.name for tally in tallies), *body)


def _habits(tally: Tally, same_fleets: bool) -> list[Html]:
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
            Square(f"{100 * count / tally.games:.0f}", count / most, f"{cell}: {count / tally.games:.1%}")
            for cell, count in zip(cells, counts, strict=True)
        ]
        figures.append(sea_grid(squares, tally.rules.width, tally.seat, caption))
    return figures


def _board(tally: Tally, game: Game) -> Html:
    shots = {square: str(number) for number, square in enumerate(game.shots[tally.seat], 1)}
    ships = {cell: ship.name for ship in game.fleets[1 - tally.seat] for cell in ship.cells}
    squares = []
    for index, cell in enumerate(tally.rules.sea.cells):
        shade = 0 if cell not in ships else 1 if index in shots else 0.35
        squares.append(Square(shots.get(index, ""), shade, f"{cell}: {ships.get(cell, 'water')}"))
    outcome = ("won" if game.winner == tally.seat else "lost") + ("" if game.played_out else " by a fault")
    return sea_grid(
        squares, tally.rules.width, tally.seat, f"Game {game.number + 1}: {outcome}, {len(shots)} shots"
    )
