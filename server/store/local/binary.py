"""Finding the program behind a private store: Valkey, or Redis 7.0 or newer.

A program on PATH wins over the cache folder's. Only conda-forge's build is ever installed, once,
into the user's cache folder, and never without a line that says so.
"""

import fcntl
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import platformdirs

OLDEST_MAJOR_VERSION = 7
_NAMES = ("valkey-server", "redis-server")
_INSTALL_SECONDS = 600
_INSTALL_LINES = {
    "brew": "brew install valkey",
    "apt-get": "sudo apt-get install redis-server",
    "dnf": "sudo dnf install valkey",
    "pacman": "sudo pacman -S valkey",
    "zypper": "sudo zypper install valkey",
    "apk": "sudo apk add valkey",
}


class StoreMissing(Exception):
    """No usable store can be had. The message gives the cause and what to do."""


@dataclass(frozen=True)
class Program:
    name: str
    version: tuple[int, int]
    path: Path

    def __str__(self) -> str:
        return f"{self.name} {self.version[0]}.{self.version[1]} ({self.path})"

    def succeeds(self, other: "Program") -> bool:
        """Whether it is sure to read what `other` wrote."""
        return self.name == other.name and self.version >= other.version


def installed_programs(first: Path | None = None) -> list[Program]:
    """Those that Salvo supports, in the order of preference: `first`, PATH's, the cache folder's."""
    paths = [first] if first and first.name in _NAMES else []
    paths += [*_on_path(_NAMES), _cached_binary()]
    return [program for path in dict.fromkeys(paths) if (program := _supported(path))]


def find_store_binary() -> Path:
    """The store's program: from PATH, else from the cache folder, where conda installs it if need be."""
    if programs := installed_programs():
        return programs[0].path
    cached = _cached_binary()
    prefix = cached.parents[1]
    if installers := _on_path(["micromamba", "mamba", "conda"]):
        try:
            _install(installers[0], prefix, cached)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise _missing(f"Valkey could not be installed into {prefix}: {error}.") from error
        return cached
    if found := _on_path(_NAMES):
        raise _missing(f"{found[0]} is too old or does not run.")
    raise _missing("Neither valkey-server nor redis-server is on PATH.")


def _cached_binary() -> Path:
    return platformdirs.user_cache_path("salvo") / "valkey" / "bin" / "valkey-server"


def _on_path(names: Iterable[str]) -> list[Path]:
    # Links stay unresolved: Debian's redis-server is a link to a program that acts on the name it is run by.
    return [Path(path).absolute() for name in names if (path := shutil.which(name))]


def _supported(binary: Path) -> Program | None:
    try:
        banner = subprocess.run([binary, "--version"], capture_output=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    version = re.search(rb"\bv=(\d+)\.(\d+)", banner)
    if version is None or int(version[1]) < OLDEST_MAJOR_VERSION:
        return None
    name = (
        "Redis" if banner.startswith(b"Redis") else "Valkey"
    )  # Either may be installed under the other's name.
    return Program(name, (int(version[1]), int(version[2])), binary)


def _install(installer: Path, prefix: Path, binary: Path) -> None:
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with prefix.with_suffix(".lock").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if _supported(binary):  # Another process installed it while this one waited for the lock.
            return
        print(f"Installing conda-forge's valkey-server into {prefix} with {installer.name}.", file=sys.stderr)
        shutil.rmtree(prefix, ignore_errors=True)  # An interrupted install makes conda refuse the folder.
        channel = ["--override-channels", "--channel", "conda-forge"]
        result = subprocess.run(
            [installer, "create", "--yes", "--quiet", "--prefix", prefix, *channel, "valkey-server"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=_INSTALL_SECONDS,
        )
        if not _supported(binary):
            cause = "\n".join(result.stdout.strip().splitlines()[-5:])
            raise _missing(f"{installer.name} could not install valkey-server:\n{cause}")


def _missing(cause: str) -> StoreMissing:
    lines = [line for tool, line in _INSTALL_LINES.items() if shutil.which(tool)]
    how = f"Install it with `{lines[0]}`" if lines else "Install it from https://valkey.io/download/"
    return StoreMissing(
        f"{cause}\nSalvo needs Valkey, or Redis {OLDEST_MAJOR_VERSION}.0 or newer. "
        f"{how}, or give `salvo serve` a running one with --redis URL."
    )
