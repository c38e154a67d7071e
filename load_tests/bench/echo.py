"""The yardstick: a grpc.aio server, in its own process, that returns a shot's request and does nothing else.

It runs on the same event loop as a replica, so the ratios compare the work and not the loops.
"""

import asyncio
import statistics
import subprocess
import time
from typing import NamedTuple

import grpc
import psutil
import uvloop

from salvo._child import child_process, module_command
from salvo.load.bench.machine import cpu_seconds
from salvo.sdk._connection.channel import open_channel
from salvo.v1.matches_pb2 import FireRequest

_CALLERS = 32
_WARM_UP_SECONDS = 0.5
_SECONDS = 4.0


class Echo(NamedTuple):
    cpu_us: float
    round_trip_us: float


async def measure_echo() -> Echo:
    """The server's CPU for a call among many at once, and the median round trip of a call alone."""
    with child_process(module_command(__name__), stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        address = f"127.0.0.1:{int(child.stdout.readline())}"
        async with open_channel(address) as channel:
            await _round_trips(channel, _WARM_UP_SECONDS)
            alone = await _round_trips(channel, _SECONDS)
            server = psutil.Process(child.pid)
            before = cpu_seconds(server)
            callers = await asyncio.gather(*(_round_trips(channel, _SECONDS) for _ in range(_CALLERS)))
            cpu = cpu_seconds(server) - before
    return Echo(cpu / sum(map(len, callers)) * 1e6, statistics.median(alone) * 1e6)


async def _round_trips(channel: grpc.aio.Channel, seconds: float) -> list[float]:
    echo = channel.unary_unary("/bench.Echo/Echo", FireRequest.SerializeToString, FireRequest.FromString)
    request = FireRequest(match_id="0123456789abcdef", at="E5", shot_number=12)
    times = []
    end = time.perf_counter() + seconds
    while (start := time.perf_counter()) < end:
        await echo(request)
        times.append(time.perf_counter() - start)
    return times


async def _serve() -> None:
    async def echo(request: FireRequest, context: object) -> FireRequest:
        return request

    method = grpc.unary_unary_rpc_method_handler(echo, FireRequest.FromString, FireRequest.SerializeToString)
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("bench.Echo", {"Echo": method})])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(port, flush=True)
    await server.wait_for_termination()


if __name__ == "__main__":
    uvloop.run(_serve())
