"""`salvo matches` and `salvo export`: finding matches to watch, and saving those that have ended."""

import json
import sys
from collections import Counter
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated

import typer

from salvo.cli import options
from salvo.cli.commands.rows.ladder_rows import PeopleOption, SeasonOption, ladder_season
from salvo.cli.commands.rows.row_command import Rows
from salvo.cli.failure import Failure, end_as_on_ctrl_c
from salvo.cli.session.rpcs import rpcs

if TYPE_CHECKING:
    from salvo.sdk import Client

PlayerOption = Annotated[str, typer.Option(metavar="NAME", help="Only this player's matches.")]


async def matches(client: "Client", player: PlayerOption = "") -> Rows:
    """List the matches that are being played, newest first. Give an id to salvo watch.

    Example: salvo matches --player house:admiral
    """
    from salvo.sdk import Phase

    async for match in client.list_matches(player):
        if match.phase in (Phase.PLACEMENT, Phase.BATTLE):
            yield {
                "id": match.id,
                "rules": match.terms.rules.name,
                "players": list(match.players),
                "phase": match.phase.value,
                "competition": match.terms.competition or None,
                "created_ms": match.created_ms,
            }


def export(
    player: PlayerOption = "",
    ladder: Annotated[bool, typer.Option("--ladder", help="A ladder season's matches that count.")] = False,
    tournament: Annotated[str, typer.Option(metavar="NAME", help="A tournament's games.")] = "",
    rules: options.OptionalRulesOption = None,
    people: PeopleOption = False,
    season: SeasonOption = None,
    server: options.ServerOption = options.DEFAULT_SERVER,
    token: options.TokenOption = None,
    tls: options.TlsOption = False,
    tls_ca: options.TlsCaOption = None,
    _always_json: options.JsonOption = False,
) -> None:
    """Print ended matches as records, one to a line. salvo verify and salvo replay read them.

    Example: salvo export --ladder --season spring > spring.jsonl
    """
    import asyncio

    from salvo.cli.session.sign_in import signed_in

    if (ladder and tournament) or not (ladder or tournament or player):
        raise Failure("Give --ladder, --tournament or --player. --player also narrows either of the others.")
    if (people or season) and not ladder:
        raise Failure("--people and --season choose among ladders and seasons, so they need --ladder.")

    async def match_ids(client: "Client") -> AsyncIterator[str]:
        if ladder:
            where = await ladder_season(client, rules or options.DEFAULT_RULES, people, season)
            async for result in rpcs(client).list_results(player=player, **where):
                if not result.voided:
                    yield result.match_id
        elif tournament:
            async for pairing in rpcs(client).list_pairings(name=tournament):
                if not player or player.lower() in map(str.lower, pairing.players):
                    for match_id in pairing.match_ids:
                        yield match_id
        else:
            written = options.rules_of(rules) if rules and options.names_a_file(rules) else None
            wanted = written or (rules and options.rules_name(rules))
            async for match in client.list_matches(player, ended=True):
                if match.ended and wanted in (None, match.terms.rules, match.terms.rules.name):
                    yield match.id

    async def run() -> Counter[str]:
        async with signed_in(server, token, tls=tls, ca_file=tls_ca) as client:
            return Counter([await _print_record(client, match_id) async for match_id in match_ids(client)])

    end_as_on_ctrl_c()
    fates = asyncio.run(run())
    report = f"Records exported: {fates['exported']:,}."
    if fates["unfinished"]:
        report += f" Still being played: {fates['unfinished']:,}."
    if ladder or tournament or fates["expired"]:
        report += f" Expired: {fates['expired']:,}."
    else:
        report += " A player's list holds no expired matches; --ladder counts those that were rated."
    print(report, file=sys.stderr)


async def _print_record(client: "Client", match_id: str) -> str:
    from salvo.sdk import Code, Phase, Refusal
    from salvo.server.engine.records.record import match_record

    try:
        match = (await client.get_match(match_id))[-1].state
    except Refusal as refusal:
        if refusal.code is Code.NOT_FOUND:
            return "expired"
        raise
    if match.phase is not Phase.ENDED:
        return "unfinished"
    print(json.dumps(match_record(match)))
    return "exported"
