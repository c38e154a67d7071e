"""`salvo tournament show`: a tournament's table, bracket or pairings, once or as they change."""

import json
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from salvo.cli import options
from salvo.cli.commands.competitions.bracket import draw_bracket
from salvo.cli.commands.connected import Row, moment, table
from salvo.cli.failure import Failure, end_as_on_ctrl_c
from salvo.cli.reports.spreadsheet import csv_lines
from salvo.cli.session.rpcs import rpcs
from salvo.cli.text import plain

if TYPE_CHECKING:
    from salvo.sdk import Client

TournamentArgument = Annotated[str, typer.Argument(metavar="TOURNAMENT", help="The tournament's name.")]

_ENTRANT_KEYS = ("rank", "name", "seed", "points", "opponent_points", "wins", "losses", "out")
_REFRESH_SECONDS = 1


class _Picture(NamedTuple):
    """`rows` are what was asked for, and `bracket` the pairings if they are to be drawn instead."""

    tournament: Row
    rows: list[Row]
    bracket: list[Row]


def show(
    name: TournamentArgument,
    pairings: Annotated[bool, typer.Option("--pairings", help="List each series instead.")] = False,
    follow: Annotated[bool, typer.Option("--follow", help="Keep it up to date until the end.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the table as CSV, for a spreadsheet.")] = False,
    server: options.ServerOption = options.DEFAULT_SERVER,
    token: options.TokenOption = None,
    tls: options.TlsOption = False,
    tls_ca: options.TlsCaOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Show a tournament's table, or its bracket.

    Example: salvo tournament show spring-cup --follow
    """
    import asyncio

    from salvo.cli.session.sign_in import signed_in

    if as_csv and (as_json or follow or pairings):
        raise Failure("--csv prints the table once, so it does not go with --json, --follow or --pairings.")

    async def pictures(client: "Client") -> AsyncIterator[_Picture]:
        while True:
            picture = await _picture(client, name, pairings, for_people=not (as_csv or as_json))
            yield picture
            if not follow or picture.tournament["phase"] in ("finished", "cancelled"):
                return
            await asyncio.sleep(_REFRESH_SECONDS)

    async def run() -> None:
        async with signed_in(server, token, tls=tls, ca_file=tls_ca) as client:
            if as_csv or as_json:
                await _print_rows(pictures(client), as_csv)
            else:
                await _draw(pictures(client), follow)

    if follow:
        end_as_on_ctrl_c()
    asyncio.run(run())


def tournament_row(it: Any) -> Row:
    from salvo.v1.tournaments_pb2 import TournamentFormat, TournamentPhase

    return {
        "name": it.terms.name,
        "format": TournamentFormat.Name(it.terms.format).removeprefix("TOURNAMENT_FORMAT_").lower(),
        "rules": it.terms.rules,
        "games": it.terms.games,
        "phase": TournamentPhase.Name(it.phase).removeprefix("TOURNAMENT_PHASE_").lower(),
        "entrants": it.entrants,
        "round": it.round,
        "rounds": it.rounds,
        "starts_ms": it.terms.starts_ms or None,
        "winner": it.winner or None,
    }


def progress(it: Row) -> str:
    if it["phase"] == "registration":
        return f"open until {moment(it['starts_ms'])}" if it["starts_ms"] else "open for entries"
    if it["phase"] == "running":
        return f"round {it['round']} of {it['rounds']}"
    return f"won by {it['winner']}" if it["winner"] else str(it["phase"])


async def _picture(client: "Client", name: str, pairings: bool, *, for_people: bool) -> _Picture:
    # The phase is read first, so that the rows of a tournament that is over are its final ones.
    tournament = tournament_row((await rpcs(client).get_tournament(name=name)).tournament)
    if pairings or (for_people and tournament["format"] == "single_elimination" and tournament["round"]):
        rows = [_pairing_row(it) async for it in rpcs(client).list_pairings(name=name)]
        return _Picture(tournament, rows, [] if pairings else rows)
    entrants = rpcs(client).list_entrants(name=name)
    return _Picture(
        tournament, [{key: getattr(it, key) for key in _ENTRANT_KEYS} async for it in entrants], []
    )


def _pairing_row(it: Any) -> Row:
    return {
        "round": it.round,
        "players": [name for name in it.players if name],
        "wins": list(it.wins),
        "finished": it.finished,
        "winner": it.winner or None,
        "no_shows": list(it.no_shows),
        "match_ids": list(it.match_ids),
    }


async def _print_rows(pictures: AsyncIterator[_Picture], as_csv: bool) -> None:
    shown: set[str] = set()
    async for picture in pictures:
        lines = csv_lines(_ENTRANT_KEYS, picture.rows) if as_csv else list(map(json.dumps, picture.rows))
        for line in lines:
            if line not in shown:
                print(line)
        shown = set(lines)


async def _draw(pictures: AsyncIterator[_Picture], follow: bool) -> None:
    from rich.live import Live
    from rich.text import Text

    from salvo.cli.drawing.terminal import Terminal

    terminal, shown = Terminal(), ""
    if follow and terminal.is_terminal:
        with Live(console=terminal, auto_refresh=False, transient=True) as screen:
            async for picture in pictures:
                screen.update(Text(_text(picture, terminal.width, terminal.height)), refresh=True)
        terminal.say(_text(picture, terminal.width))
        return
    async for picture in pictures:
        if (text := _text(picture, terminal.width)) != shown:
            terminal.say(f"\n{text}" if shown else text)
            shown = text


def _text(picture: _Picture, width: int, height: int | None = None) -> str:
    it = picture.tournament
    games = "1 game" if it["games"] == 1 else f"{it['games']} games"
    terms = f"{it['format'].replace('_', ' ')}, {it['rules']}, {games} a pairing"
    heading = [f"{it['name']}: {progress(it)}", terms, ""]
    lines = table([_for_people(row) for row in picture.rows]) if picture.rows else ["Nothing to show yet."]
    legend = ["", "x: forfeited"] if any(pairing["no_shows"] for pairing in picture.bracket) else []
    # A live bracket that is too tall leaves out the rounds that are over, earliest first.
    for from_round in range(1, it["round"] + 1) if picture.bracket else ():
        lines = draw_bracket(picture.bracket, width, from_round) + legend
        if height is None or len(heading) + len(lines) <= height:
            break
    return plain("\n".join(heading + lines))


def _for_people(row: Row) -> Row:
    if "rank" in row:
        return {
            "rank": row["rank"],
            "name": row["name"] + (" (out)" if row["out"] else ""),
            "points": f"{row['points']:g}",
            "opponents' points": f"{row['opponent_points']:g}",
            "games": f"{row['wins']}-{row['losses']}",
            "seed": row["seed"],
        }
    bye = len(row["players"]) == 1
    result = "{}-{}".format(*row["wins"]) + ("" if row["finished"] else " so far")
    return {
        "round": row["round"],
        "pairing": " v ".join(row["players"]),
        "games": "bye" if bye else result,
        "forfeited": row["no_shows"],
        "latest match": row["match_ids"][-1] if row["match_ids"] else None,
    }
