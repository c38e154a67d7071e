"""The user's own bot as a person's opponent, in a process that ends with the game's.

There it can neither stall the screen nor write on it. While the screen is in use, the last of
what the bot prints is held, with its faults, and shown when the terminal has been given back.
"""

import asyncio
import json
import os
import signal
import subprocess
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from salvo._child import child_process, module_command
from salvo.cli.failure import ExitStatus, Failure
from salvo.cli.session.interrupting import run_until
from salvo.cli.session.match_search import open_matches
from salvo.cli.text import tell
from salvo.sdk import Client, Refusal

LINES_HELD = 500
_LINE_BYTES = 4096
_START_SECONDS = 120
_STOP_SECONDS = 2


class OwnBot:
    def __init__(self, spec: str, params: dict[str, str]) -> None:
        self.player = ""
        self.faults = 0
        self.on_fault: Callable[[str], object] = lambda words: None
        self._spec, self._params = spec, params

    @asynccontextmanager
    async def running(
        self, person: Client, server: str, *, tls: bool, ca_file: Path | None, hold_output: bool
    ) -> AsyncIterator[None]:
        """During the block the bot is `player`, of the person's own account, and accepts their challenges."""
        orders = {
            "bot": self._spec,
            "params": self._params,
            "person": person.player,
            "server": server,
            "token": person.token,
            "tls": tls,
            "ca_file": ca_file and str(ca_file),
        }
        self._news = asyncio.StreamReader(1 << 20)
        held: deque[bytes] = deque(maxlen=LINES_HELD)
        with child_process(
            module_command("salvo.cli.commands.bots.opponent"),
            env={**os.environ, "SALVO_OPPONENT": json.dumps(orders)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if hold_output else None,
        ) as child:
            holding = threading.Thread(target=_hold, args=(child.stderr, held), daemon=True)
            holding.start()
            pipe, _ = await asyncio.get_running_loop().connect_read_pipe(
                lambda: asyncio.StreamReaderProtocol(self._news), child.stdout
            )
            try:
                await self._wait_until_ready()
                yield
                with suppress(Refusal, TimeoutError):  # A person who is leaving is not held up.
                    matches = await asyncio.wait_for(open_matches(person), _STOP_SECONDS)
                    if any(self.player in match.players for match in matches):
                        tell("Your bot stops now, so resuming takes the same --against-bot.")
            finally:
                _stop(child)
                holding.join(_STOP_SECONDS)
                if held:
                    tell(f"From {self._spec}:\n{b''.join(held).decode(errors='replace').rstrip()}")
                pipe.close()

    async def oppose(self, game: Coroutine[Any, Any, None]) -> None:
        """Run the person's `game`, unless the bot's process ends first."""
        listening = asyncio.create_task(self._listen())
        try:
            playing = await run_until(listening, game)
        finally:
            listening.cancel()
        # The full screen takes being cancelled for the person's quitting, and returns as usual.
        (listening if listening.done() else playing).result()

    async def _wait_until_ready(self) -> None:
        try:
            self.player = (await asyncio.wait_for(self._next_news(), _START_SECONDS))["player"]
        except TimeoutError:
            raise Failure(f"{self._spec} took over {_START_SECONDS} s to load.") from None

    async def _listen(self) -> None:
        while True:
            fault = (await self._next_news())["fault"]
            self.faults += 1
            self.on_fault(f"Your bot failed: {fault}\nThe details are shown when you quit.")

    async def _next_news(self) -> dict[str, str]:
        if not (line := await self._news.readline()):
            raise Failure(f"{self._spec} ended its process.", ExitStatus.NO)
        news: dict[str, str] = json.loads(line)
        if "failure" in news:
            raise Failure(news["failure"])
        return news


def _hold(output: IO[bytes] | None, held: deque[bytes]) -> None:
    if output:
        # Through a descriptor of its own, so that closing the child's never waits for this thread.
        with open(os.dup(output.fileno()), "rb") as lines:
            for line in iter(partial(lines.readline, _LINE_BYTES), b""):
                held.append(line)


def _stop(child: subprocess.Popen[bytes]) -> None:
    """A bot that is stuck does not keep the person waiting, and what it started goes with it."""
    child.terminate()
    with suppress(subprocess.TimeoutExpired):
        child.wait(_STOP_SECONDS)
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
