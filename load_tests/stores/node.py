"""One Redis or Valkey process, which keeps its port and its files when it is killed and started again."""

import os
import secrets
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from salvo._child import child_process

HOST = "127.0.0.1"
_PATIENCE_SECONDS = 90
# Below the ports that systems give to outgoing connections, one of which could take a dead node's place.
_PORTS = range(10_000, 32_000)
_handed_out: set[int] = set()


def free_port() -> int:
    while True:
        port = secrets.choice(_PORTS)
        with suppress(OSError), socket.socket() as probe:
            probe.bind((HOST, port))
            if port not in _handed_out:
                _handed_out.add(port)
                return port


def wait_for(what: str, condition: Callable[[], object]) -> None:
    give_up = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < give_up:
        with suppress(redis.RedisError):
            if condition():
                return
        time.sleep(0.02)
    raise TimeoutError(f"Waited {_PATIENCE_SECONDS} s in vain for {what}.")


class StoreProcess:
    def __init__(
        self, command: Sequence[str], folder: Path, lines: Sequence[str], password: str, tls: Path | None
    ) -> None:
        self.port = free_port()
        self.frozen = False
        self._command = command
        self._folder = folder
        self._stack = ExitStack()
        self._lines = [f"bind {HOST}", f'dir "{folder}"', *lines]
        options: dict[str, Any] = {"password": password or None}
        if password:
            self.configure(f'requirepass "{password}"')
        if tls is None:
            self.configure(f"port {self.port}")
        else:
            self.configure("port 0", f"tls-port {self.port}", "tls-replication yes", "tls-auth-clients no")
            self.configure(f'tls-cert-file "{tls}"', f'tls-key-file "{tls}"', f'tls-ca-cert-file "{tls}"')
            options |= {"ssl": True, "ssl_ca_certs": str(tls)}
        self.client = redis.Redis(
            HOST, self.port, protocol=2, socket_timeout=10, retry=Retry(NoBackoff(), 0), **options
        )

    def configure(self, *lines: str) -> None:
        """Add settings, before the first start."""
        self._lines += lines

    def ask(self, *command: str | int | bytes) -> Any:
        return self.client.execute_command(*command)  # type: ignore[no-untyped-call]

    @property
    def dead(self) -> bool:
        return self.process.poll() is not None

    @property
    def awake(self) -> bool:
        return not self.dead and not self.frozen

    def start(self) -> None:
        self.stop()
        self._folder.mkdir(parents=True, exist_ok=True)
        settings = self._folder / "node.conf"
        if self._lines:  # From then on the file is the node's own, where it records its role.
            settings.write_text("\n".join(self._lines) + "\n")
            self._lines = []
        binary, *flags = self._command
        environment = {**os.environ, "LC_ALL": "C"}  # A store exits under a locale that is not installed.
        with (self._folder / "node.log").open("ab") as log:
            self.process: subprocess.Popen[bytes] = self._stack.enter_context(
                child_process([binary, str(settings), *flags], env=environment, stdout=log, stderr=log)
            )
        self._stack.callback(self.kill)

    def wait_until_up(self) -> None:
        wait_for(f"the store on port {self.port}", lambda: self.dead or self.client.ping())
        if self.dead:
            raise OSError(f"A store did not start:\n{(self._folder / 'node.log').read_text()[-1000:]}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self.frozen = False
        self.client.connection_pool.disconnect()

    def stop(self) -> None:
        self._stack.close()
