"""A shot that is held up on its way to the store does not start the other seat's clock in the past."""

import asyncio
import time

from salvo.load.chaos.store_link import StoreLink
from salvo.server.local import LocalReplica
from salvo.server.store import keys
from salvo.server.store.matches.logs import KEEP_DEADLINE, Append, Conflict, Logs
from salvo.server.store.redis.connection import Store
from salvo.v1 import game_pb2
from support.stores import back_end
from support.wire import Wire, battle

CLOCK = game_pb2.TimeControl(shot_ms=2000, reserve_ms=0, policy=game_pb2.TIMEOUT_POLICY_FORFEIT)
CUT_SECONDS = 2.3  # Longer than a shot's time, and too short for the replica to let go of the store.


async def test_a_cut_link_costs_the_opponent_on_a_healthy_replica_nothing(stack, tmp_path):
    store = stack.enter_context(back_end("redis-single", tmp_path))
    link = StoreLink(store)
    await link.open()
    stack.callback(link.close)
    replicas = [LocalReplica(redis=url, house=False) for url in (store.url, link.url)]
    well, sick = await asyncio.gather(*(asyncio.to_thread(each.__enter__) for each in replicas))
    for replica in replicas:
        stack.push_async_callback(asyncio.to_thread, replica.stop)
    ada, bob = await Wire.new(well.address), await Wire.new(well.address)
    match_id, first, second = await battle(ada, bob, time_control=CLOCK)
    first = first.at(sick.address)
    streams = first.play(), second.play()
    for stream in streams:
        await stream.ask(follow={"match_id": match_id})
    await first.Fire(match_id=match_id, at="J10")
    await asyncio.sleep(0.5)  # Each replica's next heartbeat notes its seat.
    await second.Fire(match_id=match_id, at="J10")
    await first.GetMatch(match_id=match_id)  # No commit is under way after this, for the shot to wait behind.

    with link.cut():
        firing = asyncio.create_task(streams[0].ask(fire={"match_id": match_id, "at": "J9"}))
        await asyncio.sleep(CUT_SECONDS)
    assert not (await firing).HasField("error")
    assert (await second.Fire(match_id=match_id, at="J9")).event.charged_ms < 1500
    assert (await second.events(match_id))[7].credited_ms > 2000


async def test_a_shard_whose_clock_is_ahead_refuses_only_one_commit(stack, tmp_path):
    store = Store(stack.enter_context(back_end("redis-single", tmp_path)).url)
    holding = asyncio.create_task(store.keep_connected())
    stack.push_async_callback(asyncio.wait, [holding])
    stack.callback(holding.cancel)
    await store.up.wait()
    logs, match_id = Logs(store), keys.ID_ALPHABET[0] * keys.ID_LENGTH
    append = Append(0, keys.log(match_id), match_id, 0, b"", KEEP_DEADLINE, 0, [b"event"])
    for conflicts, length in (({match_id: Conflict(0, [])}, 0), ({}, 1)):
        assert await logs.commit([append], int(time.time() * 1000) - 60_000) == conflicts
        assert await store.call(0, "LLEN", append.key) == length
