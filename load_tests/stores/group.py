"""What every kind of store shares, and the kind that is one process."""

import signal
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self
from urllib.parse import quote, urlencode

import redis

from salvo.load.stores.node import HOST, StoreProcess, wait_for

_DATA_SETTINGS = (
    "appendonly yes",
    "appendfsync always",
    'save ""',
    "rdbcompression no",
    "maxmemory-policy noeviction",
    "repl-diskless-sync-delay 0",
)


class StoreGroup:
    """`tls` is one PEM file with a key and its self-signed certificate for 127.0.0.1."""

    url: str

    def __init__(
        self, binary: Path | str, folder: Path, *, password: str = "", tls: Path | None = None
    ) -> None:
        self.nodes: list[StoreProcess] = []
        self._binary = str(binary)
        self._folder = folder.absolute()
        self._password = password
        self._tls = tls
        self._made = 0
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        try:
            self._assemble()
            self.settle()
        except BaseException:
            self._stack.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def primaries(self) -> list[redis.Redis]:
        """A client for the present primary of each shard, which may be dead until a failover ends."""
        return [node.client for node in self._primaries()]

    def kill_primary(self, shard: int = 0) -> None:
        self._primaries()[shard].kill()

    def restart_dead(self) -> None:
        self._start([node for node in self.nodes if node.dead])

    def freeze(self, shard: int = 0) -> None:
        node = self._primaries()[shard]
        node.process.send_signal(signal.SIGSTOP)
        node.frozen = True

    def thaw(self) -> None:
        for node in self.nodes:
            node.process.send_signal(signal.SIGCONT)
            node.frozen = False

    def flush_scripts(self) -> None:
        for node in self.nodes:
            if node.awake:
                node.client.script_flush()

    def settle(self) -> None:
        """Wait until each shard has a primary that all its running replicas follow."""
        wait_for("the store to settle", self._settled)

    def _settled(self) -> bool:
        primaries = self._primaries()
        for node in self.nodes:
            if node.awake and node not in primaries:
                state = node.client.info("replication")
                if state.get("master_link_status") != "up":
                    return False
                if state["master_port"] not in [primary.port for primary in primaries]:
                    return False
        return all(node.awake and node.ask("ROLE")[0] == b"master" for node in primaries)

    def _assemble(self) -> None:
        raise NotImplementedError

    def _primaries(self) -> list[StoreProcess]:
        raise NotImplementedError

    def _node(self, lines: Sequence[str], *flags: str) -> StoreProcess:
        self._made += 1
        folder = self._folder / f"node{self._made}"
        node = StoreProcess([self._binary, *flags], folder, lines, self._password, self._tls)
        self._stack.callback(node.stop)
        return node

    def _data_node(self, *lines: str) -> StoreProcess:
        self.nodes.append(self._node([*_DATA_SETTINGS, f'masterauth "{self._password}"', *lines]))
        return self.nodes[-1]

    def _start(self, nodes: Sequence[StoreProcess]) -> None:
        for node in nodes:
            node.start()
        for node in nodes:
            node.wait_until_up()

    def _url(self, kind: str, nodes: Iterable[StoreProcess], path: str = "", **options: str) -> str:
        login = f":{quote(self._password, safe='')}@" if self._password else ""
        hosts = ",".join(f"{HOST}:{node.port}" for node in nodes)
        options["ssl_ca_certs"] = str(self._tls or "")
        query = urlencode({name: value for name, value in options.items() if value})
        return f"{'rediss' if self._tls else 'redis'}{kind}://{login}{hosts}{path}?{query}".rstrip("?")


class SingleStore(StoreGroup):
    def _assemble(self) -> None:
        self._start([self._data_node()])
        self.url = self._url("", self.nodes)

    def _primaries(self) -> list[StoreProcess]:
        return self.nodes
