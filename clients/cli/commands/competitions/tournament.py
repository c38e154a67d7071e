"""`salvo tournament`: organising and entering. A change prints the tournament as it then stands."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from salvo.cli import options
from salvo.cli.commands.competitions.tournament_corrections import (
    disqualify,
    pause,
    replay,
    resume,
    set_result,
)
from salvo.cli.commands.competitions.tournament_show import TournamentArgument, show, tournament_row
from salvo.cli.commands.rows.row_command import Rows, row_command
from salvo.cli.drawing.tables import Row, table
from salvo.cli.drawing.tournament_tables import progress
from salvo.cli.failure import Failure
from salvo.cli.session.offered_rules import offered_name
from salvo.cli.session.rpcs import rpcs
from salvo.cli.text import tell

if TYPE_CHECKING:
    from salvo.sdk import Client

_LARGEST_FIELD = 2**32 - 1
_Format = Literal["round_robin", "swiss", "single_elimination"]
_Players = Annotated[
    list[str] | None,
    typer.Argument(metavar="WHO", help="For an organiser: these players instead of your own."),
]
_Own = Annotated[
    str | None,
    typer.Option("--name", envvar="SALVO_NAME", metavar="NAME", help="This player of your account."),
]


async def create(
    client: "Client",
    name: TournamentArgument,
    format: Annotated[_Format, typer.Option(help="Who meets whom.")] = "round_robin",
    rules: options.RulesOption = options.DEFAULT_RULES,
    games: Annotated[
        int, typer.Option(min=1, max=_LARGEST_FIELD, metavar="N", help="Games in each pairing.")
    ] = 1,
    rounds: Annotated[
        int | None, typer.Option(min=1, max=_LARGEST_FIELD, metavar="N", help="Rounds, if Swiss.")
    ] = None,
    starts: Annotated[int | None, options.when_option("--starts", "When it starts by itself.")] = None,
    no_show: Annotated[
        float | None, options.duration_option("--no-show", "How long a game waits for an entrant (60s).")
    ] = None,
    closed: Annotated[bool, typer.Option("--closed", help="Only an organiser can enter players.")] = False,
    one_per_account: Annotated[
        bool, typer.Option("--one-per-account", help="Take one player of each account.")
    ] = False,
    roster: Annotated[
        bool, typer.Option("--roster", help="Enter each student's hosted bot, and start now.")
    ] = False,
    placement_time: options.PlacementTimeOption = None,
    shot_time: options.ShotTimeOption = None,
    reserve: options.ReserveOption = None,
    on_timeout: options.OnTimeoutOption = None,
) -> Rows:
    """Open a tournament for entries.

    Example: salvo tournament create spring-cup --format swiss --games 10 --starts 15m
    """
    from salvo._wire.game import encode_time_control
    from salvo.server.engine.clock import FOR_BOTS
    from salvo.v1.tournaments_pb2 import TournamentFormat, TournamentTerms

    if no_show is not None and not 1 <= no_show <= 86_400:
        raise Failure("--no-show is from 1s to 1d.")
    clock = options.time_control(FOR_BOTS, placement_time, shot_time, reserve, on_timeout)
    terms = TournamentTerms(
        name=name,
        format=TournamentFormat.Value(f"TOURNAMENT_FORMAT_{format.upper()}"),
        rules=await offered_name(client, rules),
        time_control=encode_time_control(clock) if clock else None,
        games=games,
        rounds=rounds or 0,
        starts_ms=starts or 0,
        no_show_ms=round((no_show or 0) * 1000),
        closed=closed,
        one_per_account=one_per_account,
    )
    made = await rpcs(client).create_tournament(terms=terms, roster=roster)
    for notice in made.notices:
        tell(notice)
    yield tournament_row(made.tournament)


async def list_(client: "Client") -> Rows:
    """List the tournaments, newest first.

    Example: salvo tournament list
    """
    async for each in rpcs(client).list_tournaments():
        yield tournament_row(each)


async def enter(
    client: "Client",
    tournament: TournamentArgument,
    players: _Players = None,
    name: _Own = None,
    late: Annotated[bool, typer.Option("--late", help="Add WHO to a round robin that has started.")] = False,
) -> Rows:
    """Enter a tournament. The order of entry is the order of the seeds.

    Example: salvo tournament enter spring-cup house:hunter house:density
    """
    if players:
        changed = (await rpcs(client).add_entrants(name=tournament, players=players, late=late)).tournament
    elif late:
        raise Failure("--late is for an organiser, who names the players to enter.")
    else:
        client.player = name or client.player
        changed = (await rpcs(client).enter_tournament(name=tournament)).tournament
    yield tournament_row(changed)


async def leave(
    client: "Client",
    tournament: TournamentArgument,
    players: _Players = None,
    name: _Own = None,
) -> Rows:
    """Leave a tournament. After its start, this forfeits the games not yet begun.

    Example: salvo tournament leave spring-cup --name ada-bot
    """
    if players:
        changed = (await rpcs(client).remove_entrants(name=tournament, players=players)).tournament
    else:
        client.player = name or client.player
        changed = (await rpcs(client).leave_tournament(name=tournament)).tournament
    yield tournament_row(changed)


async def start(client: "Client", name: TournamentArgument) -> Rows:
    """Close the entries and start now.

    Example: salvo tournament start spring-cup
    """
    yield tournament_row((await rpcs(client).start_tournament(name=name)).tournament)


async def cancel(
    client: "Client",
    name: TournamentArgument,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the log of acts.")],
) -> Rows:
    """Stop a tournament, and its live games, with no winner.

    Example: salvo tournament cancel spring-cup --reason "Wrong rule set"
    """
    yield tournament_row((await rpcs(client).cancel_tournament(name=name, reason=reason)).tournament)


def _draw(rows: list[Row]) -> list[str]:
    keys = "name", "format", "rules", "games", "entrants"
    return table([{**{key: row[key] for key in keys}, "stands": progress(row)} for row in rows])


def _by_entrant_or_organiser(command: Callable[..., Rows]) -> Callable[..., None]:
    """Only naming other players needs the admin scope."""
    entrant, organiser = row_command(command, draw=_draw), row_command(command, ["admin"], draw=_draw)
    return wraps(entrant)(lambda **given: (organiser if given["players"] else entrant)(**given))


tournament = typer.Typer(
    name="tournament", no_args_is_help=True, help="Hold tournaments.\n\nExample: salvo tournament list"
)
tournament.command("list")(row_command(list_, draw=_draw))
tournament.command()(show)
for _entry in (enter, leave):
    tournament.command()(_by_entrant_or_organiser(_entry))
for _act in (create, start, pause, resume, disqualify, set_result, replay, cancel):
    tournament.command()(row_command(_act, ["admin"], draw=_draw))
