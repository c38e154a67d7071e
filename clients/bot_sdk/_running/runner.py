"""Many matches of one player over one stream.

A match has one seat here, however often its id is delivered. A bot's failure
costs that match alone. A failure of the runner itself, such as a revoked token,
is raised to everyone who is waiting for a record.
"""

import asyncio
import itertools
import math
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import aclosing, suppress
from functools import lru_cache, partial
from typing import Any, Self, TypeVar

from salvo.sdk._connection.client import Client, connection_of
from salvo.sdk._connection.queue import FAREWELL_SECONDS, LadderWaiter, log_notice
from salvo.sdk._connection.stream import PlayerStream
from salvo.sdk._game.bot import Bot
from salvo.sdk._game.conduct import BotError
from salvo.sdk._game.view import View
from salvo.sdk._running.admission import RunnerAdmission
from salvo.sdk._running.bot_instance import BotSetup
from salvo.sdk._running.bot_thread import BotThread
from salvo.sdk._running.ended_matches import EndedMatch, EndedMatches, Games
from salvo.sdk._running.outage_notice import tell_outages
from salvo.sdk._running.pace import PaceMonitor, log
from salvo.sdk._running.seat import BotSeat, SeatContext
from salvo.sdk._running.series import Challenger, NextGame, challenge_request, next_rated_game, run_series
from salvo.server.engine.clock import TimeControl
from salvo.server.engine.match import Match
from salvo.server.engine.records.record import match_record
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import Rules
from salvo.v1 import matches_pb2 as pb

REMEMBERED_OPPONENTS = 10_000

Record = dict[str, Any]
Value = TypeVar("Value")


def _log_error(error: BotError) -> None:
    log.error("The bot failed in match %s against %s: %s", error.view.match_id, error.view.opponent, error)


