"""Lua scripts. Each is a file in the `lua` folder beside the module that runs it."""

import hashlib
from importlib import resources

SOURCES: dict[bytes, bytes] = {}


def script(module: str, name: str) -> bytes:
    """The SHA of `lua/NAME.lua`, in the folder of that module."""
    return _register(_read(module, name))


def named_script(module: str, name: str) -> bytes:
    """The same for a script that `Store.run_named` runs, which reads the tables `key` and `arg`."""
    shebang, rest = _read(module, name).split(b"\n", 1)
    # The prelude takes no line of its own, so that an error names the line of the file.
    prelude = b" ".join(line for line in _read(__name__, "named").splitlines() if not line.startswith(b"--"))
    return _register(b"%s\n%s %s" % (shebang, prelude, rest))


def _read(module: str, name: str) -> bytes:
    return resources.files(module.rpartition(".")[0]).joinpath("lua", f"{name}.lua").read_bytes()


def _register(source: bytes) -> bytes:
    sha = hashlib.sha1(source, usedforsecurity=False).hexdigest().encode()
    SOURCES[sha] = source
    return sha
