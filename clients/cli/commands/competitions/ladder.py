"""`salvo ladder`: reading the ladders. Every list is read to its last page."""

from contextlib import aclosing
from typing import TYPE_CHECKING, Annotated, Any

import typer

from salvo._wire.standings import STANDING_KEYS, standing_row
from salvo.cli.commands.rows.ladder_rows import (
    PeopleOption,
    PlayerArgument,
    SeasonOption,
    find_ladder,
    ladder_id,
    ladder_row,
    ladder_season,
    result_row,
    season_row,
)
from salvo.cli.commands.rows.row_command import Rows, row_command
from salvo.cli.drawing.ladder_tables import ladders_table, player_page, results_table, standings_table
from salvo.cli.drawing.tables import Row
from salvo.cli.options import DEFAULT_RULES, RulesOption
from salvo.cli.session.rpcs import rpcs

if TYPE_CHECKING:
    from salvo.sdk import Client

RECENT_RESULTS = 10


async def show(
    client: "Client",
    rules: RulesOption = DEFAULT_RULES,
    people: PeopleOption = False,
    season: SeasonOption = None,
) -> Rows:
    """Show the standings, best first. They go by the low end of each rating's 95% interval.

    Example: salvo ladder show --rules russian --csv
    """
    where = await ladder_season(client, rules, people, season)
    async for standing in rpcs(client).list_standings(**where):
        yield standing_row(standing)


async def player(
    client: "Client",
    name: PlayerArgument,
    rules: RulesOption = DEFAULT_RULES,
    people: PeopleOption = False,
    season: SeasonOption = None,
) -> Rows:
    """Show a player's ratings, opponents and recent matches.

    Example: salvo ladder player house:hunter
    """
    from salvo.sdk._connection.answers import decode_player
    from salvo.v1.ladder_pb2 import Eligibility

    where: dict[str, Any] = await ladder_season(client, rules, people, season) | {"player": name}
    rating = await rpcs(client).get_rating(**where)
    who = decode_player(rating.player)
    if who.kind == "person" and not people:
        where = await ladder_season(client, rules, True, season) | {"player": name}
        rating = await rpcs(client).get_rating(**where)
    yield {
        "name": who.name,
        "kind": who.kind,
        "account": who.account,
        "eligibility": Eligibility.Name(rating.eligibility).removeprefix("ELIGIBILITY_").lower(),
        "reason": rating.reason,
        "versions": [standing_row(version) for version in rating.versions],
        "history": [{"time_ms": point.time_ms, **standing_row(point.standing)} for point in rating.history],
        "head_to_head": [
            {"opponent": record.opponent, "wins": record.wins, "losses": record.losses}
            async for record in rpcs(client).list_head_to_head(**where)
        ],
        "recent": await _newest_results(client, where, RECENT_RESULTS),
    }


async def results(
    client: "Client",
    player: Annotated[str, typer.Option(metavar="NAME", help="Only this player's.")] = "",
    last: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the newest N.")] = None,
    rules: RulesOption = DEFAULT_RULES,
    people: PeopleOption = False,
    season: SeasonOption = None,
) -> Rows:
    """List a season's rated results, newest first. They outlive the matches' records.

    Example: salvo ladder results --player ada-bot --last 20
    """
    where = await ladder_season(client, rules, people, season) | {"player": player}
    for row in await _newest_results(client, where, last):
        yield row


async def ladders(client: "Client") -> Rows:
    """List the ladders, with their seasons, queues and clocks.

    Example: salvo ladder list
    """
    for each in (await rpcs(client).list_ladders()).ladders:
        yield ladder_row(each)


async def seasons(client: "Client", rules: RulesOption = DEFAULT_RULES, people: PeopleOption = False) -> Rows:
    """List a ladder's seasons, oldest first.

    Example: salvo ladder seasons --rules russian
    """
    for season in (await find_ladder(client, await ladder_id(client, rules, people))).seasons:
        yield season_row(season)


async def _newest_results(client: "Client", where: dict[str, Any], most: int | None) -> list[Row]:
    rows = []
    async with aclosing(rpcs(client).list_results(**where)) as found:
        async for result in found:
            rows.append(result_row(result))
            if len(rows) == most:
                break
    return rows


ladder = typer.Typer(
    name="ladder", no_args_is_help=True, help="Read the ladders.\n\nExample: salvo ladder show"
)
ladder.command()(row_command(show, draw=standings_table, csv_columns=STANDING_KEYS))
ladder.command()(row_command(player, draw=player_page))
ladder.command()(row_command(results, draw=results_table))
ladder.command("list")(row_command(ladders, draw=ladders_table))
ladder.command()(row_command(seasons))
