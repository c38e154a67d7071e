"""Credit beside a released replica, which does not say which seats it serves."""

import asyncio
import time

import redis
from faults.stalling import SHOT_MS, waiting_to_fire

from salvo.server.store import keys
from salvo.v1 import game_pb2
from support.waiting import until


async def test_an_old_replicas_death_credits_its_seat_and_not_one_that_stalls_on_a_new_replica(stack, mixed):
    old, new = mixed.replicas
    (stranded_id, stranded, _), (stalled_id, _, opponent) = await asyncio.gather(
        waiting_to_fire(stack, old, stream=True), waiting_to_fire(stack, new, stream=True)
    )
    both_due = time.monotonic() + SHOT_MS / 1000
    with redis.Redis.from_url(mixed.url) as store:
        await until(lambda: b"stream" in b"".join(store.hvals(keys.visits(stalled_id))))
    old.process.kill()

    ended = (await opponent.wait_for(stalled_id, "ended"))[-1]
    assert (ended.ended.reason, ended.charged_ms) == (game_pb2.REASON_TIMEOUT, SHOT_MS)
    assert ended.credited_ms < 1000  # The outage may date from just before the seat was heard.

    await until(lambda: time.monotonic() > both_due)  # Without credit, both clocks have now run out.
    moved = stranded.at(new.address)
    stack.push_async_callback(moved.channel.close)
    shot = (await moved.Fire(match_id=stranded_id, at="J10")).event
    assert shot.charged_ms < SHOT_MS < shot.charged_ms + shot.credited_ms
