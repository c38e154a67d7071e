"""One replica's way to the store, which can be slowed or cut while the other replicas' is sound.

Every process of the store has a relay. Sentinels and cluster nodes tell a replica where the primaries
are, so those answers are rewritten to name the relays, and the replica never finds a way round.
"""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager

from salvo._wire.address import split_address
from salvo.load.chaos.relay import Relay
from salvo.load.stores import SentinelStore, StoreGroup

_ASKS_THE_WAY = re.compile(rb"\r\n(GET-MASTER-ADDR-BY-NAME|SLOTS)\r\n")
_PORT = re.compile(rb"\$\d\r\n(\d+)\r\n|:(\d+)\r\n")


class _StoreRelay(Relay):
    def __init__(self, ports: dict[int, int]) -> None:
        super().__init__(delay=0)
        self._ports = ports

    def translated(self, request: bytes, answer: bytes) -> bytes:
        return _PORT.sub(self._relayed, answer) if _ASKS_THE_WAY.search(request) else answer

    def _relayed(self, found: re.Match[bytes]) -> bytes:
        if (port := self._ports.get(int(found[1] or found[2]))) is None:
            return found[0]
        return b"$%d\r\n%d\r\n" % (len(str(port)), port) if found[1] else b":%d\r\n" % port


class StoreLink:
    def __init__(self, store: StoreGroup) -> None:
        self.url = store.url
        self._nodes = [*store.nodes, *(store.sentinels if isinstance(store, SentinelStore) else ())]
        self._ports: dict[int, int] = {}
        self._relays = [_StoreRelay(self._ports) for _ in self._nodes]

    async def open(self) -> None:
        await asyncio.gather(*(relay.open() for relay in self._relays))
        for node, relay in zip(self._nodes, self._relays, strict=True):
            relay.target_port = node.port
            self._ports[node.port] = split_address(relay.address)[1]
        self.url = re.sub(r"(?<=\d:)\d+", lambda port: str(self._ports[int(port[0])]), self.url)

    def close(self) -> None:
        for relay in self._relays:
            relay.close()

    @contextmanager
    def slowed(self, seconds: float) -> Iterator[None]:
        """Delay everything by this long, each way."""
        for relay in self._relays:
            relay.delay = seconds
        try:
            yield
        finally:
            for relay in self._relays:
                relay.delay = 0

    @contextmanager
    def cut(self) -> Iterator[None]:
        """Neither end is told, and what was on its way arrives afterwards, as it does when TCP resends."""
        for relay in self._relays:
            relay.flowing.clear()
        try:
            yield
        finally:
            for relay in self._relays:
                relay.flowing.set()
