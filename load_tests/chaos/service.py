"""The service under test: a store, three replicas behind relays, and the faults that they suffer.

A fault reaches only processes that were started here, and is mended before the next one strikes.
Only a released replica stays, until damage is due: the first release does not survive that.
"""

import asyncio
import signal
import sys
from contextlib import suppress

from redis import ResponseError

from salvo._wire.address import split_address
from salvo.load.chaos.relay import Relay
from salvo.load.chaos.schedule import LINKED_REPLICA, REPLICAS, FaultKind, PlannedFault
from salvo.load.chaos.store_link import StoreLink
from salvo.load.stores import StoreGroup
from salvo.load.stores.node import wait_for
from salvo.server.local import LocalReplica
from salvo.server.store import keys

_EVERY_REPLICA = range(REPLICAS)
_SCRAPE_SECONDS = 10
_EXIT_SECONDS = 60
_GARBAGE = b"\xff\xffgarbage"
_DAMAGES = (FaultKind.DAMAGE_AND_VOID, FaultKind.DAMAGE_AND_RETRY)


class ServiceUnderTest:
    """`output` is the log and the last metrics of every replica that has been stopped.

    `exits` is the status of each that had ended by itself. `release` is the Python of a released Salvo.
    """

    def __init__(self, store: StoreGroup, release: str | None) -> None:
        self.relays = [Relay() for _ in _EVERY_REPLICA]
        self.web_relays = [Relay() for _ in _EVERY_REPLICA]
        self.output: dict[str, str] = {}
        self.exits: dict[str, int] = {}
        self._store = store
        self._link = StoreLink(store)
        self._release = release
        self._released: int | None = None
        self._store_replicas = len(store.nodes) // len(store.primaries()) - 1
        self._replicas: dict[int, LocalReplica] = {}
        self._stopped = 0

    async def start(self) -> None:
        for relay in (*self.relays, *self.web_relays):
            await relay.open()
        await self._link.open()
        await self._start(*_EVERY_REPLICA)

    async def stop(self) -> None:
        await self._stop(signal.SIGKILL, *self._replicas)
        for relay in (*self.relays, *self.web_relays):
            relay.close()
        self._link.close()

    @property
    def has_release(self) -> bool:
        return self._released is not None

    def other_than(self, place: int) -> list[str]:
        """The addresses of the other replicas that run today's code."""
        return [relay.address for at, relay in enumerate(self.relays) if at not in (place, self._released)]

    async def crash(self, place: int) -> None:
        await self._stop(signal.SIGKILL, place)
        await self._start(place)

    async def damage(self, match_id: str) -> None:
        await asyncio.to_thread(self._on_its_shard, "RPUSHX", keys.log(match_id), _GARBAGE)

    async def repair(self, match_id: str) -> None:
        await asyncio.to_thread(self._on_its_shard, "LREM", keys.log(match_id), 0, _GARBAGE)

    async def prepare_for(self, fault: PlannedFault) -> None:
        """A deposed primary takes seconds to rejoin. Only a fault in the store has to wait for that."""
        if fault.kind in (FaultKind.KILL_STORE, FaultKind.FREEZE_STORE, *_DAMAGES):
            await asyncio.to_thread(self._store.settle)
        if fault.kind in (FaultKind.RELEASE, *_DAMAGES) and self._released is not None:
            await self._swap(self._released, released=False)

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
                self.web_relays[fault.replica].cut()
            case FaultKind.FLUSH:
                await asyncio.to_thread(self._store.flush_scripts)
            case FaultKind.CUT_LINK | FaultKind.SLOW_LINK:
                with self._link.slowed(fault.lag) if fault.kind is FaultKind.SLOW_LINK else self._link.cut():
                    await asyncio.sleep(fault.seconds)
            case FaultKind.RELEASE:
                await self._swap(fault.replica, released=True)
            case _:
                raise ValueError(f"The service alone cannot {fault.kind}.")

    async def _swap(self, place: int, *, released: bool) -> None:
        await self._stop(signal.SIGTERM, place)
        self._released = place if released else None
        await self._start(place)

    def _on_its_shard(self, *command: str | bytes | int) -> None:
        for primary in self._store.primaries():
            with suppress(ResponseError):  # The other shards of a cluster say that the key is not theirs.
                primary.execute_command(*command)  # type: ignore[no-untyped-call]

    def _shard(self, fault: PlannedFault) -> int:
        return fault.replica % len(self._store.primaries())

    def _kill_store(self, shard: int) -> None:
        self._store.kill_primary(shard)
        if self._store_replicas:
            wait_for("a failover", lambda: self._store.primaries()[shard].ping())
        self._store.restart_dead()

    async def _start(self, *places: int) -> None:
        def start(place: int) -> None:
            release = self._release if place == self._released else None
            flags = ["--wait-replicas", str(self._store_replicas)]
            flags += () if release else ("--web", "127.0.0.1:0")  # The first release has no HTTP port.
            url = self._link.url if place == LINKED_REPLICA else self._store.url
            python = release or sys.executable
            replica = LocalReplica(*flags, redis=url, house=False, python=python).__enter__()
            self._replicas[place] = replica
            self.relays[place].target_port = split_address(replica.address)[1]
            if replica.web_address:
                self.web_relays[place].target_port = split_address(replica.web_address)[1]

        await asyncio.gather(*(asyncio.to_thread(start, place) for place in places))

    async def _stop(self, how: signal.Signals, *places: int) -> None:
        def stop(place: int, name: str) -> None:
            replica = self._replicas.pop(place)
            if (status := replica.process.poll()) is not None:
                self.exits[name] = status
            with suppress(OSError):
                self.output[f"{name}.metrics"] = replica.read_metrics(_SCRAPE_SECONDS)
            replica.process.send_signal(how)
            try:
                replica.process.wait(_EXIT_SECONDS)
            finally:
                self.relays[place].target_port = self.web_relays[place].target_port = 0
                self.output[f"{name}.log"] = replica.log.read_text(errors="replace")
                replica.stop()

        self._stopped += 1
        names = {place: f"replica-{place}-{self._stopped:03}" for place in places}
        await asyncio.gather(*(asyncio.to_thread(stop, *each) for each in names.items()))
