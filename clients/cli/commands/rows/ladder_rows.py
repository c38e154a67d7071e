"""What the commands about a ladder share: naming it and its season, and how its parts become rows."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from salvo.cli.drawing.tables import Row
from salvo.cli.failure import Failure
from salvo.cli.session.offered_rules import offered_name
from salvo.cli.session.rpcs import rpcs

if TYPE_CHECKING:
    from salvo.sdk import Client
    from salvo.v1.ladder_pb2 import Ladder, LadderId, RatedResult, Season

PeopleOption = Annotated[bool, typer.Option("--people", help="The people's ladder, instead of the bots'.")]
SeasonOption = Annotated[
    str | None,
    typer.Option("--season", metavar="SEASON", help="Its name or number; the latest if none."),
]
PlayerArgument = Annotated[str, typer.Argument(metavar="NAME", help="The player's name.")]


async def ladder_id(client: "Client", rules: str, people: bool) -> "LadderId":
    from salvo.sdk._connection.answers import KIND_NUMBER
    from salvo.v1.ladder_pb2 import LadderId

    return LadderId(rules=await offered_name(client, rules), kind=KIND_NUMBER["person" if people else "bot"])


async def find_ladder(client: "Client", wanted: "LadderId") -> "Ladder":
    for ladder in (await rpcs(client).list_ladders()).ladders:
        if ladder.id == wanted:
            return ladder
    raise Failure(f"This server has no {wanted.rules} ladder. salvo ladder list shows those that it has.")


async def ladder_season(client: "Client", rules: str, people: bool, season: str | None) -> dict[str, Any]:
    """The `ladder` and `season` fields of a request. A season's name comes before its number."""
    ladder = await ladder_id(client, rules, people)
    if season is None:
        return {"ladder": ladder}
    seasons = (await find_ladder(client, ladder)).seasons
    numbers = {str(each.number): each.number for each in seasons}
    numbers |= {each.name.lower(): each.number for each in seasons}
    if season.lower() not in numbers:
        raise Failure(f"This ladder has no season {season[:40]!r}. salvo ladder seasons lists them.")
    return {"ladder": ladder, "season": numbers[season.lower()]}


def ladder_row(ladder: "Ladder") -> Row:
    import time

    from salvo._wire.game import decode_time_control
    from salvo.v1.accounts_pb2 import PLAYER_KIND_PERSON

    clock, now = decode_time_control(ladder.time_control), time.time() * 1000
    # A season that has just been opened is stamped by the server's clock, which may be a little ahead.
    running = [each for each in ladder.seasons if each.opens_ms <= now + 1000]
    season = running[-1] if running and not 0 < running[-1].closes_ms <= now else None
    return {
        "rules": ladder.id.rules,
        "kind": "person" if ladder.id.kind == PLAYER_KIND_PERSON else "bot",
        "season": season.number if season else None,
        "season_name": season.name if season else None,
        "paused": ladder.paused,
        "queued": ladder.queued,
        "placement_ms": clock.placement_ms,
        "shot_ms": clock.shot_ms,
        "reserve_ms": clock.reserve_ms,
        "on_timeout": clock.policy.value,
    }


def season_row(it: "Season") -> Row:
    return {
        "number": it.number,
        "name": it.name,
        "opens_ms": it.opens_ms or None,
        "closes_ms": it.closes_ms or None,
    }


def result_row(result: "RatedResult") -> Row:
    """`first` and `winner` are seats, as in a match record."""
    from salvo.v1.game_pb2 import Reason

    return {
        "id": result.match_id,
        "season": result.season,
        "players": list(result.players),
        "versions": list(result.versions),
        "first": result.first,
        "winner": result.winner,
        "reason": Reason.Name(result.reason).removeprefix("REASON_").lower(),
        "ended_ms": result.ended_ms,
        "voided": result.voided,
    }
