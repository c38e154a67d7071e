"""`salvo demo`: real matches on a throw-away server. It saves no token, and leaves no process or file."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from salvo.cli import options
from salvo.cli.failure import Failure, end_as_on_ctrl_c

if TYPE_CHECKING:
    from salvo.cli.drawing.appearance import Appearance
    from salvo.sdk import Rules

MAX_GAMES = 100_000
_SECONDS_A_SHOT = 0.11


def demo(
    rules: options.RulesOption = options.DEFAULT_RULES,
    games: Annotated[int, typer.Option(min=1, max=MAX_GAMES, metavar="N", help="How many to play.")] = 1,
    web: Annotated[
        bool, typer.Option("--web", help="Show a site on which bots play a ladder, until Ctrl-C.")
    ] = False,
    ascii: options.AsciiOption = False,
    cyrillic: options.CyrillicOption = False,
    plain: options.PlainOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Watch two bots play on a throw-away server and store.

    Example: salvo demo --rules russian
    """
    import asyncio

    from salvo.cli.drawing.appearance import Appearance
    from salvo.server.local import LocalReplica

    rule_set = options.rules_of(rules)
    if web and (as_json or games > 1):
        raise Failure("--web plays until Ctrl-C and prints no games, so it takes neither --games nor --json.")
    end_as_on_ctrl_c()
    print("Starting a server and its store...", file=sys.stderr)
    if web:
        return _show_site(rule_set)
    with LocalReplica(house=False) as replica:
        asyncio.run(
            _play(replica.address, rule_set, games, Appearance.chosen(ascii, cyrillic), plain, as_json)
        )


def _show_site(rules: "Rules") -> None:
    import asyncio
    import webbrowser
    from threading import Thread

    from salvo.cli.commands.playing.demo_ladder import keep_playing
    from salvo.server.local import LocalReplica

    with LocalReplica("--web", "127.0.0.1:0") as replica:
        print(replica.web_url, flush=True)
        print("Bots are playing there. Ctrl-C stops the site and throws it away.", file=sys.stderr)
        # Some browsers return only when they are closed.
        Thread(target=webbrowser.open, args=[replica.web_url], daemon=True).start()
        asyncio.run(keep_playing(replica.address, rules))


async def _play(
    server: str, rules: "Rules", games: int, appearance: "Appearance", plain: bool, as_json: bool
) -> None:
    from contextlib import AsyncExitStack, aclosing

    from salvo.cli.lines.broadcast import broadcast
    from salvo.sdk import Client, Runner
    from salvo.sdk.house import BOTS
    from salvo.server.engine.records.record import match_record

    async with AsyncExitStack() as stack:
        spectator = await stack.enter_async_context(Client(server))
        token = await spectator.create_account("demo", scopes=["house"])
        players = []
        for name in ("density", "admiral"):
            client = await stack.enter_async_context(Client(server, token))
            client.player = (await client.create_player(f"house:{name}")).name
            await stack.enter_async_context(Runner(client, BOTS[name]))
            players.append(client)
        rival, host = players
        match = await host.challenge(rival.player, rules=rules)
        for game in range(games):
            if game:
                match = await host.rematch(match.id)
            async with aclosing(spectator.follow(match.id)) as updates:
                if as_json:
                    print(json.dumps(match_record([update async for update in updates][-1].state)))
                else:
                    print()
                    await broadcast(updates, appearance, plain, _SECONDS_A_SHOT)
