"""The `salvo admin` commands that end an assignment: its deadline, and its grade sheet."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from salvo._wire.grades import grade_keys, grade_row
from salvo.cli import options
from salvo.cli.commands.operating.admin_ladder import ReasonOption
from salvo.cli.commands.rows.ladder_rows import SeasonOption, ladder_season
from salvo.cli.commands.rows.row_command import Rows
from salvo.cli.drawing.tables import Row, moment, table
from salvo.cli.failure import Failure
from salvo.cli.session.offered_rules import offered_name
from salvo.cli.session.rpcs import rpcs
from salvo.cli.text import tell

if TYPE_CHECKING:
    from salvo.sdk import Client


async def deadline(
    client: "Client",
    when: Annotated[
        str,
        typer.Argument(metavar="WHEN", help="A time from now, an ISO 8601 date, now, or none to lift it."),
    ],
    reason: ReasonOption,
    account: Annotated[
        str | None, typer.Option(metavar="NAME", help="Extend the time of this account alone.")
    ] = None,
) -> Rows:
    """Close hand-ins at a time, or give one account an extension.

    Example: salvo admin deadline 2031-06-01T18:00 --reason "End of term"
    """
    if account == "":
        raise Failure("--account is empty. Name an account, or leave it out to set everyone's deadline.")
    words, word = {"now": 0, "none": None}, when.strip().lower()
    closes_ms = words[word] if word in words else options.parse_when(when)
    answer = await rpcs(client).set_deadline(closes_ms=closes_ms, account=account or "", reason=reason)
    yield {"account": account, "closes_ms": answer.closes_ms or None}


def draw_deadline(rows: list[Row]) -> list[str]:
    [row] = rows
    whose = f"Hand-ins of {row['account']}" if row["account"] else "Hand-ins"
    return [
        f"{whose} close at {moment(row['closes_ms'])}." if row["closes_ms"] else f"{whose} have no deadline."
    ]


async def grades(
    client: "Client",
    rules: options.RulesOption = options.DEFAULT_RULES,
    season: SeasonOption = None,
    tournament: Annotated[
        str | None, typer.Option(metavar="NAME", help="Grade by this tournament, instead of the ladder.")
    ] = None,
) -> Rows:
    """Print each student's bot and its result.

    Example: salvo admin grades --tournament final --csv
    """
    from salvo.v1.tournaments_pb2 import TOURNAMENT_PHASE_FINISHED

    if tournament is None:
        number = (await ladder_season(client, rules, False, season)).get("season", 0)
        found = rpcs(client).list_grades(
            rules=await offered_name(client, rules), season=number, page_size=1000
        )
    elif season is not None:
        raise Failure("Give only one of --season and --tournament.")
    else:
        if (await rpcs(client).get_tournament(name=tournament)).tournament.phase != TOURNAMENT_PHASE_FINISHED:
            tell(f"{tournament} has not finished, so these grades are not final.")
        found = rpcs(client).list_grades(tournament=tournament, page_size=1000)
    async for grade in found:
        yield grade_row(grade)


def grade_columns(given: dict[str, Any]) -> tuple[str, ...]:
    return grade_keys(tournament=given["tournament"] is not None)


def draw_grades(rows: list[Row]) -> list[str]:
    """Best first, and narrow enough for a terminal."""
    ranked = sorted(rows, key=lambda row: row["place"] or len(rows) + 1)
    return table([{key: row[key] for key in ("place", *row) if key not in ("email", "id")} for row in ranked])
