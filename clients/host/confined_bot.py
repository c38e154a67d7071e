"""One version of a hosted bot, making moves in one sandboxed process.

The process starts on demand, and any game is begun in it on demand, so it may be closed or die at any
moment and its games go on in the next. Starting and beginning are not charged to a move. Whatever the
bot does wrong is a Faulted, and is in the match's log; any other exception is the host's own.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from salvo.host.driving.command import exec_command
from salvo.host.driving.log import MatchLog, explained, with_position
from salvo.host.driving.process import BrokeOff, ConfinedProcess
from salvo.host.driving.protocols import ExecProtocol, PythonProtocol
from salvo.host.driving.settings import BotSettings
from salvo.sdk._game.conduct import BotError, Faulted
from salvo.sdk._game.view import View, aiming, match_of
from salvo.sdk._isolation.conversation import COMMAND, INTERRUPT, check_loaded
from salvo.sdk._loading.loader import UnloadableBot
from salvo.sdk._loading.program import parse_answer
from salvo.v1 import hosting_pb2

__all__ = ["BotSettings", "ConfinedBot", "Move"]

LOAD_SECONDS = 20
UNCLOCKED_SECONDS = 10  # For __init__ and on_result.
MOST_OPEN_GAMES = 256
_INTERRUPTED_SECONDS = 0.5


class Move(NamedTuple):
    value: Any  # A legal Fleet, a whole turn's squares, or None from on_result.
    thought_ms: int


class ConfinedBot:
    """Any number of tasks may ask for moves, which are made one at a time. A param is NAME=VALUE."""

    def __init__(self, folder: Path, run: str, params: Sequence[str], settings: BotSettings) -> None:
        self.warnings: tuple[str, ...] = ()
        self._folder, self._run, self._settings = folder.resolve(), run, settings
        self._params = {name: value for name, _, value in (param.partition("=") for param in params)}
        self._turn = asyncio.Lock()
        self._process: ConfinedProcess | None = None
        self._protocol: PythonProtocol | ExecProtocol = PythonProtocol()
        self._begun: set[tuple[str, int]] = set()
        self._logs: dict[str, MatchLog] = {}
        self._log = MatchLog(settings.log_bytes)

    @property
    def running(self) -> bool:
        """Whether it has a process now."""
        return self._process is not None

    async def begin(self, view: View, seed: int, forget: bool) -> None:
        """Open a game that should repeat. `move` opens any other, with a secret seed."""
        async with self._attending("__init__", view):
            await self._begin(view, seed, forget)

    async def move(self, hook: str, view: View) -> Move:
        """Call "place", "fire" or "on_result", with `view.time_left` of CPU time. Raises Faulted."""
        game = view.match_id, view.seat
        async with self._attending(hook, view):
            if game not in self._begun:
                if hook == "on_result" and self._log.faults:  # The instance that played is gone.
                    return Move(None, 0)
                await self._begin(view, secrets.randbits(48), forget=False)
            if hook == "on_result":
                self._begun.remove(game)
                view = View(match_of(view), view.seat, UNCLOCKED_SECONDS)
            move = await self._ask(hook, self._protocol.call(hook, view), view, view.time_left)
            while hook == "fire" and len(move.value) < view.shots_due:
                later = aiming(view, move.value, view.time_left - move.thought_ms / 1000)
                more = await self._ask(hook, self._protocol.call(hook, later), later, later.time_left)
                move = Move(move.value + more.value, move.thought_ms + more.thought_ms)
            return move

    async def abandon(self, view: View) -> None:
        """Forget a game whose result the bot will not hear."""
        with suppress(Faulted):
            async with self._attending("on_result", view):
                if (view.match_id, view.seat) in self._begun:
                    self._begun.remove((view.match_id, view.seat))
                    if request := self._protocol.abandon(view):
                        await self._ask("on_result", request, view, UNCLOCKED_SECONDS)

    def take_log(self, match_id: str) -> hosting_pb2.BotLog:
        """All since the last taking. The caller fills in the version."""
        return self._logs.pop(match_id, MatchLog(0)).message(match_id)

    async def close(self) -> None:
        """End the process, after any move under way. The logs stay, and a later move starts another."""
        async with self._turn:
            await self._end()

    @asynccontextmanager
    async def _attending(self, hook: str, view: View) -> AsyncIterator[None]:
        async with self._turn:
            self._log = self._logs.setdefault(view.match_id, MatchLog(self._settings.log_bytes))
            if len(self._logs) > MOST_OPEN_GAMES:
                del self._logs[next(iter(self._logs))]
            if self._process and not (self._process.is_ready() and len(self._begun) <= MOST_OPEN_GAMES):
                await self._end()
            try:
                yield
                return
            except Faulted as error:
                fault = error
            except (BrokeOff, ChildProcessError) as error:
                await self._end()
                kind = error.kind if isinstance(error, BrokeOff) else "crash"
                fault = Faulted(kind, BotError(f"{hook}() {error}", view))
            except BaseException:  # An answer may still come, and would be taken for the next.
                await self._end()
                raise
            fault = explained(fault, self._folder, self._settings)
            self._log.add(fault.kind, with_position(fault.error))
            if fault.kind == "memory":
                await self._end()
            raise fault

    async def _begin(self, view: View, seed: int, forget: bool) -> None:
        if not self._process:
            await self._start(view)
        if request := self._protocol.begin(view, seed, forget=forget):
            await self._ask("__init__", request, view, UNCLOCKED_SECONDS)
        self._begun.add((view.match_id, view.seat))

    async def _start(self, view: View) -> None:
        try:
            if self._run.startswith("exec:"):
                self._protocol = ExecProtocol(self._params)
                await self._spawn(exec_command(self._run, self._folder, self._settings.interpreters)).settle()
            else:
                self._protocol = PythonProtocol()
                request = self._protocol.load(self._run, self._params)
                process = self._spawn(COMMAND)
                self.warnings = check_loaded(parse_answer(await process.exchange(request, LOAD_SECONDS)))
                process.charge()
        except (UnloadableBot, BrokeOff, ChildProcessError) as error:
            await self._end()
            message = str(error) if isinstance(error, UnloadableBot) else f"As it loaded, the bot {error}"
            kind = error.kind if isinstance(error, BrokeOff) else "crash"
            raise Faulted(kind, BotError(message, view)) from None

    def _spawn(self, command: list[str]) -> ConfinedProcess:
        self._process = ConfinedProcess(command, self._folder, self._settings, lambda it: self._log.write(it))
        return self._process

    async def _ask(self, hook: str, request: bytes, view: View, seconds: float) -> Move:
        process = self._process
        assert process
        try:
            answer = parse_answer(await process.exchange(request, seconds))
        except BrokeOff as error:
            if error.kind != "slow" or isinstance(self._protocol, ExecProtocol):
                raise
            # The child says where the bot was, and lives on for its other games.
            process.signal(INTERRUPT)
            try:
                answer = parse_answer(await process.exchange(b"", _INTERRUPTED_SECONDS))
            except BrokeOff:
                raise BrokeOff("slow", "ran out of time, and could not be interrupted.") from None
            trace = str(answer.get("message", "")).partition("\n")[2]
            answer = {
                "fault": "slow",
                "message": f"{hook}() gave no answer in {seconds:.3g} s.\n{trace}".strip(),
            }
        thought = process.charge()
        move = self._protocol.move_in(answer, hook, view)
        if thought > seconds:
            message = f"{hook}() took {thought:.3g} s of CPU time, and the limit is {seconds:.3g} s."
            raise Faulted("slow", BotError(message, view))
        return Move(move, int(thought * 1000))

    async def _end(self) -> None:
        process, self._process = self._process, None
        self._begun.clear()
        if process:
            await process.close()
