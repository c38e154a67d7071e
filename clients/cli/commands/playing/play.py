"""`salvo play`: a person plays, on the whole screen (`screens`) or line by line (`lines`)."""

import json
import re
from contextlib import AsyncExitStack, nullcontext
from pathlib import Path
from typing import Annotated, TextIO

import typer

from salvo.cli import options
from salvo.cli.failure import ExitStatus, Failure, end_as_on_ctrl_c
from salvo.cli.inputs.params import ParamOption, params_of


def play(
    against: Annotated[
        str | None,
        typer.Option(
            metavar="WHO",
            help=f"The player to challenge. If none: the lobby, or {options.DEFAULT_OPPONENT} in line mode.",
        ),
    ] = None,
    against_bot: Annotated[
        str | None,
        typer.Option(metavar="BOT", help="Run this bot, a file.py[:Class] or exec:COMMAND, and play it."),
    ] = None,
    invite: Annotated[bool, typer.Option("--invite", help="Make a code for a friend to join with.")] = False,
    join: Annotated[str | None, typer.Option(metavar="CODE", help="Take up a friend's invitation.")] = None,
    ladder: Annotated[bool, typer.Option("--ladder", help="Queue for one rated game.")] = False,
    tournament: options.TournamentOption = None,
    new: Annotated[bool, typer.Option("--new", help="Start a match even if one is unfinished.")] = False,
    private: options.PrivateOption = False,
    rules: options.OptionalRulesOption = None,
    fleet_file: Annotated[
        str | None, typer.Option("--fleet", metavar="FILE", help="Place this fleet without asking.")
    ] = None,
    add_records: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add the record of each finished game to this file.")
    ] = None,
    name: options.NameOption = None,
    placement_time: options.PlacementTimeOption = None,
    shot_time: options.ShotTimeOption = None,
    reserve: options.ReserveOption = None,
    on_timeout: options.OnTimeoutOption = None,
    plain: options.PlainOption = False,
    ascii: options.AsciiOption = False,
    cyrillic: options.CyrillicOption = False,
    param: ParamOption = None,
    server: Annotated[
        str | None,
        typer.Option(
            envvar="SALVO_SERVER",
            metavar="HOST:PORT",
            help="The server, or its replicas with commas. If none: a local one, started if need be.",
        ),
    ] = None,
    token: options.TokenOption = None,
    tls: options.TlsOption = False,
    tls_ca: options.TlsCaOption = None,
) -> None:
    """Play against a bot or a friend, or resume an unfinished match.

    Example: salvo play --rules russian --against house:hunter
    """
    import asyncio

    from salvo.cli.commands.playing.own_bot import OwnBot
    from salvo.cli.drawing.appearance import Appearance, has_screen
    from salvo.cli.inputs.files import read_fleet_file
    from salvo.cli.session.entrant import check_played_under
    from salvo.cli.session.match_search import Wishes
    from salvo.cli.session.offered_rules import offered_rules
    from salvo.cli.session.own_server import server_for_play
    from salvo.cli.session.sign_in import act_as, signed_in
    from salvo.server.engine.clock import FOR_PEOPLE
    from salvo.server.engine.match import Match
    from salvo.server.engine.records.record import match_record
    from salvo.server.engine.rules import Rules

    chosen = rules or options.DEFAULT_RULES
    known_here = options.names_a_file(chosen) or options.rules_name(chosen) in options.rule_set_names()
    wishes = Wishes(
        options.rules_of(chosen if known_here else options.DEFAULT_RULES),
        rules_named=bool(rules or fleet_file),
        against=against,
        invite=invite,
        join=join,
        ladder=ladder,
        tournament=tournament,
        new=new,
        private=private,
        clock=options.time_control(FOR_PEOPLE, placement_time, shot_time, reserve, on_timeout),
    )
    wishes.check()
    if against_bot and wishes.names_opponent:
        raise Failure(
            "--against-bot names the opponent, so leave out --against, --invite, "
            "--join, --ladder and --tournament."
        )
    if param and not against_bot:
        raise Failure("--param sets an attribute of a bot, so it needs --against-bot.")
    bot = OwnBot(against_bot, params_of(param)) if against_bot else None
    if (join or tournament) and fleet_file and not rules:
        way = "--join" if join else "--tournament"
        raise Failure(f"With {way}, --fleet needs --rules too: the file is checked before the match starts.")

    def under(rule_set: Rules) -> Wishes:
        fleet = read_fleet_file(fleet_file, rule_set) if fleet_file else None
        return wishes._replace(rules=rule_set, fleet=fleet)

    checked = under(wishes.rules) if known_here else None
    secure = f" --tls-ca {tls_ca.name}" if tls_ca else " --tls" if tls else ""

    async def run(records: TextIO | None) -> None:
        def keep(match: Match) -> None:
            if records:
                print(json.dumps(match_record(match)), file=records, flush=True)

        async with (
            server_for_play(server, tls=bool(secure), token=bool(token)) as address,
            signed_in(address, token, tls=tls, ca_file=tls_ca) as client,
            AsyncExitStack() as stack,
        ):
            if tournament and options.names_a_file(chosen):
                await check_played_under(client, tournament, wishes.rules)
            await act_as(client, name, "person")
            appearance = Appearance.chosen(ascii, cyrillic)
            # A terminal that names the local server would not take it over when this one closes.
            way_in = f" --server {address}{secure}" if server or secure else ""
            wanted = checked or under(await offered_rules(client, options.rules_name(chosen)))
            wanted = wanted._replace(way_in=way_in)
            in_lines = plain or not has_screen()
            if bot:
                await stack.enter_async_context(
                    bot.running(client, address, tls=tls, ca_file=tls_ca, hold_output=not in_lines)
                )
                wanted = wanted._replace(against=bot.player)
            if in_lines:
                from salvo.cli.lines.visit import play_in_lines

                game = play_in_lines(client, appearance, wanted, keep)
            else:
                from salvo.cli.screens.app import GameApp

                app = GameApp(client, appearance, wanted, keep)
                game = app.play()
                if bot:
                    bot.on_fault = app.warn
            await (bot.oppose(game) if bot else game)

    end_as_on_ctrl_c()
    with _open_records(add_records) if add_records else nullcontext() as records:
        asyncio.run(run(records))
    if bot and bot.faults:
        raise typer.Exit(ExitStatus.NO)


def _open_records(path: Path) -> TextIO:
    """Opened before the game, so that no one plays it only to learn that it cannot be saved."""
    if path.is_file():
        with path.open("rb") as file:
            if not re.match(rb'\s*(\{\s*"format"|\Z)', file.read(4096)):
                raise Failure(f"{path} is not a file of JSON lines of match records. Name another file.")
    return path.open("a", encoding="utf-8")
