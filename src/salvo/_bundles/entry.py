"""Which bot in a bundle is to be run. The files are read as text, and none is ever run or imported."""

import re
import shlex
from pathlib import PurePosixPath

from salvo._bundles.archive import PROGRAM_STARTS, files_of
from salvo._bundles.contents import Entry
from salvo._bundles.limits import MAX_RUN_CHARACTERS, BundleError

_FORMS = 'such as bot.py, bot.py:Class or "exec:node bot.js"'
_NODE = (".js", ".mjs", ".cjs")
_BOT_CLASS = re.compile(rb"\bclass \w{1,99} ?\([\w\s.,]{0,99}Bot\b")
_TEST_OR_LIBRARY = re.compile(
    r"(^|/)(tests?/|node_modules/|test_|conftest\.py$)|[._]test\.\w+$|\.(o|node|so[.0-9]*)$"
)
_FOREIGN_STARTS = {b"MZ\x90\x00": "Windows", b"\xcf\xfa\xed\xfe": "macOS", b"\xca\xfe\xba\xbe": "macOS"}


def entry_point(bundle: bytes, run: str) -> str:
    """`run` in its one spelling, relative to the bundle's folder; if it is empty, the one evident bot."""
    if len(run) > MAX_RUN_CHARACTERS or not run.isprintable():
        raise BundleError(f"The bot to run is named in one line of at most {MAX_RUN_CHARACTERS} characters.")
    files = files_of(bundle)
    run = run.strip() or _evident(files)
    if run.startswith("exec:"):
        return _command(run.removeprefix("exec:"), files)
    source, _, kind = (run, "", "") if run.endswith(".py") else run.rpartition(":")
    if source.endswith(".py") and (not kind or kind.isidentifier()):
        return _file(source, files) + (f":{kind}" if kind else "")
    module = source.replace(".", "/")
    if kind.isidentifier() and (f"{module}.py" in files or f"{module}/__init__.py" in files):
        return run
    if run in files:
        return _command(_command_for(run), files)
    raise BundleError(f"{run!r} names no bot in the bundle, {_FORMS}. It has {_listed(list(files))}.")


def _evident(files: dict[str, Entry]) -> str:
    own = [name for name in files if not _TEST_OR_LIBRARY.search(name)]
    python = [name for name in own if name.endswith(".py")]
    found = (
        [name for name in python if _BOT_CLASS.search(files[name].read())]
        or [name for name in own if files[name].read().startswith((b"\x7fELF", *_FOREIGN_STARTS))]
        or [
            name
            for name in own
            if name.endswith((".py", *_NODE)) or files[name].read().startswith(PROGRAM_STARTS)
        ]
    )
    found = [name for name in found if "/" not in name] or found
    found = [name for name in found if PurePosixPath(name).stem == "bot"] or found
    if not found and (misspelt := [name for name in own if name.lower().endswith((".py", *_NODE))]):
        raise BundleError(f"Hosts need a script's ending in small letters. Rename {_listed(misspelt)}.")
    if not found:
        raise BundleError(
            f"There is no Python bot, Node script or Linux executable among {_listed(list(files))}. "
            f"Say what to run (--run), {_FORMS}."
        )
    if len(found) > 1:
        raise BundleError(f"The bot could be any of {_listed(found)}. Say which to run (--run), {_FORMS}.")
    return found[0] if found[0].endswith(".py") else f"exec:{_command_for(found[0])}"


def _command_for(name: str) -> str:
    return shlex.join(["node", name] if name.endswith(_NODE) else [f"./{name}"])


def _command(text: str, files: dict[str, Entry]) -> str:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise BundleError(f"Cannot read the command {text!r}: {error}.") from None
    if not words:
        raise BundleError('exec: needs a command, as in "exec:node bot.js".')
    if words[0].startswith("/"):  # An interpreter lies elsewhere on a host.
        words[0] = PurePosixPath(words[0]).name
    if words[0] in files or "/" in words[0]:
        name = _file(words[0], files)
        data = files[name].read()
        if system := _FOREIGN_STARTS.get(data[:4]):
            raise BundleError(f"{name!r} is built for {system}, and hosts run Linux. Build it for Linux.")
        if not data.startswith(PROGRAM_STARTS):
            raise BundleError(f'{name!r} is no executable. Name its interpreter, as in "exec:node bot.js".')
        words[0] = f"./{name}"
    elif len(words) > 1 and words[1].endswith((".py", *_NODE)) and not words[1].startswith("-"):
        words[1] = _file(words[1], files)
    return f"exec:{shlex.join(words)}"


def _file(text: str, files: dict[str, Entry]) -> str:
    """The author may write the folders above the file, which the bundle has dropped."""
    path = PurePosixPath(text.replace("\\", "/"))
    for start in range(len(path.parts)):
        if (name := "/".join(path.parts[start:])) in files:
            return name
    raise BundleError(f"The bundle has no file {text!r}. It has {_listed(list(files))}.")


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names[:8])) + (f" and {len(names) - 8:,} more" if len(names) > 8 else "")
