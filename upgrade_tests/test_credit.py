"""Credit beside a released replica, which does not say which seats it serves."""

import asyncio
import time

import redis

from salvo.server.store import keys
from salvo.v1 import game_pb2
from support.waiting import until
from support.wire import Wire, battle

SHOT_MS = 2500
CLOCK = game_pb2.TimeControl(shot_ms=SHOT_MS, reserve_ms=0, policy=game_pb2.TIMEOUT_POLICY_FORFEIT)


async def waiting_to_fire(stack, replica):
    """A match whose first shot is due, from a seat that follows it on this replica."""
    players = [await Wire.new(replica.address) for _ in range(2)]
    for player in players:
        stack.push_async_callback(player.channel.close)
    match_id, first, second = await battle(*players, time_control=CLOCK)
    frames = first.play()
    stack.callback(frames.call.cancel)
    await frames.ask(follow={"match_id": match_id})
    return match_id, first, second


async def test_an_old_replicas_death_credits_its_seat_and_not_one_that_stalls_on_a_new_replica(stack, mixed):
    old, new = mixed.replicas
    (stranded_id, stranded, _), (stalled_id, _, opponent) = await asyncio.gather(
        waiting_to_fire(stack, old), waiting_to_fire(stack, new)
    )
    both_due = time.monotonic() + SHOT_MS / 1000
    with redis.Redis.from_url(mixed.url) as store:
        await until(lambda: b"stream" in b"".join(store.hvals(keys.visits(stalled_id))))
    old.process.kill()

    # The opponent watches: a new stream would give the stalling seat the benefit of the doubt.
    ended = (await opponent.wait_for(stalled_id, "ended"))[-1]
    assert (ended.ended.reason, ended.charged_ms) == (game_pb2.REASON_TIMEOUT, SHOT_MS)
    assert ended.credited_ms < 1000  # The outage may date from just before the seat was heard.

    await until(lambda: time.monotonic() > both_due)  # Without credit, both clocks have now run out.
    moved = stranded.at(new.address)
    stack.push_async_callback(moved.channel.close)
    shot = (await moved.Fire(match_id=stranded_id, at="J10")).event
    assert shot.charged_ms < SHOT_MS < shot.charged_ms + shot.credited_ms
