"""A bot's rating, shown as it joins a ladder and whenever the ladder has counted more of its games.

The games never wait for it, and a rating that cannot be read costs nothing but its line.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from salvo.cli.session.rpcs import rpcs
from salvo.cli.text import tell
from salvo.sdk import Client, Refusal
from salvo.v1 import accounts_pb2, ladder_pb2

_LOOK_SECONDS = 1.0
_LAST_LOOK_SECONDS = 4.0


@asynccontextmanager
async def rating_shown(
    client: Client, rules: str, version: str, played: Callable[[], int]
) -> AsyncIterator[None]:
    """`played` counts this run's rated games. Ratings trail the games, so leaving waits a little for them."""
    ladder = ladder_pb2.LadderId(rules=rules, kind=accounts_pb2.PLAYER_KIND_BOT)
    counted = 0

    async def look() -> None:
        nonlocal counted
        with suppress(Refusal):
            for it in (await rpcs(client).get_rating(ladder=ladder)).versions:
                if it.version == version and it.games != counted:
                    counted = it.games
                    games = "1 game" if it.games == 1 else f"{it.games:,} games"
                    place = f", place {it.place}" if it.place else ""
                    tell(f"Rating {it.rating:.0f} ({it.low:.0f} to {it.high:.0f}) after {games}{place}.")

    async def catch_up() -> None:
        while counted < earlier + played():
            await asyncio.sleep(_LOOK_SECONDS)
            await look()

    async def keep_up() -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            await catch_up()

    with suppress(TimeoutError):
        await asyncio.wait_for(look(), _LOOK_SECONDS)
    earlier, looking = counted, asyncio.create_task(keep_up())
    try:
        yield
    finally:
        looking.cancel()
    with suppress(TimeoutError):
        await asyncio.wait_for(catch_up(), _LAST_LOOK_SECONDS)
