"""The ladder profile: many matches on a few streams, between bots that answer at once.

A run always ends: it starts no match after its time is up, and gives up once no event arrives.
Its players have new names, so two runs on one account never take each other's matches.
"""

import asyncio
import secrets
import time
from collections.abc import Sequence
from pathlib import Path

from salvo.load.plan import Plan
from salvo.load.player import Player
from salvo.load.stream import stay_connected
from salvo.load.tally import Tally
from salvo.sdk import Client

PATIENCE_SECONDS = 30.0

_FEWEST_PAIRS = 2
_POLL_SECONDS = 0.05


async def run_ladder(
    addresses: Sequence[str],
    token: str,
    plan: Plan,
    tally: Tally,
    *,
    tls: bool = False,
    ca_file: Path | None = None,
) -> None:
    """Carry out the plan, counting in `tally`. Raises Refusal if the server will not have it."""
    players = _pair_up(plan, tally, min(plan.matches, max(_FEWEST_PAIRS, len(addresses))))
    async with Client(
        ",".join(addresses), token, patience=PATIENCE_SECONDS, tls=tls, ca_file=ca_file
    ) as client:
        for player in players:
            await client.create_player(player.name)
    streams = []
    for place, player in enumerate(players):
        # The two players of a pair start on different replicas, as strangers on a ladder would.
        first = place % len(addresses)
        route = [*addresses[first:], *addresses[:first]]
        streams.append(asyncio.create_task(stay_connected(player, route, token, tally, client._replicas.tls)))
    try:
        await _see_out(players, streams, plan, tally)
    finally:
        for stream in streams:
            stream.cancel()
        await asyncio.gather(*streams, return_exceptions=True)


def _pair_up(plan: Plan, tally: Tally, pairs: int) -> list[Player]:
    run = secrets.token_hex(4)
    players = []
    for pair in range(pairs):
        guest = Player(f"load-{run}-{pair}b", plan, tally)
        share = len(range(pair, plan.matches, pairs))
        players += [Player(f"load-{run}-{pair}a", plan, tally, guest.name, share), guest]
    return players


async def _see_out(
    players: Sequence[Player], streams: Sequence[asyncio.Task[None]], plan: Plan, tally: Tally
) -> None:
    start = tally.last_event_at = time.perf_counter()
    while any(player.busy for player in players) and not tally.abandoned:
        failed, _ = await asyncio.wait(streams, timeout=_POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        for stream in failed:
            stream.result()
        now = time.perf_counter()
        tally.seconds = now - start
        tally.abandoned = now - tally.last_event_at > PATIENCE_SECONDS
        if tally.seconds >= plan.seconds:
            for player in players:
                player.wind_down()
    if tally.abandoned:
        tally.errors["UNFINISHED"] += max(tally.live, 1)
