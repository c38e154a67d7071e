"""The service under test: a store, three replicas behind relays, and the faults that they suffer.

A fault reaches only processes that were started here, and is mended before the next one strikes.
"""

import asyncio
import signal
from contextlib import suppress

from salvo._wire.address import split_address
from salvo.load.chaos.relay import Relay
from salvo.load.chaos.schedule import REPLICAS, FaultKind, PlannedFault
from salvo.load.stores import StoreGroup
from salvo.load.stores.node import wait_for
from salvo.server.local import LocalReplica

_EVERY_REPLICA = range(REPLICAS)
_SCRAPE_SECONDS = 10
_EXIT_SECONDS = 60


class ServiceUnderTest:
    """`output` is the log and the last metrics of every replica that has been stopped."""

    def __init__(self, store: StoreGroup) -> None:
        self.relays = [Relay() for _ in _EVERY_REPLICA]
        self.output: dict[str, str] = {}
        self._store = store
        self._store_replicas = len(store.nodes) // len(store.primaries()) - 1
        self._replicas: dict[int, LocalReplica] = {}
        self._stopped = 0

    async def start(self) -> None:
        for relay in self.relays:
            await relay.open()
        await self._start(*_EVERY_REPLICA)

    async def stop(self) -> None:
        await self._stop(signal.SIGKILL, *self._replicas)
        for relay in self.relays:
            relay.close()

    async def prepare_for(self, fault: PlannedFault) -> None:
        """A deposed primary takes seconds to rejoin. Only the store's next fault has to wait for that."""
        if fault.kind in (FaultKind.KILL_STORE, FaultKind.FREEZE_STORE):
            await asyncio.to_thread(self._store.settle)

    async def suffer(self, fault: PlannedFault) -> None:
        match fault.kind:
            case FaultKind.KILL | FaultKind.DRAIN | FaultKind.KILL_ALL:
                places = _EVERY_REPLICA if fault.kind is FaultKind.KILL_ALL else [fault.replica]
                await self._stop(signal.SIGTERM if fault.kind is FaultKind.DRAIN else signal.SIGKILL, *places)
                await asyncio.sleep(fault.seconds)
                await self._start(*places)
            case FaultKind.SHORT_FREEZE | FaultKind.LONG_FREEZE:
                process = self._replicas[fault.replica].process
                process.send_signal(signal.SIGSTOP)
                try:
                    await asyncio.sleep(fault.seconds)
                finally:
                    process.send_signal(signal.SIGCONT)
            case FaultKind.KILL_STORE:
                await asyncio.to_thread(self._kill_store, self._shard(fault))
            case FaultKind.FREEZE_STORE:
                await asyncio.to_thread(self._store.freeze, self._shard(fault))
                await asyncio.sleep(fault.seconds)
                self._store.thaw()
            case FaultKind.CUT:
                self.relays[fault.replica].cut()
            case FaultKind.FLUSH:
                await asyncio.to_thread(self._store.flush_scripts)

    def _shard(self, fault: PlannedFault) -> int:
        return fault.replica % len(self._store.primaries())

    def _kill_store(self, shard: int) -> None:
        self._store.kill_primary(shard)
        if self._store_replicas:
            wait_for("a failover", lambda: self._store.primaries()[shard].ping())
        self._store.restart_dead()

    async def _start(self, *places: int) -> None:
        def start(place: int) -> None:
            flags = ("--wait-replicas", str(self._store_replicas))
            replica = LocalReplica(*flags, redis=self._store.url, house=False).__enter__()
            self._replicas[place] = replica
            self.relays[place].target_port = split_address(replica.address)[1]

        await asyncio.gather(*(asyncio.to_thread(start, place) for place in places))

    async def _stop(self, how: signal.Signals, *places: int) -> None:
        def stop(place: int, name: str) -> None:
            replica = self._replicas.pop(place)
            with suppress(OSError):
                self.output[f"{name}.metrics"] = replica.read_metrics(_SCRAPE_SECONDS)
            replica.process.send_signal(how)
            try:
                replica.process.wait(_EXIT_SECONDS)
            finally:
                self.relays[place].target_port = 0
                self.output[f"{name}.log"] = replica.log.read_text(errors="replace")
                replica.stop()

        self._stopped += 1
        names = {place: f"replica-{place}-{self._stopped:03}" for place in places}
        await asyncio.gather(*(asyncio.to_thread(stop, *each) for each in names.items()))
