"""A run outlives a replica, and ends by itself when none is left."""

import asyncio
import os
import signal

from salvo.load.bench.service import measure_service, sign_up
from salvo.load.generator import share
from salvo.load.generator.plan import Plan
from salvo.load.generator.run import run_load
from salvo.load.generator.tally import LoadTally
from salvo.server.engine.rules import CLASSIC
from salvo.server.local import LocalReplica
from support.waiting import until


async def kill_in_mid_run(victim, addresses, plan):
    tally = LoadTally()
    run = asyncio.create_task(run_load(addresses, await sign_up(victim.address), plan, tally))
    await until(lambda: tally.shots > 100)
    os.kill(victim.pid, signal.SIGKILL)
    await run
    return tally


async def test_matches_go_on_through_another_replica(store_url):
    kept = []
    with LocalReplica(redis=store_url, house=False) as one, LocalReplica(redis=store_url, house=False) as two:
        tally = await kill_in_mid_run(one, [one.address, two.address], Plan(CLASSIC, 10, 0, keep=kept.append))
    assert tally.reconnects >= 2
    assert not tally.errors
    assert tally.matches_finished == len(kept) == 10
    assert tally.shots == sum(len(match.shots) for match in kept)


async def test_a_run_gives_up_when_its_only_server_dies(monkeypatch):
    monkeypatch.setattr(share, "PATIENCE_SECONDS", 3)
    with LocalReplica(house=False) as server:
        tally = await kill_in_mid_run(server, [server.address], Plan(CLASSIC, 4, 600))
    assert tally.abandoned
    assert tally.errors["UNFINISHED"] >= 1


async def test_the_benchmark_measures_a_replica_and_its_store(tmp_path):
    cost = await measure_service(tmp_path, matches=50, seconds=0)
    assert not cost.errors
    assert cost.shots >= 50 * 33
    assert min(cost.replica_cpu_us, cost.store_cpu_us, cost.store_kb) > 0
