"""What `salvo demo --web` shows: copies of the house bots on a ladder and in a tournament.

The house itself does not queue, so each copy has an account of its own. Its version names the bot.
"""

import asyncio
import itertools
from contextlib import AsyncExitStack, aclosing
from typing import cast

from salvo._wire.game import encode_rules
from salvo.cli.session.rpcs import rpcs
from salvo.sdk import Bot, Cell, Client, Rules, Runner, View
from salvo.sdk.house import BOTS
from salvo.server.engine.rules import PRESETS
from salvo.v1.tournaments_pb2 import TOURNAMENT_FORMAT_ROUND_ROBIN, TournamentTerms

_PLAYERS = "puffin", "gannet", "petrel", "albatross", "tern", "fulmar", "skua", "cormorant"
_QUICK_BOTS = "random", "hunter", "density", "admiral"
_TOURNAMENT = "demo-cup"
# These are played at full speed, so that the standings fill at once.
_QUICK_GAMES = 8
_SECONDS_A_SHOT = 0.5


async def keep_playing(server: str, rules: Rules) -> None:
    """Runs until it is cancelled."""
    watched = asyncio.Event()
    async with AsyncExitStack() as stack:
        organiser = await stack.enter_async_context(Client(server))
        await organiser.create_account("organiser", scopes=["admin"])
        if rules.name not in PRESETS:
            await rpcs(organiser).add_rules(rules=encode_rules(rules))
        runners = []
        for name, version in zip(_PLAYERS, itertools.cycle(_QUICK_BOTS)):
            client = await stack.enter_async_context(Client(server))
            await client.create_account(name)
            await client.create_player(name, version=version)
            runners.append(await stack.enter_async_context(Runner(client, _paced(BOTS[version], watched))))
        await _play_ladder(runners, rules.name, _QUICK_GAMES)
        watched.set()
        await _start_tournament(organiser, rules.name)
        await _play_ladder(runners, rules.name, None)


def _paced(bot: type[Bot], watched: asyncio.Event) -> type[Bot]:
    """The same bot, slow enough to follow once `watched` is set."""

    async def fire(self: Bot, view: View) -> Cell:
        await asyncio.sleep(_SECONDS_A_SHOT if watched.is_set() else 0)
        return cast(Cell, bot.fire(self, view))

    return type(bot.__name__, (bot,), {"fire": fire})


async def _play_ladder(runners: list[Runner], rules: str, games: int | None) -> None:
    async def play(runner: Runner) -> None:
        async with aclosing(runner.ladder(rules, games=games)) as records:
            async for _ in records:
                pass

    async with asyncio.TaskGroup() as group:
        for runner in runners:
            group.create_task(play(runner))


async def _start_tournament(organiser: Client, rules: str) -> None:
    terms = TournamentTerms(name=_TOURNAMENT, format=TOURNAMENT_FORMAT_ROUND_ROBIN, rules=rules, games=2)
    await rpcs(organiser).create_tournament(terms=terms)
    for name in _PLAYERS:
        await rpcs(organiser).enter_tournament(name=_TOURNAMENT, player=name)
    await rpcs(organiser).start_tournament(name=_TOURNAMENT)
