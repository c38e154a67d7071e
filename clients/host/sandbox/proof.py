"""Shows that the sandbox holds on this system, before any stranger's code is trusted to it."""

import json
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from salvo.host.sandbox.command import Limits, NoSandbox, confined, environment

_LIMITS = Limits(memory_bytes=128 << 20)
_PATIENCE_SECONDS = 60


def prove() -> None:
    """Run the probe bot in the sandbox, and raise NoSandbox unless every wall stops it."""
    try:
        held = _probe()
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NoSandbox(f"the sandbox could not be tried: {error}") from error
    if missing := [attempt for attempt, stopped in held.items() if not stopped]:
        raise NoSandbox(f"the sandbox does not hold on this system. A bot could: {'; '.join(missing)}")


def _probe() -> dict[str, bool]:
    with (
        tempfile.TemporaryDirectory(prefix="salvo-probe-") as scratch,
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.socket(type=socket.SOCK_DGRAM) as datagrams,
    ):
        datagrams.bind(("127.0.0.1", 0))
        canary, folder = Path(scratch, "canary"), Path(scratch, "bundle")
        canary.write_text("canary")
        folder.mkdir()
        script = shutil.copy(Path(__file__).with_name("probe_bot.py"), folder)
        targets = (canary, listener.getsockname()[1], datagrams.getsockname()[1], _LIMITS.memory_bytes)
        probe = subprocess.run(
            confined([sys.executable, str(script), *map(str, targets)], folder, _LIMITS),
            env=environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_PATIENCE_SECONDS,
        )
    if probe.returncode != 0:
        why = probe.stderr.strip() or f"the probe bot ended with status {probe.returncode}"
        raise NoSandbox(f"this system has no sandbox for bots: {why}")
    held: dict[str, bool] = json.loads(probe.stdout)
    return held
