"""What one ordinary account that ignores its limits costs a well-behaved client on the same replica.

The well-behaved client plays one match at full speed. Quiet and flooded turns alternate, and each figure
is the median over the rounds. The flood runs in its own process, against this benchmark's own server.
"""

import asyncio
import json
import multiprocessing
import secrets
import statistics
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from multiprocessing.synchronize import Event
from typing import Any

import grpc
import psutil
import uvloop

from salvo.load.bench.service import sign_up
from salvo.load.generator.plan import Plan
from salvo.load.generator.run import run_load
from salvo.load.generator.tally import LoadTally
from salvo.sdk import Client
from salvo.sdk._connection.channel import open_channel
from salvo.server.engine.rules import CLASSIC
from salvo.server.local import LocalReplica
from salvo.v1 import matches_pb2 as pb
from salvo.v1.matches_pb2_grpc import MatchServiceStub

_ROUNDS = 3
_SECONDS = 4
_SETTLE_SECONDS = 3  # The flood's allowed burst is spent by then.
_LONGEST_FLOOD_SECONDS = 60
_TARGET = 2.0

Metadata = tuple[tuple[str, str], ...]


async def _stream(stub: Any, metadata: Metadata, command: pb.Command, *, reading: bool) -> None:
    async def frames() -> Any:
        frame = pb.PlayRequest(commands=[command] * 1000)
        while True:
            yield frame

    while True:
        call = stub.Play(frames(), metadata=metadata)
        with suppress(grpc.aio.AioRpcError):
            async for _ in call:
                if not reading:
                    await call.code()


async def _shots(stub: Any, metadata: Metadata, match_id: str) -> None:
    await _stream(stub, metadata, pb.Command(fire=pb.FireRequest(match_id=match_id, at="A1")), reading=True)


async def _stalled(stub: Any, metadata: Metadata, match_id: str) -> None:
    command = pb.Command(follow=pb.FollowRequest(match_id=match_id))
    await asyncio.gather(*(_stream(stub, metadata, command, reading=False) for _ in range(8)))


async def _calls(stub: Any, metadata: Metadata, match_id: str) -> None:
    async def call() -> None:
        while True:
            with suppress(grpc.aio.AioRpcError):
                await stub.Fire(pb.FireRequest(match_id=match_id, at="A1"), metadata=metadata)

    await asyncio.gather(*(call() for _ in range(200)))


_FLOODS: dict[str, Callable[[Any, Metadata, str], Coroutine[Any, Any, None]]] = {
    "frames of shots": _shots,
    "200 calls at once": _calls,
    "8 streams never read": _stalled,
}


def _flood(kind: str, address: str, started: Event) -> None:
    async def run() -> None:
        async with Client(address) as client:
            token = await client.create_account(f"flood-{secrets.token_hex(4)}")
        metadata = (("authorization", f"Bearer {token}"),)
        stub: Any = MatchServiceStub(open_channel(address))
        match_id = (await stub.Challenge(pb.ChallengeRequest(), metadata=metadata)).match.id
        started.set()
        await asyncio.wait_for(_FLOODS[kind](stub, metadata, match_id), _LONGEST_FLOOD_SECONDS)

    uvloop.run(run())


async def _p99(address: str, token: str) -> float:
    tally = LoadTally()
    await run_load([address], token, Plan(CLASSIC, 1, _SECONDS), tally)
    if tally.errors:
        raise RuntimeError(f"The well-behaved client met errors: {tally.error_list()}.")
    return tally.latency_ms(99)


async def _bench() -> bool:
    processes, results = multiprocessing.get_context("spawn"), {}
    with LocalReplica(house=False) as server:
        token, replica = await sign_up(server.address), psutil.Process(server.pid)
        for kind in _FLOODS:
            quiet, flooded, growth = [], [], []
            for _ in range(_ROUNDS):
                quiet.append(await _p99(server.address, token))
                before, started = replica.memory_info().rss, processes.Event()
                flood = processes.Process(target=_flood, args=(kind, server.address, started), daemon=True)
                flood.start()
                try:
                    if not await asyncio.to_thread(started.wait, 30):
                        raise RuntimeError("The flood did not start.")
                    await asyncio.sleep(_SETTLE_SECONDS)
                    flooded.append(await _p99(server.address, token))
                    growth.append((replica.memory_info().rss - before) / 1e6)
                finally:
                    flood.kill()
                    flood.join()
            calm, loud = statistics.median(quiet), statistics.median(flooded)
            results[kind] = {"p99_ratio": loud / calm, "growth_mb": max(growth)}
            print(f"{kind}: p99 {calm:.2f} to {loud:.2f} ms ({loud / calm:.2f} times), {max(growth):+.0f} MB")
    print(json.dumps(results))
    return all(result["p99_ratio"] <= _TARGET for result in results.values())


if __name__ == "__main__":
    sys.exit(0 if uvloop.run(_bench()) else 1)
