"""Salvo under the ladder profile: a fresh store and replica for each size, warmed up and then measured.

CPU is the replica's and the store's over whole matches, from the first challenge to the last ending,
divided by the shots. Memory is the highest growth at any time, divided by the most matches live at once.
"""

import asyncio
import secrets
import time
from pathlib import Path
from typing import NamedTuple

import psutil
import redis

from salvo.load.bench.machine import cpu_seconds
from salvo.load.generator.plan import Plan
from salvo.load.generator.run import run_load
from salvo.load.generator.tally import LoadTally
from salvo.sdk import Client
from salvo.server.engine.rules import CLASSIC
from salvo.server.local import LocalReplica
from salvo.server.store.local.private import private_store

_WARM_UP = Plan(CLASSIC, matches=20, seconds=0)
_SAMPLE_SECONDS = 0.25


class Cost(NamedTuple):
    """CPU is for one shot, and memory for one match."""

    shots: int
    shots_per_second: float
    errors: dict[str, int]
    reconnects: int
    p50_ms: float
    p99_ms: float
    replica_cpu_us: float
    store_cpu_us: float
    generator_cpu_us: float
    replica_kb: float
    store_kb: float

    @property
    def cpu_us(self) -> float:
        return self.replica_cpu_us + self.store_cpu_us


class _CpuSeconds(NamedTuple):
    replica: float
    store: float
    generator: float


async def measure_service(folder: Path, matches: int, seconds: float) -> Cost:
    with (
        private_store(folder) as url,
        redis.Redis.from_url(url) as client,
        LocalReplica(redis=url, house=False) as server,
    ):
        replica, store = psutil.Process(server.pid), psutil.Process(client.info("server")["process_id"])
        token = await sign_up(server.address)
        await run_load([server.address], token, _WARM_UP, LoadTally())

        def memory() -> tuple[int, int]:
            return replica.memory_info().rss, client.info("memory")["used_memory"]

        def cpu() -> _CpuSeconds:
            return _CpuSeconds(cpu_seconds(replica), cpu_seconds(store), time.process_time())

        tally, samples, cpu_before = LoadTally(), [memory()], cpu()
        run = asyncio.create_task(run_load([server.address], token, Plan(CLASSIC, matches, seconds), tally))
        while not run.done():
            await asyncio.wait([run], timeout=_SAMPLE_SECONDS)
            samples.append(await asyncio.to_thread(memory))
        run.result()
        if not tally.shots:
            raise RuntimeError(f"No shot landed: {tally.error_list()}.")
        replica_cpu, store_cpu, generator_cpu = (
            (after - before) / tally.shots * 1e6 for before, after in zip(cpu_before, cpu(), strict=True)
        )
    replica_kb, store_kb = (
        (max(sizes) - sizes[0]) / tally.most_live / 1000 for sizes in zip(*samples, strict=True)
    )
    return Cost(
        shots=tally.shots,
        shots_per_second=tally.shots / tally.seconds,
        errors=dict(tally.errors),
        reconnects=tally.reconnects,
        p50_ms=tally.latency_ms(50),
        p99_ms=tally.latency_ms(99),
        replica_cpu_us=replica_cpu,
        store_cpu_us=store_cpu,
        generator_cpu_us=generator_cpu,
        replica_kb=replica_kb,
        store_kb=store_kb,
    )


async def sign_up(address: str) -> str:
    """The token of a new account with the load scope, on a server in local mode."""
    async with Client(address) as client:
        return await client.create_account(f"load-{secrets.token_hex(4)}", scopes=["load"])
