"""A peer's server from this folder, in production mode on loopback, and the client that loads it."""

import json
import os
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import psutil

from salvo._child import child_process

FOLDER = Path(__file__).resolve().parent

_PLAY_OUT_SECONDS = 300


class Peer:
    def __init__(self, name: str) -> None:
        self.name = name
        self._environment = {"PATH": os.environ["PATH"], "NODE_ENV": "production"}

    def __enter__(self) -> Self:
        command = ["node", str(FOLDER / self.name / "server.js")]
        with ExitStack() as stack:
            child = stack.enter_context(child_process(command, env=self._environment, stdout=subprocess.PIPE))
            assert child.stdout is not None
            port = next((line for line in child.stdout if line.strip().isdigit()), None)
            if port is None:
                raise RuntimeError(f"{self.name} did not start. `make bench-peers` installs what it needs.")
            self.port, self.process = int(port), psutil.Process(child.pid)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def play(self, matches: int, seconds: float) -> tuple[int, float]:
        """Keep matches going for a time and play them out. Returns the shots and the seconds taken."""
        command = ["node", str(FOLDER / "load.js"), self.name, str(self.port), str(matches), str(seconds)]
        client = subprocess.run(
            command, env=self._environment, stdout=subprocess.PIPE, timeout=seconds + _PLAY_OUT_SECONDS
        )
        if client.returncode or not client.stdout:
            raise RuntimeError(f"The matches on {self.name} did not finish.")
        played = json.loads(client.stdout)
        return played["shots"], played["seconds"]
