"""`salvo replay`: finding the record that was asked for. `stepper` shows it."""

import json
import os
import sys
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from salvo.cli import options
from salvo.cli.commands.playing.game_source import SourceArgument, games_in, no_such_game
from salvo.cli.failure import ExitStatus, Failure, end_as_on_ctrl_c
from salvo.cli.inputs.params import ParamOption, params_of

if TYPE_CHECKING:
    from salvo.server.engine.records.record import Record


def replay(
    source: SourceArgument,
    game: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Which of the file's games; the first if none.")
    ] = None,
    at: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Show only the position after N shots in all.")
    ] = None,
    bot: Annotated[
        str | None, typer.Option("--bot", metavar="BOT", help="Ask this bot what it would do.")
    ] = None,
    seat: Annotated[int | None, typer.Option(min=0, max=1, metavar="0|1", help="The bot's seat.")] = None,
    param: ParamOption = None,
    web: Annotated[bool, typer.Option("--web", help="Show it in a browser, until Ctrl-C.")] = False,
    ascii: options.AsciiOption = False,
    cyrillic: options.CyrillicOption = False,
    plain: options.PlainOption = False,
    name: options.NameOption = None,
    server: options.ServerOption = options.DEFAULT_SERVER,
    token: options.TokenOption = None,
    tls: options.TlsOption = False,
    tls_ca: options.TlsCaOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Step through a game, or save it with --json. Exits with 1 if the bot crashed or moved illegally.

    Example: salvo replay games.jsonl --game 3 --at 40 --bot my_bot.py
    """
    from salvo.cli.drawing.appearance import COMPACT, ROOMY, Appearance
    from salvo.cli.inputs.record_file import record_in
    from salvo.cli.lines.stepper import Stepper

    if as_json and (bot or at is not None):
        raise Failure("--json prints the whole record, so it does not go with --at or --bot.")
    if web and (bot or as_json):
        raise Failure("--web shows the game in a browser, so it does not go with --bot or --json.")
    if seat is not None and not bot:
        raise Failure("--seat says where a bot sits, so it needs --bot.")
    if param and not bot:
        raise Failure("--param sets an attribute of a bot, so it needs --bot.")

    end_as_on_ctrl_c()
    games = games_in(source, name, server, token, tls=tls, ca_file=tls_ca)
    chosen, count = None, 0
    for count, data in enumerate(games, 1):
        if count == (game or 1) or (as_json and not game):
            chosen = record_in(data, source, count)
            if as_json:
                print(json.dumps(data))
        if count == game:
            break
    if chosen is None:
        raise no_such_game(source, game, count)
    if as_json:
        return
    if count > 1 and not game:
        print(f"This is the first of {count} games. Choose another with --game.", file=sys.stderr)
    if web:
        _show_in_browser(chosen, os.path.basename(source), at)
        return
    appearance = Appearance.chosen(ascii, cyrillic, ROOMY if sys.stdout.isatty() and not plain else COMPACT)
    with closing(Stepper(chosen, at, bot, seat, appearance, params_of(param))) as stepper:
        stepper.run(interactive=sys.stdin.isatty() and sys.stdout.isatty() and source != "-")
    if stepper.bot_failed:
        raise typer.Exit(ExitStatus.NO)


def _show_in_browser(record: "Record", title: str, at: int | None) -> None:
    import asyncio
    import threading
    import webbrowser

    from salvo.server.site.record_viewer import viewing

    if at is not None and at > (last := len(record.shots)):
        raise Failure(f"This game has {last} shots, so --at goes from 0 to {last}.")

    async def serve() -> None:
        async with viewing(record, title) as address:
            link = address if at is None else f"{address}?at={at}"
            print(link, flush=True)
            print("The replay is there until you press Ctrl-C.", file=sys.stderr)
            # Opening some browsers lasts as long as they run.
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
            await asyncio.Event().wait()

    asyncio.run(serve())