class Runner:
    """Plays `bot` as the client's player, from entering `async with` until leaving it.

    It takes up the player's running matches, and each challenge or rematch
    offer for which `accept` is true. `on_error` hears of the bot's failures,
    which are logged by default. Leaving takes back challenges and tickets; running
    matches stay on the server, for the player's next runner to take up.

    At most `concurrency` matches run at once, and challenges wait their turn, as they
    do while the bot is falling behind. A match that arrives already begun is always
    played. After `games` games the runner finishes.

    If a player has several runners, a match passes to another while its own is
    cut off. The first then yields its record only if it asked for or accepted it.
    """

    def __init__(
        self,
        client: Client,
        bot: type[Bot],
        *,
        accept: Callable[[View], bool] = lambda view: True,
        on_error: Callable[[BotError], None] = _log_error,
        concurrency: int | None = None,
        games: int | None = None,
    ) -> None:
        if not (isinstance(bot, type) and issubclass(bot, Bot)):
            raise TypeError("Give the Runner a subclass of Bot itself: it makes an instance for each match.")
        if any(limit is not None and limit < 1 for limit in (concurrency, games)):
            raise ValueError("A Runner's concurrency and games are at least 1, or None for no limit.")
        self._connection = connection_of(client)
        self._queues: set[LadderWaiter] = set()
        self._admission = RunnerAdmission(concurrency, games)
        self._stream = PlayerStream(self._connection, self._assigned)
        self._bot, self._accept, self._on_error = bot, accept, on_error
        self._on_stuck: Callable[[BotError], None] = _log_error
        self._memory: Callable[[str], dict[str, Any]] = lru_cache(REMEMBERED_OPPONENTS)(lambda opponent: {})
        self._seats: dict[str, tuple[BotSeat, asyncio.Task[Match | None]]] = {}
        self._ended = EndedMatches()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._failure: BaseException | None = None
        self._running = self._resigning = False

    async def __aenter__(self) -> Self:
        setup = BotSetup(self._bot, self._memory, BotThread(), PaceMonitor(self._admission))
        self._context = SeatContext(
            self._stream,
            setup,
            self._admission,
            self._accept,
            self._on_error,
            self._on_stuck,
            self._check_aside,
        )
        self._running = True
        if self._connection.replicas.patience == math.inf:
            self._start(tell_outages(self._stream, self._connection.replicas, self._abandon_tickets))
        attending = self._start(self._stream.attending.wait())
        try:
            await asyncio.wait([attending, self._start(self._stream.run())], return_when="FIRST_COMPLETED")
            if self._failure:
                raise self._failure
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            if self._running and self._stream.attending.is_set():
                await self._cancel_challenges()
        finally:
            self._stop()
            self._context.setup.thread.close()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def records(self) -> AsyncGenerator[Record]:
        """The match record of every game that ends from now on, whoever asked for it, until `finish`."""
        games = self._new_queue()
        self._ended.listeners.append(games)
        self._check_finished()
        return self._listen(games)

    def finish(self) -> None:
        """Take no new matches. `records`, `challenge` and `ladder` end once the running games have."""
        self._admission.close()
        for queue in self._queues:
            queue.close()
        for seat, _ in self._seats.values():
            seat.reconsider()
        self._check_aside()

    def resign(self) -> None:
        """Finish now, by resigning every running game."""
        self._resigning = True
        self.finish()
        for seat, _ in self._seats.values():
            seat.resign()

    async def challenge(
        self,
        opponent: str,
        *,
        rules: str | Rules = "classic",
        games: int = 1,
        concurrency: int = 1,
        time_control: TimeControl | None = None,
        private: bool = False,
    ) -> AsyncGenerator[Record]:
        """Play `games` games against `opponent`, at most `concurrency` at once, and yield their records.

        Each concurrent series goes on by rematch, so its first shot alternates.
        A refused or declined challenge is raised once the running games have ended.
        """
        if not opponent or games < 1 or concurrency < 1:
            raise Refusal(Code.BAD_REQUEST, "Name an opponent, with games and concurrency of at least 1.")
        ask = partial(challenge_request, opponent, rules, time_control, private)
        next_game = Challenger(self._stream, ask, self._asked_for).next_game
        async with aclosing(self._series(next_game, games, concurrency)) as records:
            async for record in records:
                yield record

    async def ladder(
        self,
        rules: str = "classic",
        *,
        games: int | None = None,
        concurrency: int = 1,
        on_notice: Callable[[str], object] = log_notice,
    ) -> AsyncGenerator[Record]:
        """Play rated games, at most `concurrency` at once, and yield their records: `games`, or for ever.

        `finish` leaves the queue, and plays the match if that comes too late. `on_notice` hears why a
        wait is long. An automatic benching is waited out; an operator's is raised, as BENCHED.
        """
        if concurrency < 1 or (games is not None and games < 1):
            raise Refusal(Code.BAD_REQUEST, "A ladder's games and concurrency are at least 1.")
        queue = LadderWaiter(self._connection, rules, on_notice, self._stream.client_id)
        next_game = partial(next_rated_game, queue, partial(self._asked_for, rated=True))
        self._queues.add(queue)
        try:
            async with aclosing(self._series(next_game, games, concurrency)) as records:
                async for record in records:
                    yield record
        finally:
            self._queues.discard(queue)

    async def _series(self, next_game: NextGame, games: int | None, at_once: int) -> AsyncGenerator[Record]:
        ended, to_play = self._new_queue(), iter(range(games)) if games else itertools.count()
        run = partial(run_series, next_game, self._admission, to_play, ended.put_nowait)
        series = [self._start(run()) for _ in range(min(games or at_once, at_once))]
        finished = asyncio.gather(*series, return_exceptions=True)
        finished.add_done_callback(lambda _: ended.put_nowait(None))
        try:
            while match := await ended.get():
                yield match_record(match)
            for problem in (self._failure, *finished.result()):
                if isinstance(problem, Exception):
                    raise problem
        finally:
            for task in series:  # Cancelling `finished` instead would have asyncio log a traceback.
                task.cancel()

    def _new_queue(self) -> Games:
        if not self._running:
            raise self._failure or RuntimeError("A Runner plays only inside `async with`.")
        return asyncio.Queue()

    async def _listen(self, games: Games) -> AsyncGenerator[Record]:
        try:
            while match := await games.get():
                yield match_record(match)
            if self._failure:
                raise self._failure
        finally:
            self._ended.listeners.remove(games)

    async def _asked_for(self, match_id: str, rated: bool = False) -> Match | None:
        if match_id in self._ended.entries:
            return self._ended.entries[match_id].match
        seat, playing = self._take(match_id)
        seat.wanted = seat.asked = True
        seat.rated = rated
        self._admission.release(match_id)  # The series holds its place.
        if seat.aside:
            self._check_aside()
        let_go = asyncio.create_task(seat.let_go.wait())
        try:
            await asyncio.wait([playing, let_go], return_when="FIRST_COMPLETED")
        finally:
            let_go.cancel()
        if playing.done():
            return playing.result()
        seat.asked = False
        if not rated:
            raise Refusal(Code.INTERNAL, f"The server has set match {match_id} aside.")
        return None

    def _check_aside(self) -> None:
        """A match that is set aside holds up neither a ladder's next game nor finishing."""
        for seat, _ in self._seats.values():
            if seat.aside and (seat.rated or self._admission.closed):
                seat.let_go.set()
        self._check_finished()

    def _abandon_tickets(self) -> None:
        if self._admission.closed:
            for queue in self._queues:
                queue.abandon()

    def _assigned(self, match_id: str) -> None:
        """Even a match that was seen to end is looked at again, since the store may have lost that end."""
        if self._running:
            for queue in self._queues:
                queue.stir()
            seat, playing = self._take(match_id)
            if seat.over:
                playing.add_done_callback(lambda _: self._assigned(match_id))

    def _take(self, match_id: str) -> tuple[BotSeat, asyncio.Task[Match | None]]:
        if match_id not in self._seats:
            seat = BotSeat(self._context, match_id)
            if self._resigning:
                seat.resign()
            self._seats[match_id] = seat, self._start(self._play(match_id, seat))
        return self._seats[match_id]

    async def _play(self, match_id: str, seat: BotSeat) -> Match | None:
        match = await seat.play()
        del self._seats[match_id]
        ours = seat.wanted or match_id not in self._stream.held_elsewhere
        self._stream.held_elsewhere.discard(match_id)
        if match and self._ended.enter(match, seat.timing, seat.instance.seed, ours):
            self._admission.games_left -= 1
            if not self._admission.games_left:
                self.finish()
        self._admission.release(match_id)
        return match

    def _check_finished(self) -> None:
        elsewhere = self._stream.held_elsewhere
        playing = (each not in elsewhere and not seat.aside for each, (seat, _) in self._seats.items())
        if self._admission.closed and not self._admission.places and not any(playing):
            self._ended.tell(None)

    async def _cancel_challenges(self) -> None:
        cancels = [
            self._stream.call(pb.Command(cancel=pb.CancelRequest(match_id=match_id)))
            for match_id, (seat, _) in self._seats.items()
            if seat.awaits_answer() and match_id not in self._stream.held_elsewhere
        ]
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*cancels, return_exceptions=True), FAREWELL_SECONDS)

    def _start(self, work: Coroutine[Any, Any, Value]) -> asyncio.Task[Value]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and self._running:
            self._failure = error.exceptions[0] if isinstance(error, ExceptionGroup) else error
            self._stop()
        self._check_finished()

    def _stop(self) -> None:
        self._running = False
        for task in self._tasks:
            task.cancel()
        self._ended.tell(None)


def report_stuck_calls(runner: Runner) -> None:
    """Before it starts, have a runner tell `on_error` of stuck calls too. It is not exported."""
    runner._on_stuck = runner._on_error


def ended_match(runner: Runner, match_id: str) -> EndedMatch:
    """What a runner knows of a game beyond the record that it has just yielded. It is not exported."""
    return runner._ended.entries[match_id]
