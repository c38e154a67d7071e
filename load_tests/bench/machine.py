"""What the benchmark asks of the machine: its description, its disk's sync time, and a process's CPU."""

import os
import platform
import re
import statistics
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

_SYNCS = 500


def cpu_seconds(process: psutil.Process) -> float:
    """User and system time, with that of finished children: a store rewrites its file in one."""
    times = process.cpu_times()
    return times.user + times.system + times.children_user + times.children_system


def ended_children_seconds() -> float:
    """The CPU time of this process's children that have ended, such as a load generator."""
    times = os.times()
    return times.children_user + times.children_system


def sync_us(folder: Path) -> float:
    """The median time to append a shot's worth of bytes and sync them, as the store does."""
    sync = getattr(os, "fdatasync", os.fsync)
    times = []
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        for _ in range(_SYNCS):
            start = time.perf_counter()
            file.write(bytes(200))
            sync(file.fileno())
            times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def describe(folder: Path) -> str:
    """The hardware in one line, with the file system that holds `folder`."""
    processor = platform.machine()
    with suppress(OSError):
        if model := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            processor = model[1]
    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
    disk = max(mounts, key=lambda mount: len(mount.mountpoint)).fstype if mounts else "an unknown disk"
    return (
        f"{processor}, {psutil.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}, store on {disk}"
    )


def describe_temporary() -> str:
    """The same, for a store that is thrown away. TMPDIR chooses its disk."""
    return describe(Path(tempfile.gettempdir()).resolve())
