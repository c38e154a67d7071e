"""Asking a bot what it would do in a recorded match.

One instance, with the recorded seed, is asked what its seat was asked, in the
same order, so it reaches each position in the state that it had then. Its
answers never change the game. Calls run on the caller's thread, where a debugger works.
"""

import asyncio
import random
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
        self._record = record
        self._memory: dict[str, Any] = {}
        self._drew_globally = False

    def close(self) -> None:
        self._loop.close()

    def answers(self, at: int) -> list[RehearsedCall]:
        """What the bot does at a position, or the exception that stops it from getting there."""
        while self._unasked and self._unasked[0].at <= at and not self._crashed:
            before = random.getstate()
            self._answers.append(self._ask(*self._unasked.popleft()))
            self._drew_globally |= random.getstate() != before
        if self._crashed and self._crashed.at < at:
            return [self._crashed]
        return [answer for answer in self._answers if answer.at == at]

    def departure(self, at: int) -> str | None:
        """Where the bot first fired otherwise than its seat did, up to this position, and why that may be."""
        for asked, move, _ in self._answers:
            played = self._record.shots[asked] if asked < len(self._record.shots) else None
            if (
                asked <= at
                and isinstance(move, Cell)
                and played
                and played.seat == self._seat
                and move != played.cell
            ):
                why = (
                    "That shot was the server's, fired when time ran out."
                    if played.automatic
                    else self._cause()
                )
                return f"From shot {asked + 1} the bot does not repeat the game. {why}"
        return None

    def _cause(self) -> str:
        assert self._bot
        if (
            self._record.seeds[self._seat] is None
            and self._bot.rng.getstate() != random.Random(self._seed).getstate()
        ):
            return (
                f"It draws on self.rng, and this record has no seed for seat {self._seat}. A server never "
                "learns a bot's seed: the records that salvo bot run --json prints have it."
            )
        if self._drew_globally:
            return "It draws on the random module, which a replay cannot restore. Use self.rng."
        if self._memory:
            return "It uses self.memory, which held what earlier games taught it and starts empty here."
        return (
            f"Another bot may have played seat {self._seat} (see --seat), or this one with other code or "
            "parameters. Or it depends on the time, or on chance other than self.rng."
        )

    def _ask(self, at: int, hook: str, match: Match) -> RehearsedCall:
        view = View(match, self._seat)
        try:
            if self._bot is None:
                self._bot = new_bot(self._kind, self._seed, self._memory)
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
