"""A primary, two replicas and three sentinels, which fail over within seconds."""

from salvo.load.stores.group import StoreGroup
from salvo.load.stores.node import HOST, StoreProcess, wait_for

_NAME = "salvo"


class SentinelStore(StoreGroup):
    def _assemble(self) -> None:
        primary = self._data_node()
        replicas = [self._data_node(f"replicaof {HOST} {primary.port}") for _ in range(2)]
        self._start([primary])
        self._start(replicas)
        wait_for(
            "the replicas to follow",
            lambda: all(node.client.info("replication")["master_link_status"] == "up" for node in replicas),
        )
        watch = [
            f"sentinel monitor {_NAME} {HOST} {primary.port} 2",
            f"sentinel down-after-milliseconds {_NAME} 1000",
            f"sentinel failover-timeout {_NAME} 3000",
            *([f'sentinel auth-pass {_NAME} "{self._password}"'] if self._password else []),
            *(f"sentinel known-replica {_NAME} {HOST} {node.port}" for node in replicas),
        ]
        self.sentinels = [self._node(watch, "--sentinel") for _ in range(3)]
        for node in self.sentinels:  # Told of each other, they skip seconds of discovery.
            node.configure(f"sentinel myid {node.port:040}")
            for peer in self.sentinels:
                if peer is not node:
                    node.configure(f"sentinel known-sentinel {_NAME} {HOST} {peer.port} {peer.port:040}")
        self._start(self.sentinels)
        for node in self.sentinels:  # By default a deposed primary is left alone for 8 s.
            node.ask("SENTINEL", "DEBUG", "publish-period", "250", "info-period", "1000")
        self.url = self._url("+sentinel", self.sentinels, f"/{_NAME}", sentinel_password=self._password)

    def _primaries(self) -> list[StoreProcess]:
        port = max(self._views())[1]
        return [node for node in self.nodes if node.port == port]

    def _settled(self) -> bool:
        return len(set(self._views())) == 1 and super()._settled()

    def _views(self) -> list[tuple[int, int]]:
        """Each sentinel's epoch, and the port of the primary that it names."""
        states = [node.ask("SENTINEL", "MASTER", _NAME) for node in self.sentinels]
        fields = [dict(zip(state[::2], state[1::2], strict=True)) for state in states]
        return [(int(field[b"config-epoch"]), int(field[b"port"])) for field in fields]
