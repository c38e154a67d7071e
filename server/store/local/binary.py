"""Finding the program behind a private store: Valkey, or Redis 7.0 or newer.

A program on PATH always wins. Only conda-forge's build is ever installed, once, into the user's cache
folder, and never without a line that says so.
"""

import fcntl
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import platformdirs

OLDEST_MAJOR_VERSION = 7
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


def find_store_binary() -> Path:
    """The store's program: from PATH, else from the cache folder, where conda installs it if need be."""
    found = _on_path(["valkey-server", "redis-server"])
    prefix = platformdirs.user_cache_path("salvo") / "valkey"
    cached = prefix / "bin" / "valkey-server"
    for binary in [*found, cached]:
        if _is_supported(binary):
            return binary
    if installers := _on_path(["micromamba", "mamba", "conda"]):
        try:
            _install(installers[0], prefix, cached)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise _missing(f"Valkey could not be installed into {prefix}: {error}.") from error
        return cached
    if found:
        raise _missing(f"{found[0]} is too old or does not run.")
    raise _missing("Neither valkey-server nor redis-server is on PATH.")


def _on_path(names: Iterable[str]) -> list[Path]:
    # Links stay unresolved: Debian's redis-server is a link to a program that acts on the name it is run by.
    return [Path(path) for name in names if (path := shutil.which(name))]


def _is_supported(binary: Path) -> bool:
    try:
        banner = subprocess.run([binary, "--version"], capture_output=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    version = re.search(rb"\bv=(\d+)\.", banner)
    return version is not None and int(version[1]) >= OLDEST_MAJOR_VERSION


def _install(installer: Path, prefix: Path, binary: Path) -> None:
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with prefix.with_suffix(".lock").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if _is_supported(binary):  # Another process installed it while this one waited for the lock.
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
        if not _is_supported(binary):
            cause = "\n".join(result.stdout.strip().splitlines()[-5:])
            raise _missing(f"{installer.name} could not install valkey-server:\n{cause}")


def _missing(cause: str) -> StoreMissing:
    lines = [line for tool, line in _INSTALL_LINES.items() if shutil.which(tool)]
    how = f"Install it with `{lines[0]}`" if lines else "Install it from https://valkey.io/download/"
    return StoreMissing(
        f"{cause}\nSalvo needs Valkey, or Redis {OLDEST_MAJOR_VERSION}.0 or newer. "
        f"{how}, or give `salvo serve` a running one with --redis URL."
    )
