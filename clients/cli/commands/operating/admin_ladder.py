"""The `salvo admin` commands that run and repair ladders. Each act goes into the log with its reason."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from salvo.cli import options
from salvo.cli.commands.rows.ladder_rows import (
    PeopleOption,
    PlayerArgument,
    find_ladder,
    ladder_id,
    ladder_row,
    season_row,
)
from salvo.cli.commands.rows.row_command import Rows
from salvo.cli.drawing.tables import Row
from salvo.cli.failure import Failure
from salvo.cli.options import DEFAULT_RULES, RulesOption, when_option
from salvo.cli.session.rpcs import rpcs
from salvo.cli.text import tell

if TYPE_CHECKING:
    from salvo.sdk import Client

ReasonOption = Annotated[str, typer.Option(metavar="TEXT", help="Why, for the log. Up to 200 characters.")]
AccountFlag = Annotated[
    bool, typer.Option("--account", help="The account of that name, with all its players.")
]


async def pause(
    client: "Client", reason: ReasonOption, rules: RulesOption = DEFAULT_RULES, people: PeopleOption = False
) -> Rows:
    """Stop a ladder's pairing. Tickets are kept, and running matches finish.

    Example: salvo admin pause --reason "Back after lunch"
    """
    yield await _update(client, ladder=await ladder_id(client, rules, people), paused=True, reason=reason)


async def resume(
    client: "Client", reason: ReasonOption, rules: RulesOption = DEFAULT_RULES, people: PeopleOption = False
) -> Rows:
    """Let a paused ladder pair again.

    Example: salvo admin resume --reason "Lunch is over"
    """
    yield await _update(client, ladder=await ladder_id(client, rules, people), paused=False, reason=reason)


async def clock(
    client: "Client",
    reason: ReasonOption,
    placement_time: options.PlacementTimeOption = None,
    shot_time: options.ShotTimeOption = None,
    reserve: options.ReserveOption = None,
    on_timeout: options.OnTimeoutOption = None,
    rules: RulesOption = DEFAULT_RULES,
    people: PeopleOption = False,
) -> Rows:
    """Set a ladder's time control for new matches. What is not given stays as it is.

    Example: salvo admin clock --shot-time 2s --reason "Slow laptops"
    """
    from salvo._wire.game import decode_time_control, encode_time_control

    ladder = await find_ladder(client, await ladder_id(client, rules, people))
    now = decode_time_control(ladder.time_control)
    wanted = options.time_control(now, placement_time, shot_time, reserve, on_timeout)
    if wanted is None:
        raise Failure("Give --placement-time, --shot-time, --reserve or --on-timeout.")
    yield await _update(client, ladder=ladder.id, time_control=encode_time_control(wanted), reason=reason)


async def open_season(
    client: "Client",
    name: Annotated[str, typer.Argument(metavar="NAME", help="Written like a player's name.")],
    reason: ReasonOption,
    at: Annotated[int | None, when_option("--at", "When it opens; now if not given.")] = None,
    until: Annotated[int | None, when_option("--until", "When it closes.")] = None,
    rules: RulesOption = DEFAULT_RULES,
    people: PeopleOption = False,
) -> Rows:
    """Open a season, which closes the one before it. Ratings start afresh.

    Example: salvo admin season open spring --until 2031-06-01T18:00 --reason "Spring term"
    """
    ladder = await ladder_id(client, rules, people)
    made = await rpcs(client).open_season(
        ladder=ladder, name=name, opens_ms=at or 0, closes_ms=until or 0, reason=reason
    )
    yield season_row(made.season)


async def close_season(
    client: "Client",
    reason: ReasonOption,
    at: Annotated[int | None, when_option("--at", "When it closes; now if not given.")] = None,
    rules: RulesOption = DEFAULT_RULES,
    people: PeopleOption = False,
) -> Rows:
    """Close the open season. Its standings stay readable.

    Example: salvo admin season close --reason "End of term"
    """
    closed = await rpcs(client).close_season(
        ladder=await ladder_id(client, rules, people), closes_ms=at or 0, reason=reason
    )
    yield season_row(closed.season)


async def bench(
    client: "Client", name: PlayerArgument, reason: ReasonOption, account: AccountFlag = False
) -> Rows:
    """Keep a player out of rated and tournament games. It keeps its rank, and is told the reason.

    Example: salvo admin bench ada-bot --reason "It floods the log"
    """
    yield await _rule(client, name, "benched", reason, account)


async def ban(
    client: "Client", name: PlayerArgument, reason: ReasonOption, account: AccountFlag = False
) -> Rows:
    """Bench a player, and leave it out of the standings. Its results count until they are voided.

    Example: salvo admin ban ada-bot --reason "Thrown games"
    """
    yield await _rule(client, name, "banned", reason, account)


async def readmit(
    client: "Client", name: PlayerArgument, reason: ReasonOption, account: AccountFlag = False
) -> Rows:
    """End a benching or a ban.

    Example: salvo admin readmit ada-bot --reason "Mended"
    """
    yield await _rule(client, name, "active", reason, account)


async def log(client: "Client") -> Rows:
    """List the acts of operators and ladders, newest first.

    Example: salvo admin log
    """
    async for act in rpcs(client).list_acts():
        yield {key: getattr(act, key) for key in ("time_ms", "by", "act", "subject", "reason")}


async def _update(client: "Client", **fields: Any) -> Row:
    return ladder_row((await rpcs(client).update_ladder(**fields)).ladder)


async def _rule(client: "Client", name: str, eligibility: str, reason: str, account: bool) -> Row:
    from salvo.v1.ladder_pb2 import Eligibility

    ruling = Eligibility.Value(f"ELIGIBILITY_{eligibility.upper()}")
    done = await rpcs(client).set_eligibility(
        player="" if account else name, account=name if account else "", eligibility=ruling, reason=reason
    )
    if done.still_playing:
        others = ", ".join(done.still_playing)
        tell(f"The account {name} still plays as {others}. Add --account to stop them all.")
    return {"name": name, "eligibility": eligibility}
