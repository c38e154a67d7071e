"""Finding an opponent or a match. One that waits for a person comes before a new one, if it fits."""

import asyncio
import time
from contextlib import aclosing

from salvo.cli.failure import Failure
from salvo.sdk import Client, Code, Fleet, MatchSummary, Phase, Refusal
from salvo.sdk.house import BOTS

_HOUSE_START_SECONDS = 10


async def wait_for_house_bot(client: Client, opponent: str) -> None:
    """On a new store the house bots sign up a moment after the server starts to answer."""
    prefix, _, name = opponent.lower().partition(":")
    give_up = time.monotonic() + _HOUSE_START_SECONDS
    while prefix == "house" and name in BOTS:
        try:
            async with aclosing(client.list_matches(opponent, ended=True)) as matches:
                await anext(matches, None)
                return
        except Refusal as refusal:
            if refusal.code is not Code.NOT_FOUND:
                raise
        if time.monotonic() > give_up:
            raise Failure(
                f"This server runs no {opponent}. Its operator can start the bots with salvo house."
            )
        await asyncio.sleep(0.1)


async def waiting_match(
    client: Client, rules: str | None, against: str | None, fleet: Fleet | None
) -> MatchSummary | None:
    """The player's newest unfinished game, or else open challenge, that fits whatever was named."""
    challenge = None
    async with aclosing(client.list_matches(client.player)) as matches:
        async for match in matches:
            if match.seat is None or match.ended or rules not in (None, match.terms.rules.name):
                continue
            opponent = match.players[1 - match.seat]
            if not opponent or (against and against.lower() != opponent.lower()):
                continue  # An invitation's code is shown only once, so there is nothing to go back to.
            if match.phase is Phase.CHALLENGE:
                challenge = challenge or match
            elif match.phase is not Phase.WITHDRAWN:
                placed = (await client.get_match(match.id))[-1].state.sides[match.seat].placed
                if not fleet or not placed or set(placed.fleet) == set(fleet):
                    return match
    return challenge
