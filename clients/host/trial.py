"""A version's trial: the games of `salvo bot check`, in the sandbox and on a hosted seat's clock.

They are seeded, so an author's machine plays the same ones. A trial judges faults, never strength.
"""

import asyncio
from collections.abc import Coroutine, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

from salvo.host.confined_bot import BotSettings, ConfinedBot
from salvo.host.driving.log import MatchLog, with_position
from salvo.sdk._arena.contestants import contestant
from salvo.sdk._arena.game import play_series
from salvo.sdk._arena.series import ArenaGame, TrialResult, distinct_faults, trial_series
from salvo.sdk._game.view import View, match_of
from salvo.server.engine.clock import FOR_BOTS
from salvo.server.engine.rules import Rules
from salvo.v1 import hosting_pb2

GAMES = 2  # Alone, and as many again against hunter.
# A bot that thinks for long passes a rule set once it has played this long without a fault.
ENOUGH_SECONDS = 20
_CLOCK = FOR_BOTS._replace(placement_ms=10_000)

_T = TypeVar("_T")


async def trial(
    folder: Path, run: str, params: Sequence[str], rules: Iterable[Rules], settings: BotSettings
) -> hosting_pb2.BotLog:
    """The version passes if the log has no faults. The caller fills in the version."""
    bot, log = ConfinedBot(folder, run, params, settings), MatchLog(settings.log_bytes)
    try:
        for rule_set in rules:
            result = await try_rules(bot, run, rule_set, log)
            for fault in result.faults:
                log.add(fault.kind, with_position(fault.error))
            if result.faults:
                break
    finally:
        await bot.close()
    for warning in bot.warnings:
        log.write(f"Warning: {warning}\n".encode())
    return log.message("")


async def try_rules(bot: ConfinedBot, run: str, rules: Rules, log: MatchLog, seed: int = 0) -> TrialResult:
    """What the bot prints goes to `log`."""
    seat = _TrialSeat(bot)
    games: list[ArenaGame] = []

    def referee() -> None:
        hunter = contestant("house:hunter", {})
        with suppress(_Enough):
            for series in trial_series(run, {}, rules, seed, _CLOCK, GAMES):
                for game in play_series(series, (hunter, seat)[-len(series.bots) :]):
                    games.append(game)
                    if game.faults:
                        return

    # The referee blocks while the bot thinks, so it takes no thread that others wait for.
    thread = ThreadPoolExecutor(1, "trial")
    try:
        await asyncio.get_running_loop().run_in_executor(thread, referee)
    finally:
        seat.close()
        thread.shutdown(wait=False)
    for match_id in seat.match_ids:
        printed = bot.take_log(match_id)
        log.write(printed.text.encode() + b"\n" * 4 * printed.cut)  # What was cut there overflows here too.
    faults = distinct_faults(fault for game in games for fault in game.faults)
    return TrialResult(len(games), faults, seat.slowest_ms, bot.warnings)


class _Enough(Exception):
    """The trial has lasted long enough, or nobody waits for it any more."""


class _TrialSeat:
    """A ConfinedBot for the referee's thread. It keeps the reserve, as the referee's clock stands still."""

    def __init__(self, bot: ConfinedBot) -> None:
        self.warnings: tuple[str, ...] = ()
        self.match_ids: list[str] = []
        self.slowest_ms = 0
        self._bot, self._loop = bot, asyncio.get_running_loop()
        self._reserve_ms = 0
        self._seconds = 0.0
        self._closed = False
        self._task: asyncio.Task[Any] | None = None

    def begin(self, view: View, seed: int, forget: bool) -> None:
        self.match_ids.append(view.match_id)
        self._reserve_ms = _CLOCK.reserve_ms
        self._await(self._bot.begin(view, seed, forget))

    def call(self, hook: str, view: View) -> Any:
        if hook != "fire":
            return self._await(self._bot.move(hook, view)).value
        if self._seconds > ENOUGH_SECONDS:
            self._await(self._bot.abandon(view))
            raise _Enough
        started = monotonic()
        turn_ms = _CLOCK.shot_ms * view.shots_due
        view = View(match_of(view), view.seat, (turn_ms + self._reserve_ms) / 1000)
        squares, thought_ms = self._await(self._bot.move(hook, view))
        self._seconds += monotonic() - started
        self._reserve_ms -= max(0, thought_ms - turn_ms)
        self.slowest_ms = max(self.slowest_ms, thought_ms // len(squares))
        return squares

    def close(self) -> None:
        self._closed = True
        if self._task:
            self._task.cancel()

    def _await(self, call: Coroutine[Any, Any, _T]) -> _T:
        async def unless_closed() -> _T:
            if self._closed:
                call.close()
                raise _Enough
            self._task = asyncio.current_task()
            return await call

        return asyncio.run_coroutine_threadsafe(unless_closed(), self._loop).result()
