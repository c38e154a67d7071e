"""`salvo bot check --sandbox`: a host's trial on the author's machine, from the bundle that would be sent."""

import asyncio
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from salvo._bundles import BundleError, entry_point, pack, unpack
from salvo.cli.failure import Failure, end_as_on_ctrl_c
from salvo.cli.text import plain, tell
from salvo.host.confined_bot import BotSettings, ConfinedBot
from salvo.host.driving.log import MatchLog
from salvo.host.sandbox import NoSandbox, prove
from salvo.host.trial import try_rules
from salvo.sdk._arena.series import TrialResult
from salvo.sdk._loading.params import Params
from salvo.server.engine.rules import Rules


def sandboxed(
    bot: str, run: str | None, params: Params, rule_sets: Sequence[Rules], seed: int
) -> Iterator[tuple[str, TrialResult]]:
    """For each rule set, the BOT that replays a fault, and the result. Prints go to standard error."""
    end_as_on_ctrl_c()
    with TemporaryDirectory(prefix="salvo-trial-") as folder, asyncio.Runner() as runner:
        try:
            path, named = _source(bot)
            bundle = pack(path)
            run = entry_point(bundle, run or named)
            unpack(bundle, Path(folder))
            prove()
        except BundleError as error:
            raise Failure(str(error)) from None
        except NoSandbox as error:
            raise Failure(f"Cannot use --sandbox: {error}") from None
        if not named:
            home = path if path.is_dir() else path.parent
            bot = run if run.startswith("exec:") else str(home / run)
        settings = BotSettings()
        if run.startswith("exec:"):  # Which interpreters a host has is for its operator to say.
            settings = settings._replace(interpreters=("node", shlex.split(run.removeprefix("exec:"))[0]))
        confined = ConfinedBot(Path(folder), run, list(map("=".join, params.items())), settings)
        try:
            for rules in rule_sets:
                log = MatchLog(settings.log_bytes)
                result = runner.run(try_rules(confined, run, rules, log, seed))
                printed = log.message("")
                print(plain(printed.text), end="", file=sys.stderr)
                if printed.cut:
                    tell(f"\nThe rest is cut: a host keeps {settings.log_bytes >> 10} KiB of a log.")
                yield bot, result
        finally:
            runner.run(confined.close())


def _source(bot: str) -> tuple[Path, str]:
    """What to pack, and the bot within it. A file goes alone, as it does when it is handed in."""
    if bot.startswith("exec:"):
        try:
            words = shlex.split(bot.removeprefix("exec:"))
        except ValueError as error:
            raise Failure(f"Cannot read the command {bot[:200]!r}: {error}.") from None
        # In "/usr/bin/node bot.js", the first file is only the interpreter.
        for index in [*range(1, len(words)), 0][: len(words)]:
            if (file := Path(words[index])).is_file():
                interpreter = [Path(words[0]).name, *words[1:index]] if index else []
                return file, f"exec:{shlex.join([*interpreter, file.name, *words[index + 1 :]])}"
    elif Path(bot).exists():
        return Path(bot), ""
    elif (file := Path(bot.rpartition(":")[0])).suffix == ".py":
        return file, f"{file.name}:{bot.rpartition(':')[2]}"
    raise Failure(f"--sandbox takes a file, folder or zip to hand in, and {bot[:200]!r} names none.")
