"""`salvo admin void`. At a terminal, a closed season changes only after a yes."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from salvo.cli.commands.operating.admin_ladder import ReasonOption
from salvo.cli.commands.rows.ladder_rows import ladder_season
from salvo.cli.commands.rows.row_command import Rows
from salvo.cli.drawing.ladder_tables import void_report
from salvo.cli.drawing.tables import Row
from salvo.cli.failure import ExitStatus, Failure
from salvo.cli.options import DEFAULT_RULES
from salvo.cli.session.rpcs import rpcs
from salvo.cli.text import tell

if TYPE_CHECKING:
    from salvo.sdk import Client


async def void(
    client: "Client",
    reason: ReasonOption,
    match: Annotated[str, typer.Option("--match", metavar="ID", help="This match, live or ended.")] = "",
    player: Annotated[str, typer.Option(metavar="NAME", help="All of this player's rated matches.")] = "",
    season: Annotated[
        str | None,
        typer.Option("--season", metavar="SEASON", help="Only the player's matches in this season."),
    ] = None,
    rules: Annotated[
        str, typer.Option(metavar="NAME", help=f"The ladder of --season; {DEFAULT_RULES} if none.")
    ] = "",
    undo: Annotated[bool, typer.Option("--undo", help="Let the voided results count again.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the effect, and change nothing.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Change a closed season without asking.")] = False,
) -> Rows:
    """Void matches. The ratings become as if they had never been played.

    Example: salvo admin void --player ada-bot --season spring --reason "Thrown games"
    """
    from salvo.sdk._connection.answers import decode_player

    if bool(match) == bool(player):
        raise Failure("Give one of --match and --player.")
    if (season is not None and match) or (rules and season is None):
        raise Failure("--season goes with --player, and --rules with --season.")
    which: dict[str, Any] = {"match_id": match.strip(), "player": player}
    if season is not None:
        who = decode_player((await rpcs(client).get_rating(player=player)).player)
        which |= await ladder_season(client, rules or DEFAULT_RULES, who.kind == "person", season)
    if dry_run:
        yield await _effect(client, which, undo)
        return
    if not yes and at_a_terminal():
        _ask_about_closed_seasons(await _effect(client, which, undo))
    if undo or season is not None:
        done = await rpcs(client).revise_results(**which, undo=undo, reason=reason)
        yield {"restored" if undo else "voided": done.matches}
    else:
        yield {"voided": (await rpcs(client).void_matches(**which, reason=reason)).voided}


def at_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


async def _effect(client: "Client", which: dict[str, Any], undo: bool) -> Row:
    found = await rpcs(client).revise_results(**which, undo=undo, dry_run=True)
    seasons = [
        {
            "rules": each.ladder.rules,
            "season": each.season.number,
            "season_name": each.season.name,
            "closed": each.closed,
            "results": each.results,
            "moves": [
                {"name": it.player, "before": it.place_before or None, "after": it.place_after or None}
                for it in each.moves
            ],
        }
        for each in found.seasons
    ]
    return {"restored" if undo else "voided": found.matches, "dry_run": True, "seasons": seasons}


def _ask_about_closed_seasons(effect: Row) -> None:
    if any(season["closed"] for season in effect["seasons"]):
        for line in void_report([effect]):
            tell(line)
        if not typer.confirm("This changes a closed season. Go on?", err=True):
            raise Failure("Nothing was changed. --season keeps it to one season.", ExitStatus.NO)
