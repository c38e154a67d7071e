"""A replica run as a child process on free loopback ports, for the demo, benchmarks and tests."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from salvo._child import child_process, environment_without_settings
from salvo.server.engine.refusal import Code, Refusal

_START_SECONDS = 300  # Long enough to install a store.


class LocalReplica:
    """With neither `data_dir` nor `redis`, the replica has a store that is thrown away with it.

    It runs the Salvo that is installed for `python`, which may be another release.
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
            environment = environment_without_settings()
            self.log = folder / "serve.log"
            self.process = stack.enter_context(
                child_process(
                    [self._python, "-m", "salvo.cli", "serve", *ports, *store, *self._flags],
                    env=environment,
                    stdout=stack.enter_context(self.log.open("wb")),
                    stderr=subprocess.STDOUT,
                )
            )
            self.pid = self.process.pid
            serving = self._wait_until_serving()
            self.address, self.metrics_address = serving["listen"], serving["metrics"]
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        self._stack.close()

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
