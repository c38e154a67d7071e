"""A replica run as a child process: the one way that Salvo starts one, for a game, a benchmark or a test."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import IO, Self

from salvo._child import child_process, environment_without_settings, module_command
from salvo.server.engine.refusal import Code, Refusal

_START_SECONDS = 300  # Long enough to install a store.


def replica_process(
    *flags: str,
    stdout: IO[bytes] | int,
    stderr: IO[bytes] | int,
    python: str = sys.executable,
    web: bool = True,
) -> AbstractContextManager[subprocess.Popen[bytes]]:
    """`salvo serve` for the length of a block. Its flags alone configure it."""
    command = module_command("salvo.cli", "serve", *flags, python=python)
    # A variable, since an older release would refuse the flag. A `--web` among the flags still wins.
    environment = environment_without_settings() | ({} if web else {"SALVO_WEB": "off"})
    return child_process(command, env=environment, stdout=stdout, stderr=stderr)


class LocalReplica:
    """A replica on free loopback ports, which is serving once its block begins.

    With neither `data_dir` nor `redis`, it has a store that is thrown away with it.
    It runs the Salvo that is installed for `python`, which may be another release.
    It opens the HTTP port only if given `--web`. Then `web_url` is its site, and `web_address` its HOST:PORT.
    """

    def __init__(
        self,
        *flags: str,
        data_dir: Path | None = None,
        redis: str | None = None,
        house: bool = True,
        python: str = sys.executable,
    ) -> None:
        self._python = python
        self._flags = [*flags] if house else [*flags, "--no-house"]
        self._data_dir = data_dir
        self._redis = redis
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="salvo-")))
            store = ["--redis", self._redis] if self._redis else ["--data-dir", str(self._data_dir or folder)]
            ports = ["--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0"]
            self.log = folder / "serve.log"
            flags, log = [*ports, *store, *self._flags], stack.enter_context(self.log.open("wb"))
            self.process = stack.enter_context(
                replica_process(*flags, stdout=log, stderr=subprocess.STDOUT, python=self._python, web=False)
            )
            self.pid = self.process.pid
            serving = self._wait_until_serving()
            self.address, self.metrics_address = serving["listen"], serving["metrics"]
            self.web_address, self.web_url = serving.get("web") or "", serving.get("web_url") or ""
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        self._stack.close()

    def read_metrics(self, timeout: float) -> str:
        with closing(HTTPConnection(self.metrics_address, timeout=timeout)) as connection:
            connection.request("GET", "/metrics")
            return connection.getresponse().read().decode()

    def _wait_until_serving(self) -> dict[str, str]:
        give_up = time.monotonic() + _START_SECONDS
        while self.process.poll() is None and time.monotonic() < give_up:
            for line in self.log.read_text(errors="replace").splitlines():
                with suppress(ValueError, AttributeError):
                    if (record := json.loads(line)).get("event") == "serving":
                        return dict(record)
            time.sleep(0.02)
        cause = self.log.read_text(errors="replace").strip().removeprefix("salvo: ")
        raise Refusal(Code.UNAVAILABLE, f"The server did not start. {cause[-2000:]}")
