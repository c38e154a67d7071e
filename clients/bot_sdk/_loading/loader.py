"""Finding the class that a BOT argument names. Every way to get it wrong is an UnloadableBot."""

import atexit
import gc
import hashlib
import importlib
import importlib.util
import inspect
import os
import re
import shlex
import shutil
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from salvo.sdk._game.bot import Bot
from salvo.sdk._loading.exec_bot import exec_bot
from salvo.sdk._loading.params import Params, set_params
from salvo.sdk.house import BOTS

_FORMS = "Write house:NAME, path/to/file.py[:Class], package.module:Class or exec:COMMAND."


class UnloadableBot(ValueError):
    """Its text is a whole message for the user."""


def load_bot(spec: str, *, online: bool = False, params: Params | None = None) -> type[Bot]:
    """`online` is for a process that plays on a server: an exec bot then has all the time on the clock."""
    if spec.startswith("exec:"):
        return exec_bot(command_of(spec), online, params)
    if online and not spec.startswith("house:"):
        import multiprocessing

        # A forked worker would inherit gRPC's locks, and signal handlers that keep SIGTERM from ending it.
        multiprocessing.set_start_method("spawn", force=True)
    kind = _python_bot(spec)
    if params:
        if kind in BOTS.values():  # Both seats may have this house bot, in one process.
            kind = type(kind.__name__, (kind,), {"__module__": kind.__module__})
        try:
            set_params(kind, params)
        except ValueError as error:
            raise UnloadableBot(f"{spec}: {error}") from None
    return kind


def _python_bot(spec: str) -> type[Bot]:
    source, _, name = (spec, "", "") if spec.endswith(".py") else spec.rpartition(":")
    if source == "house":
        if name not in BOTS:
            raise UnloadableBot(f"There is no house bot {name[:40]!r}. Choose {', '.join(BOTS)}.")
        return BOTS[name]
    if source.endswith(".py"):
        if not Path(source).is_file():
            raise UnloadableBot(f"There is no file {source!r}.")
        with suppress(OSError), open(source, "rb") as file:
            if b"\0" in file.read(256):
                raise UnloadableBot(
                    f"{source} seems to be UTF-16, which Python cannot read. Save it as UTF-8."
                )
    elif not (re.fullmatch(r"\w+(\.\w+)*", source) and name.isidentifier()):
        raise UnloadableBot(f"{spec[:200]!r} does not name a bot. {_FORMS}")
    atexit.unregister(gc.freeze)  # The command's quick exit would not flush a file that a bot leaves open.
    try:
        module = _import_file(Path(source).resolve()) if source.endswith(".py") else _import_module(source)
    except (Exception, SystemExit) as error:
        raise UnloadableBot(f"Cannot load {source}: {_cause(error)}") from error
    return _named_bot(module, source, name) if name else _only_bot(module, source)


def command_of(spec: str) -> tuple[str, ...]:
    text = spec.removeprefix("exec:")
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise UnloadableBot(f"Cannot read the command {text[:200]!r}: {error}.") from None
    if not words:
        raise UnloadableBot('exec: needs a command, as in "exec:node bot.js".')
    program = shutil.which(words[0])
    if program is None:
        problem = "there is no such program"
        if os.path.isfile(words[0]):
            problem = "it is not executable" if "/" in words[0] else f"it is not on PATH. Try ./{words[0]}"
        raise UnloadableBot(f"Cannot start {words[0][:200]!r}: {problem}.")
    with suppress(OSError), open(program, "rb") as file:
        line = file.readline(256)
        if re.match(rb"\xef\xbb\xbf#!|#![^\0]*\r\n", line):
            advice = "Save it with Unix line ends and no byte-order mark."
            raise UnloadableBot(f"Cannot start {program!r}: the system cannot read its #! line. {advice}")
        script = re.match(rb"#! *([^ \t\n\0]+)", line)
        if script and not shutil.which(interpreter := os.fsdecode(script[1])):
            raise UnloadableBot(f"Cannot start {program!r}: its interpreter {interpreter!r} is missing.")
    return tuple(words)


def _import_file(path: Path) -> ModuleType:
    """Import it as `python bot.py` would run it, but under a name by which a process pool can import it."""
    name = path.stem
    hides_another = "." in name or _origin(name) not in (None, str(path))
    if hides_another:
        name = f"_salvo_bot_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if name not in sys.modules:
        _search(path.parent, first=not hides_another)
        found = importlib.util.spec_from_file_location(name, path)
        assert found is not None and found.loader is not None
        sys.modules[name] = module = importlib.util.module_from_spec(found)
        _stand_in_for_main(module)
        try:
            found.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _origin(name: str) -> str | None:
    """Where the module that already has this name comes from. A bare folder is no rival to a file."""
    if name in sys.modules:
        return getattr(sys.modules[name], "__file__", None) or "built-in"
    found = importlib.util.find_spec(name)
    return found.origin if found else None


def _stand_in_for_main(module: ModuleType) -> None:
    """What `python bot.py` pickled names its classes as members of `__main__`."""

    def member(name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(module, name)

    vars(sys.modules["__main__"])["__getattr__"] = member


def _import_module(name: str) -> ModuleType:
    _search(Path.cwd(), first=False)
    return importlib.import_module(name)


def _search(folder: Path, *, first: bool) -> None:
    """Let a bot import the modules beside it, before or after the installed ones."""
    if str(folder) not in sys.path:
        sys.path.insert(0 if first else len(sys.path), str(folder))


def _cause(error: BaseException) -> str:
    theirs = [
        f" ({frame.filename}, line {frame.lineno})"
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.name == "<module>"
    ]
    return f"{type(error).__name__}: {error}{theirs[-1] if theirs else ''}"


def _named_bot(module: ModuleType, source: str, name: str) -> type[Bot]:
    bot = getattr(module, name, None)
    if bot is None:
        raise UnloadableBot(f"{source} has no class {name[:40]!r}.")
    if not (isinstance(bot, type) and issubclass(bot, Bot)):
        raise UnloadableBot(f"{name} in {source} is not a subclass of salvo.sdk.Bot.")
    if inspect.isabstract(bot):
        raise UnloadableBot(f"{name} in {source} needs a method fire(self, view).")
    return bot


def _only_bot(module: ModuleType, source: str) -> type[Bot]:
    defined = {
        name: kind
        for name, kind in inspect.getmembers(module, inspect.isclass)
        if issubclass(kind, Bot) and kind.__module__ == module.__name__
    }
    names = [name for name, kind in defined.items() if not inspect.isabstract(kind)] or list(defined)
    if not names:
        raise UnloadableBot(f"{source} defines no subclass of salvo.sdk.Bot.")
    if len(names) > 1:
        raise UnloadableBot(f"{source} defines {', '.join(names)}. Choose one, as in {source}:{names[0]}.")
    return _named_bot(module, source, names[0])
