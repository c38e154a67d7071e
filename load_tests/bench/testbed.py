"""Fresh replicas and a store on loopback, measured from outside while `salvo load` plays on them.

Nothing is switched off for a benchmark: the store syncs every write, and tokens, clocks and metrics are on.
"""

import asyncio
import json
import re
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple, Self

import psutil
import redis

from salvo._child import child_process, environment_without_settings, module_command
from salvo.load.bench.machine import cpu_seconds, ended_children_seconds
from salvo.load.bench.service import sign_up
from salvo.load.stores import StoreGroup
from salvo.server.local import LocalReplica
from salvo.server.store.local.private import private_store

_SAMPLE_SECONDS = 2
_PLAY_OUT_SECONDS = 600


class LoadOptions(NamedTuple):
    """`seconds` follow the ramp-up. Then seats that think resign, and the others play their matches out.

    With `web`, the streams are WebSockets on the HTTP port. Otherwise they are gRPC's.
    """

    matches: int
    seconds: float = 0
    profile: str = "ladder"
    think: float = 0
    ramp_up: float = 0
    web: bool = False

    def flags(self) -> list[str]:
        flags = [f"--profile={self.profile}", f"--matches={self.matches}", f"--seconds={self.seconds:g}"]
        if self.think:
            flags += [f"--think-time={self.think:g}", f"--ramp-up={self.ramp_up:g}", "--resign"]
        return flags


class Sample(NamedTuple):
    """The first replica at one moment. `descriptors` are its open sockets and files."""

    seconds: float
    replica_mb: float
    descriptors: int
    live: int


class MeasuredRun(NamedTuple):
    """CPU is for one shot, summed over the replicas and over the shards."""

    shots: int
    shots_per_second: float
    matches_finished: int
    errors: int
    p99_ms: float
    generator_bound: bool
    replica_cpu_us: float
    store_cpu_us: float
    generator_cpu_us: float
    samples: list[Sample]

    @property
    def cpu_us(self) -> float:
        return self.replica_cpu_us + self.store_cpu_us

    def __str__(self) -> str:
        return (
            f"{self.shots:,} shots at {self.shots_per_second:,.0f} a second, p99 {self.p99_ms:.1f} ms, "
            f"CPU for a shot: replica {self.replica_cpu_us:.0f} µs + store {self.store_cpu_us:.0f} µs"
            f" (the generator takes {self.generator_cpu_us:.0f} µs)"
            f"{'; the generator was the bottleneck' if self.generator_bound else ''}"
        )


class Testbed:
    """Without a `store`, it has the private one that `salvo serve` would start."""

    def __init__(self, replicas: int = 1, store: StoreGroup | None = None) -> None:
        self._count = replicas
        self._store = store

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self._store:
                url, shards = self._store.url, self._store.primaries()
            else:
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="salvo-bench-"))
                url = stack.enter_context(private_store(Path(folder)))
                shards = [stack.enter_context(redis.Redis.from_url(url))]
            self.store_url = url
            self._shards = [psutil.Process(shard.info("server")["process_id"]) for shard in shards]
            self._servers = [
                stack.enter_context(LocalReplica("--web=127.0.0.1:0", redis=url, house=False))
                for _ in range(self._count)
            ]
            self._replicas = [psutil.Process(server.pid) for server in self._servers]
            self.token = asyncio.run(sign_up(self._servers[0].address))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def play(self, load: LoadOptions) -> MeasuredRun:
        addresses = ",".join(self.addresses(web=load.web))
        command = module_command("salvo.cli", "load", f"--server={addresses}", "--json", *load.flags())
        environment = environment_without_settings()
        samples, start, before = [], time.monotonic(), (*self.cpu(), ended_children_seconds())
        with (
            tempfile.TemporaryFile() as output,
            child_process(command, env=environment | {"SALVO_TOKEN": self.token}, stdout=output) as generator,
        ):
            while generator.poll() is None:
                if (seconds := time.monotonic() - start) > load.ramp_up + load.seconds + _PLAY_OUT_SECONDS:
                    raise RuntimeError("The load did not end.")
                samples.append(self._sample(seconds))
                with suppress(subprocess.TimeoutExpired):
                    generator.wait(_SAMPLE_SECONDS)
            after = (*self.cpu(), ended_children_seconds())
            output.seek(0)
            summary = json.loads(output.read() or "{}")
        if not (shots := summary.get("shots")):
            raise RuntimeError("No shot landed.")
        return MeasuredRun(
            shots=shots,
            shots_per_second=summary["shots_per_second"],
            matches_finished=summary["matches_finished"],
            errors=summary["errors"],
            p99_ms=summary["latency_ms"]["p99"],
            generator_bound=summary["generator"]["bottleneck"],
            replica_cpu_us=(after[0] - before[0]) / shots * 1e6,
            store_cpu_us=(after[1] - before[1]) / shots * 1e6,
            generator_cpu_us=(after[2] - before[2]) / shots * 1e6,
            samples=samples,
        )

    def addresses(self, *, web: bool) -> list[str]:
        return [f"ws://{server.web_address}" if web else server.address for server in self._servers]

    def cpu(self) -> tuple[float, float]:
        """The seconds that the replicas have used, and the shards."""
        return sum(map(cpu_seconds, self._replicas)), sum(map(cpu_seconds, self._shards))

    def _sample(self, seconds: float) -> Sample:
        try:
            live = re.search(r"^salvo_live_matches (\S+)", self._servers[0].read_metrics(60), re.MULTILINE)
        except OSError as error:
            raise RuntimeError(f"The replica stopped answering: {error}.") from error
        assert live is not None
        replica = self._replicas[0]
        return Sample(seconds, replica.memory_info().rss / 1e6, replica.num_fds(), round(float(live[1])))
