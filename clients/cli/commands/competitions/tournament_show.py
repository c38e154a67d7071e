"""`salvo tournament show`: a tournament's table, bracket or pairings, once or as they change."""

import json
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from salvo._spreadsheet import csv_lines
from salvo.cli import options
from salvo.cli.drawing.tables import Row
from salvo.cli.drawing.tournament_tables import TournamentSnapshot, draw_tournament
from salvo.cli.failure import Failure, end_as_on_ctrl_c
from salvo.cli.session.rpcs import rpcs

if TYPE_CHECKING:
    from salvo.sdk import Client

TournamentArgument = Annotated[str, typer.Argument(metavar="TOURNAMENT", help="The tournament's name.")]

_ENTRANT_KEYS = ("rank", "name", "seed", "points", "opponent_points", "wins", "losses", "out", "disqualified")
_REFRESH_SECONDS = 1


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

    async def snapshots(client: "Client") -> AsyncIterator[TournamentSnapshot]:
        while True:
            snapshot = await _snapshot(client, name, pairings, for_people=not (as_csv or as_json))
            yield snapshot
            if not follow or snapshot.tournament["phase"] in ("finished", "cancelled"):
                return
            await asyncio.sleep(_REFRESH_SECONDS)

    async def run() -> None:
        async with signed_in(server, token, tls=tls, ca_file=tls_ca) as client:
            if as_csv or as_json:
                await _print_rows(snapshots(client), as_csv)
            else:
                await _draw(snapshots(client), follow)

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
        "paused": it.paused,
        "closed": it.terms.closed,
        "one_per_account": it.terms.one_per_account,
    }


async def _snapshot(client: "Client", name: str, pairings: bool, *, for_people: bool) -> TournamentSnapshot:
    # The phase is read first, so that the rows of a tournament that is over are its final ones.
    tournament = tournament_row((await rpcs(client).get_tournament(name=name)).tournament)
    if pairings or (for_people and tournament["format"] == "single_elimination" and tournament["round"]):
        rows = [_pairing_row(it) async for it in rpcs(client).list_pairings(name=name)]
        return TournamentSnapshot(tournament, rows, [] if pairings else rows)
    entrants = rpcs(client).list_entrants(name=name)
    return TournamentSnapshot(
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
        "annulled": it.annulled,
        "awarded": it.awarded,
    }


async def _print_rows(snapshots: AsyncIterator[TournamentSnapshot], as_csv: bool) -> None:
    shown: set[str] = set()
    async for snapshot in snapshots:
        lines = csv_lines(_ENTRANT_KEYS, snapshot.rows) if as_csv else list(map(json.dumps, snapshot.rows))
        for line in lines:
            if line not in shown:
                print(line)
        shown = set(lines)


async def _draw(snapshots: AsyncIterator[TournamentSnapshot], follow: bool) -> None:
    from rich.live import Live
    from rich.text import Text

    from salvo.cli.drawing.terminal import Terminal

    terminal, shown = Terminal(), ""
    if follow and terminal.is_terminal:
        with Live(console=terminal, auto_refresh=False, transient=True) as screen:
            async for snapshot in snapshots:
                screen.update(Text(draw_tournament(snapshot, terminal.width, terminal.height)), refresh=True)
        terminal.say(draw_tournament(snapshot, terminal.width))
        return
    async for snapshot in snapshots:
        if (text := draw_tournament(snapshot, terminal.width)) != shown:
            terminal.say(f"\n{text}" if shown else text)
            shown = text
