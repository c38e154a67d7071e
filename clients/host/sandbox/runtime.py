"""What a bot may read besides its bundle: programs' libraries, and nothing that holds settings or data."""

import os
import site
import sys
import sysconfig
from pathlib import Path

import salvo
from salvo.host.sandbox.command import NoSandbox

_SYSTEM = (
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/usr/share",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/dev/random",
    "/dev/urandom",
    "/proc/cpuinfo",
    "/proc/self/maps",
    "/sys/devices/system/cpu/online",
)


def paths_for(program: Path, folder: Path) -> list[Path]:
    wanted = [*map(Path, _SYSTEM), *_python()]
    if program.is_absolute() and not program.is_relative_to(folder):
        wanted += _interpreter(program)
    paths = [path.resolve() for path in wanted if os.access(path, os.R_OK)]
    for path in paths:
        if folder.is_relative_to(path):
            raise NoSandbox(f"every bot can read {path}, so a bundle cannot be kept in {folder}")
    return paths


def _interpreter(program: Path) -> list[Path]:
    real = program.resolve()
    if not real.is_file():
        return []
    return [real, real.parent.parent / "lib"] if real.parent.name == "bin" else [real]


def _python() -> list[Path]:
    package = Path(salvo.__file__).parent
    return [
        Path(sysconfig.get_path("stdlib")),
        Path(sys.prefix, "pyvenv.cfg"),
        *map(Path, site.getsitepackages()),
        package.parent,
        # In a checkout, the package's parts are links that lead out of it.
        *(part for part in package.iterdir() if part.is_symlink()),
    ]
