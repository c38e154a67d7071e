"""`salvo tournament`: what an organiser does when something has gone wrong."""

import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

from salvo.cli.commands.competitions.tournament_show import TournamentArgument, tournament_row
from salvo.cli.commands.rows.row_command import Rows
from salvo.cli.drawing.tables import Row
from salvo.cli.failure import Failure
from salvo.cli.session.rpcs import rpcs

if TYPE_CHECKING:
    from salvo.sdk import Client

_Player = Annotated[str, typer.Argument(metavar="PLAYER", help="An entrant.")]
_Opponent = Annotated[str, typer.Argument(metavar="OPPONENT", help="Its opponent in the series.")]
_Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why, for the log of acts.")]


async def pause(client: "Client", name: TournamentArgument) -> Rows:
    """Let the live games finish, and begin no more.

    Example: salvo tournament pause spring-cup
    """
    yield tournament_row((await rpcs(client).pause_tournament(name=name)).tournament)


async def resume(client: "Client", name: TournamentArgument) -> Rows:
    """Carry on after a pause.

    Example: salvo tournament resume spring-cup
    """
    yield tournament_row((await rpcs(client).pause_tournament(name=name, resume=True)).tournament)


async def disqualify(
    client: "Client",
    name: TournamentArgument,
    player: _Player,
    reason: _Reason,
    undo: Annotated[bool, typer.Option("--undo", help="Take the disqualification back.")] = False,
) -> Rows:
    """Annul all of an entrant's games, and put it last.

    Example: salvo tournament disqualify spring-cup eve-bot --reason "Copied code"
    """
    yield await _correct(client, name=name, reason=reason, disqualify={"player": player, "undo": undo})


async def set_result(
    client: "Client",
    name: TournamentArgument,
    player: _Player,
    opponent: _Opponent,
    score: Annotated[str, typer.Argument(metavar="SCORE", help="Games won by each, PLAYER first: 2-1.")],
    reason: _Reason,
) -> Rows:
    """Set the score of a series, whatever was played.

    Example: salvo tournament set-result spring-cup ada bob 2-1 --reason "Agreed by both"
    """
    if not (wins := re.fullmatch(r"([0-9]{1,3})[-:\u2013]([0-9]{1,3})", score)):
        raise Failure(f"{score!r} is not a score. Give the games that each won, such as 2-1.")
    result = {"players": [player, opponent], "wins": list(map(int, wins.groups()))}
    yield await _correct(client, name=name, reason=reason, set_result=result)


async def replay(
    client: "Client",
    name: TournamentArgument,
    player: _Player,
    opponent: _Opponent,
    reason: _Reason,
    game: Annotated[
        int | None, typer.Option(min=1, max=1000, metavar="N", help="Only this game of the series.")
    ] = None,
) -> Rows:
    """Have a series, or one of its games, played again.

    Example: salvo tournament replay spring-cup ada bob --reason "Power cut"
    """
    yield await _correct(
        client, name=name, reason=reason, replay={"players": [player, opponent], "game": game}
    )


async def _correct(client: "Client", **request: Any) -> Row:
    return tournament_row((await rpcs(client).correct_tournament(**request)).tournament)
