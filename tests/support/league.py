"""A site of its own, whose ladder and players a test fills as it likes."""

import asyncio
import secrets
from contextlib import asynccontextmanager

import aiohttp

from salvo.server.engine.events import Reason
from salvo.server.ladder.standings import Standings
from salvo.server.store.competitions.ladders import LadderId, SeasonId
from salvo.server.store.competitions.results import Conduct, RatedResult, Results
from salvo.server.store.redis.connection import Store
from support.waiting import until

MARKUP = "<img src=x onerror=alert(1)>"


@asynccontextmanager
async def connected(url):
    store = Store(url)
    holding = asyncio.create_task(store.keep_connected())
    await store.up.wait()
    try:
        yield store
    finally:
        holding.cancel()
        await asyncio.wait([holding])


async def record(store, season, games, *, fit=True):
    """Records classic games between bots. Each is a winner and a loser, as "NAME" or "NAME VERSION"."""
    season = SeasonId(LadderId("classic", False), season)
    for order, game in enumerate(games, 1):
        names, _, versions = zip(*(each.partition(" ") for each in game), strict=True)
        result = RatedResult(secrets.token_hex(7), season, names, versions, 0, 0, Reason.FLEET_SUNK, 1)
        await Results(store).record(result, names, order, Conduct("played"), 1)
    if fit:
        await Standings(store).table(season)


async def fetch(address):
    """The status and the text."""
    async with aiohttp.ClientSession() as session, session.get(address) as response:
        return response.status, await response.text()


async def showing(address, text):
    """The page, once it holds this text. What pages read is cached for a moment."""

    async def holds():
        _, page = await fetch(address)
        return text in page and page

    return await until(holds)
