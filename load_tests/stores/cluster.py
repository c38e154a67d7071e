"""A Redis Cluster of three shards, each with `replicas` replicas, which fails over within seconds."""

from pathlib import Path
from typing import NamedTuple

from salvo.load.stores.group import StoreGroup
from salvo.load.stores.node import HOST, StoreProcess, free_port, wait_for

_SHARDS = 3
_SLOTS = 16384


class _SlotRange(NamedTuple):
    first: int
    last: int
    owner_port: int


class ClusterStore(StoreGroup):
    def __init__(
        self,
        binary: Path | str,
        folder: Path,
        replicas: int = 0,
        *,
        password: str = "",
        tls: Path | None = None,
    ) -> None:
        super().__init__(binary, folder, password=password, tls=tls)
        self._replicas = replicas

    def migrate_slot(self, slot: int) -> None:
        """Move a slot to the next shard, a few keys at a time, as `redis-cli --cluster reshard` does."""
        primaries = self._primaries()
        (port,) = {each.owner_port for each in self._ranges() if each.first <= slot <= each.last}
        index = [node.port for node in primaries].index(port)
        source, target = primaries[index], primaries[(index + 1) % _SHARDS]
        target.ask("CLUSTER", "SETSLOT", slot, "IMPORTING", self._ids[source])
        source.ask("CLUSTER", "SETSLOT", slot, "MIGRATING", self._ids[target])
        login = ("AUTH", self._password) if self._password else ()
        while keys := source.ask("CLUSTER", "GETKEYSINSLOT", slot, 10):
            source.ask("MIGRATE", HOST, target.port, "", 0, 10_000, *login, "KEYS", *keys)
        for node in dict.fromkeys([target, source, *primaries]):
            node.ask("CLUSTER", "SETSLOT", slot, "NODE", self._ids[target])

    def _assemble(self) -> None:
        buses = [free_port() for _ in range(_SHARDS * (1 + self._replicas))]
        for bus in buses:
            self._data_node(
                "cluster-enabled yes",
                f"cluster-port {bus}",
                "cluster-node-timeout 1500",
                "cluster-replica-validity-factor 0",
                "cluster-allow-replica-migration no",
                f"tls-cluster {'yes' if self._tls else 'no'}",
            )
        self._start(self.nodes)
        self._ids = {node: node.ask("CLUSTER", "MYID") for node in self.nodes}
        self._shards = [self.nodes[shard::_SHARDS] for shard in range(_SHARDS)]
        for index, node in enumerate(self.nodes):
            node.ask("CLUSTER", "SET-CONFIG-EPOCH", index + 1)
        for shard, (node, *_) in enumerate(self._shards):
            first, end = (_SLOTS * edge // _SHARDS for edge in (shard, shard + 1))
            node.ask("CLUSTER", "ADDSLOTSRANGE", first, end - 1)
        for index, node in enumerate(self.nodes):
            for peer, bus in zip(self.nodes[:index], buses, strict=False):
                node.ask("CLUSTER", "MEET", HOST, peer.port, bus)
        for primary, *replicas in self._shards:
            for replica in replicas:
                self._follow(replica, primary)
        self.url = self._url("+cluster", self.nodes)

    def _follow(self, replica: StoreProcess, primary: StoreProcess) -> None:
        wait_for("the nodes to meet", lambda: replica.ask("CLUSTER", "REPLICATE", self._ids[primary]))

    def _ranges(self) -> list[_SlotRange]:
        ranges = next(node for node in self.nodes if node.awake).ask("CLUSTER", "SLOTS")
        return [_SlotRange(first, last, owner[1]) for first, last, owner, *_ in ranges]

    def _primaries(self) -> list[StoreProcess]:
        ports = {each.owner_port for each in self._ranges()}
        return [next((node for node in shard if node.port in ports), shard[0]) for shard in self._shards]

    def _settled(self) -> bool:
        """Every node must also know every replica as one, or it refuses that replica its vote."""
        awake = [node for node in self.nodes if node.awake]
        followers = {self._ids[node] for node in awake if node not in self._primaries()}
        for node in awake:
            rows = [line.split() for line in node.ask("CLUSTER", "NODES").splitlines()]
            if not followers <= {row[0] for row in rows if b"slave" in row[2]}:
                return False
            if b"cluster_state:ok" not in node.ask("CLUSTER", "INFO"):
                return False
        return super()._settled()
