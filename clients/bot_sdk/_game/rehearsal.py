"""Asking a bot what it would do in a recorded match.

One instance, with the recorded seed, is asked what its seat was asked, in the
same order, so it reaches each position in the state that it had then. Its
answers never change the game. Calls run on the caller's thread, where a debugger works.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Iterator
from typing import Any, NamedTuple

from salvo.sdk._game.bot import Bot
from salvo.sdk._game.conduct import BotError, checked_fleet, checked_shot, crash, new_bot
from salvo.sdk._game.view import View
from salvo.server.engine.cell import Cell
from salvo.server.engine.events import Event
from salvo.server.engine.match import Match, Phase, apply
from salvo.server.engine.records.positions import ending
from salvo.server.engine.records.record import Record
from salvo.server.engine.records.verify import opening
from salvo.server.engine.ship import Fleet


class RehearsedCall(NamedTuple):
    """What came of one call, after `at` shots. `on_result` has no move."""

    at: int
    move: Cell | Fleet | None
    error: BotError | None = None


class _Question(NamedTuple):
    at: int
    hook: str
    match: Match


class Rehearsal:
    """At position `only` the bot is asked for a shot even out of turn."""

    def __init__(
        self, kind: type[Bot], record: Record, positions: list[Match], seat: int, only: int | None
    ) -> None:
        self._kind, self._seat, self._seed = kind, seat, record.seeds[seat] or 0
        self._unasked = deque(_questions(record, positions, seat, only))
        self._answers: list[RehearsedCall] = []
        self._bot: Bot | None = None
        self._crashed: RehearsedCall | None = None
        self._loop = asyncio.Runner()

    def close(self) -> None:
        self._loop.close()

    def answers(self, at: int) -> list[RehearsedCall]:
        """What the bot does at a position, or the exception that stops it from getting there."""
        while self._unasked and self._unasked[0].at <= at and not self._crashed:
            self._answers.append(self._ask(*self._unasked.popleft()))
        if self._crashed and self._crashed.at < at:
            return [self._crashed]
        return [answer for answer in self._answers if answer.at == at]

    def _ask(self, at: int, hook: str, match: Match) -> RehearsedCall:
        view = View(match, self._seat)
        try:
            if self._bot is None:
                self._bot = new_bot(self._kind, self._seed, {})
            move = getattr(self._bot, hook)(view)
            if hasattr(move, "__await__"):
                move, raised = self._loop.run(_outcome(move))
                if raised:
                    raise raised
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            self._crashed = RehearsedCall(
                at, None, crash("__init__" if self._bot is None else hook, error, view)
            )
            return self._crashed
        try:
            if hook == "place":
                return RehearsedCall(at, checked_fleet(move, view))
            return RehearsedCall(at, checked_shot(move, view) if hook == "fire" else None)
        except BotError as error:
            return RehearsedCall(at, None, error)


async def _outcome(move: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    """Raising through the event loop would put its frames above the bot's in the traceback."""
    try:
        return await move, None
    except (Exception, SystemExit) as error:
        return None, error
    except asyncio.CancelledError as error:
        if (task := asyncio.current_task()) and task.cancelling():  # Ctrl-C, and no fault of the bot's.
            raise
        return None, error


def _questions(record: Record, positions: list[Match], seat: int, only: int | None) -> Iterator[_Question]:
    if record.fleets[seat] or positions[0].phase is Phase.PLACEMENT:
        yield _Question(0, "place", opening(record._replace(fleets=((), ()))))
    for at, shot in enumerate(record.shots):
        if shot.seat == seat or at == only:
            yield _Question(at, "fire", positions[at]._replace(turn=seat))
    last, ended = positions[-1], ending(record)
    undecided = last.phase is Phase.BATTLE and not (record.shots and last.decided())
    if undecided and (last.turn == seat or not ended):
        yield _Question(len(record.shots), "fire", last._replace(turn=seat))
    if ended:
        yield _Question(len(record.shots), "on_result", apply(last, Event(0, ended)))
