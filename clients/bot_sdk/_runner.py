"""Many matches of one player over one stream.

A match has one seat here, however often its id is delivered. A bot's failure
costs that match alone. A failure of the runner itself, such as a revoked token,
is raised to everyone who is waiting for a record.
"""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, Self, TypeVar

from salvo.sdk._bot import Bot
from salvo.sdk._client import Client, challenge_request
from salvo.sdk._conduct import BotError
from salvo.sdk._seat import Seat, Table, log
from salvo.sdk._stream import Stream
from salvo.sdk._thinker import Thinker
from salvo.sdk._view import View
from salvo.server.engine.clock import TimeControl
from salvo.server.engine.events import Ended, Withdrawn
from salvo.server.engine.match import Match
from salvo.server.engine.record import match_record
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1 import matches_pb2 as pb

REMEMBERED_OPPONENTS = 10_000
REMEMBERED_MATCHES = 2_000
FAREWELL_SECONDS = 1.0
MOST_LOST_IN_A_ROW = 3

Record = dict[str, Any]
Value = TypeVar("Value")


def _log_error(error: BotError) -> None:
    log.error("The bot failed in match %s against %s: %s", error.view.match_id, error.view.opponent, error)


class Runner:
    """Plays `bot` as the client's player, from entering `async with` until leaving it.

    It takes up the player's running matches, and each challenge or rematch
    offer for which `accept` is true. `on_error` hears of the bot's failures,
    which are logged by default. Leaving takes back open challenges; running
    matches stay on the server, for the player's next runner to take up.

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
    ) -> None:
        if not (isinstance(bot, type) and issubclass(bot, Bot)):
            raise TypeError("Give the Runner a subclass of Bot itself: it makes an instance for each match.")
        self._stream = Stream(client, self._assigned)
        memory_of: Callable[[str], dict[str, Any]] = lru_cache(REMEMBERED_OPPONENTS)(lambda opponent: {})
        self._table_with = partial(Table, bot=bot, memory_of=memory_of, accept=accept, on_error=on_error)
        self._seats: dict[str, tuple[Seat, asyncio.Task[Match | None]]] = {}
        self._over: OrderedDict[str, Match] = OrderedDict()
        self._listeners: list[asyncio.Queue[Match | None]] = []
        self._tasks: set[asyncio.Task[Any]] = set()
        self._failure: BaseException | None = None
        self._running = False

    async def __aenter__(self) -> Self:
        self._table = self._table_with(self._stream, Thinker())
        self._running = True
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
            self._table.thinker.close()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def records(self) -> AsyncGenerator[Record]:
        """The match record of every game that ends from now on, whoever asked for it."""
        games = self._new_queue()
        self._listeners.append(games)
        return self._listen(games)

    async def challenge(
        self,
        opponent: str,
        *,
        rules: str = "classic",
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
        ended, to_play = self._new_queue(), iter(range(games))
        series = [self._start(self._series(ask, to_play, ended)) for _ in range(min(games, concurrency))]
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

    def _new_queue(self) -> asyncio.Queue[Match | None]:
        if not self._running:
            raise self._failure or RuntimeError("A Runner plays only inside `async with`.")
        return asyncio.Queue()

    async def _listen(self, games: asyncio.Queue[Match | None]) -> AsyncGenerator[Record]:
        try:
            while match := await games.get():
                yield match_record(match)
            if self._failure:
                raise self._failure
        finally:
            self._listeners.remove(games)

    async def _series(
        self,
        ask: Callable[[], pb.ChallengeRequest],
        to_play: Iterator[int],
        ended: asyncio.Queue[Match | None],
    ) -> Refusal | None:
        match = None
        try:
            for _ in to_play:
                match = await self._next_game(ask, match)
                ended.put_nowait(match)
        except Refusal as refusal:
            return refusal
        return None

    async def _next_game(self, ask: Callable[[], pb.ChallengeRequest], last: Match | None) -> Match:
        match_id = await self._rematch(last) if last else ""
        for _ in range(MOST_LOST_IN_A_ROW):  # A store that fails over can lose a whole match.
            match_id = match_id or (await self._stream.call(pb.Command(challenge=ask()))).challenge.match.id
            if match := await self._asked_for(match_id):
                break
            match_id = ""
        else:
            raise Refusal(Code.NOT_FOUND, f"The server has lost {MOST_LOST_IN_A_ROW} matches in a row.")
        if isinstance(match.outcome, Withdrawn):
            opponent = match.terms.players[1 - match.terms.challenger]
            raise Refusal(Code.MATCH_OVER, f"The challenge to {opponent} is closed: {match.outcome.reason}.")
        return match

    async def _rematch(self, last: Match) -> str:
        try:
            reply = await self._stream.call(pb.Command(rematch=pb.RematchRequest(match_id=last.terms.id)))
        except Refusal as refusal:
            if refusal.code in (
                Code.NOT_FOUND,
                Code.WRONG_PHASE,
            ):  # It has expired, or the store lost its end.
                return ""
            raise
        return reply.rematch.match.id

    async def _asked_for(self, match_id: str) -> Match | None:
        if match_id in self._over:
            return self._over[match_id]
        seat, playing = self._take(match_id)
        seat.wanted = True
        return await asyncio.shield(playing)

    def _assigned(self, match_id: str) -> None:
        """Even a match that was seen to end is looked at again, since the store may have lost that end."""
        if self._running:
            seat, playing = self._take(match_id)
            if seat.over:
                playing.add_done_callback(lambda _: self._assigned(match_id))

    def _take(self, match_id: str) -> tuple[Seat, asyncio.Task[Match | None]]:
        if match_id not in self._seats:
            seat = Seat(self._table, match_id)
            self._seats[match_id] = seat, self._start(self._play(match_id, seat))
        return self._seats[match_id]

    async def _play(self, match_id: str, seat: Seat) -> Match | None:
        match = await seat.play()
        del self._seats[match_id]
        ours = seat.wanted or match_id not in self._stream.held_elsewhere
        self._stream.held_elsewhere.discard(match_id)
        if match and match != self._over.get(match_id):
            self._over[match_id] = match
            if len(self._over) > REMEMBERED_MATCHES:
                self._over.popitem(last=False)
            if ours and isinstance(match.outcome, Ended):
                for games in self._listeners:
                    games.put_nowait(match)
        return match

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

    def _stop(self) -> None:
        self._running = False
        for task in self._tasks:
            task.cancel()
        for games in self._listeners:
            games.put_nowait(None)
