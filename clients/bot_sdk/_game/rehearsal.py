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

from msgspec.structs import replace

from salvo.sdk._game.bot import Bot
from salvo.sdk._game.conduct import BotError, Faulted, checked_fleet, crash, new_bot
from salvo.sdk._game.turn import Squares, checked_squares, method_for, whole_turn
from salvo.sdk._game.view import View, seat_to_fire
from salvo.server.engine.events import Event
from salvo.server.engine.match import Match, Phase, apply
from salvo.server.engine.records.positions import ending
from salvo.server.engine.records.record import Record
from salvo.server.engine.records.verify import opening
from salvo.server.engine.ship import Fleet


class RehearsedCall(NamedTuple):
    """What came of one question, after `at` shots: a whole turn's squares, a fleet, an error or nothing."""

    at: int
    squares: Squares = ()
    fleet: Fleet = ()
    error: BotError | None = None


class _Question(NamedTuple):
    at: int
    hook: str
    match: Match


class Rehearsal:
    """At position `only` the bot is asked for its squares even out of turn, though never inside a volley."""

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
        for answer in self._answers:
            played = self._record.shots[answer.at :]
            if answer.at > at or not played or played[0].seat != self._seat:
                continue
            for number, (square, shot) in enumerate(zip(answer.squares, played, strict=False), answer.at + 1):
                if square != shot.cell:
                    timed_out = "That shot was the server's, fired when time ran out."
                    why = timed_out if shot.automatic else self._cause()
                    return f"From shot {number} the bot does not repeat the game. {why}"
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
            if hook == "fire":
                return RehearsedCall(at, squares=whole_turn(self._squares, view))
            answer = self._call(hook, view)
            return RehearsedCall(at, fleet=checked_fleet(answer, view) if hook == "place" else ())
        except Faulted as fault:
            self._crashed = RehearsedCall(at, error=fault.error)
            return self._crashed
        except BotError as error:
            return RehearsedCall(at, error=error)

    def _squares(self, view: View) -> Squares:
        answer = self._call("fire", view)
        return checked_squares(method_for("fire", self._bot, view), answer, view)

    def _call(self, hook: str, view: View) -> Any:
        method = "__init__"
        try:
            if self._bot is None:
                self._bot = new_bot(self._kind, self._seed, self._memory)
            method = method_for(hook, self._bot, view)
            answer = getattr(self._bot, method)(view)
            if hasattr(answer, "__await__"):
                answer, raised = self._loop.run(_outcome(answer))
                if raised:
                    raise raised
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            raise Faulted("crash", crash(method, error, view)) from None
        return answer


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
        if (shot.seat == seat or at == only) and not positions[at].volley:
            yield _Question(at, "fire", replace(positions[at], turn=seat))
    last, ended = positions[-1], ending(record)
    if seat_to_fire(last) is not None and (last.turn == seat or not ended):
        yield _Question(len(record.shots), "fire", replace(last, turn=seat))
    if ended:
        yield _Question(len(record.shots), "on_result", apply(last, Event(0, ended)))
