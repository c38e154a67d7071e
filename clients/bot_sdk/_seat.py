"""One bot instance in one match.

The seat acts on the state of a feed that has caught up, never on single
events. It asks the bot once for each move and keeps the answer, so a reconnect
repeats the move instead of confusing the bot. An instance sees one unbroken
history: after a rewind, or a spell in another client's hands, a new one plays.
"""

import asyncio
import inspect
import logging
import secrets
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from salvo._wire.game import encode_fleet
from salvo.sdk._bot import Bot
from salvo.sdk._channel import PASSING, pause_before
from salvo.sdk._conduct import BotError, checked_fleet, checked_shot, crash, is_open, new_bot
from salvo.sdk._stream import Following, Stream
from salvo.sdk._thinker import Thinker
from salvo.sdk._view import View
from salvo.server.engine.cell import Cell
from salvo.server.engine.match import Match, Phase
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.ship import Fleet
from salvo.v1 import matches_pb2 as pb

RESULT_SECONDS = 30

# The match moved on while a command travelled, and the feed is about to say how.
_RACES = frozenset(
    {
        Code.TOO_LATE,
        Code.MATCH_OVER,
        Code.WRONG_SHOT_NUMBER,
        Code.WRONG_PHASE,
        Code.NOT_YOUR_TURN,
        Code.FLEET_IS_FINAL,
    }
)

log = logging.getLogger("salvo.sdk")


class Table(NamedTuple):
    """What all of a runner's seats share."""

    stream: Stream
    thinker: Thinker
    bot: type[Bot]
    memory_of: Callable[[str], dict[str, Any]]
    accept: Callable[[View], bool]
    on_error: Callable[[BotError], None]


class Seat:
    def __init__(self, table: Table, match_id: str) -> None:
        self._table = table
        self._id = match_id
        self._following = Following(match_id)
        self.wanted: bool | None = None
        """Whether this runner asked for the game or agreed to it; None if the question has not come up."""
        self._failed = False
        self._forget_bot()

    def _forget_bot(self) -> None:
        self._bot: Bot | None = None
        self._seed = secrets.randbits(64)
        self._fleet: Fleet = ()
        self._aimed: dict[int, Cell] = {}
        self._refusals = 0

    @property
    def over(self) -> bool:
        return self._following.feed.over

    def awaits_answer(self) -> bool:
        """Whether this is the player's own challenge, still open."""
        state, seat = self._following.feed.state, self._following.feed.seat
        return state is not None and (state.phase is Phase.CHALLENGE and state.terms.challenger == seat)

    async def play(self) -> Match | None:
        """The match when it is over, or None if the server has lost it."""
        feed, interrupted = self._following.feed, self._following.interrupted
        # Following goes on beside thinking, so the end arrives even if the bot hangs.
        async with asyncio.TaskGroup() as tasks:
            following = tasks.create_task(self._follow())
            while not following.done():
                acting = tasks.create_task(self._act())
                waiting = tasks.create_task(interrupted.wait())
                await asyncio.wait([following, waiting], return_when="FIRST_COMPLETED")
                acting.cancel()
                waiting.cancel()
                if interrupted.is_set():
                    interrupted.clear()
                    self._forget_bot()
                    self._following.changed.set()
        if not feed.over:
            return None
        if self._bot and not self._failed and feed.state and feed.seat is not None:
            await self._tell_result(View(feed.state, feed.seat))
        return feed.state

    async def _follow(self) -> None:
        try:
            await self._table.stream.follow(self._following)
        except Refusal as refusal:
            log.warning("Match %s cannot be followed. %s", self._id, refusal)

    async def _act(self) -> None:
        following, feed = self._following, self._following.feed
        done = None
        while self._id not in self._table.stream.held_elsewhere:
            await following.changed.wait()
            if following.interrupted.is_set():
                return
            following.changed.clear()
            if following.refused_shot:
                await self._heed(following.refused_shot)
            state, seat = feed.state, feed.seat
            if not following.caught_up or state is None or seat is None:
                continue
            step = following.epoch, state.phase, state.sides[seat].fired, self._failed
            if step == done or not _is_due(state, seat):
                continue
            done = step
            try:
                await self._move(state, View(state, seat, feed.time_left()))
            except BotError as error:
                self._failed = True
                self._report(error)
                following.changed.set()
            except Refusal as refusal:
                await self._heed(refusal)

    async def _heed(self, refusal: Refusal) -> None:
        """Let a race pass, and make the move again after any other refusal."""
        self._following.refused_shot = None
        if refusal.code in _RACES:
            return
        if not (refusal.retry_after or refusal.code in PASSING or self._refusals):
            log.warning("A move in match %s was refused, and will be sent again. %s", self._id, refusal)
        self._refusals += 1
        await asyncio.sleep(refusal.retry_after or pause_before(self._refusals))
        self._following.epoch += 1
        self._following.changed.set()

    async def _move(self, state: Match, view: View) -> None:
        if state.phase is Phase.CHALLENGE:
            await self._answer_challenge(view)
        elif self._failed:
            await self._call(pb.Command(resign=pb.ResignRequest(match_id=self._id)))
        elif state.phase is Phase.PLACEMENT:
            self._fleet = self._fleet or checked_fleet(await self._ask("place", view), view)
            confirm = pb.ConfirmFleetRequest(match_id=self._id, fleet=encode_fleet(self._fleet))
            await self._call(pb.Command(confirm_fleet=confirm))
        else:
            number, epoch = state.sides[view.seat].fired + 1, self._following.epoch
            cell = self._aimed.get(number)
            if cell is None or not is_open(cell, view):
                cell = self._aimed[number] = checked_shot(await self._ask("fire", view), view)
                self._refusals = 0
            if self._following.caught_up and self._following.epoch == epoch:
                fire = pb.FireRequest(match_id=self._id, at=str(cell), shot_number=number)
                self._table.stream.send(pb.Command(fire=fire))

    async def _answer_challenge(self, view: View) -> None:
        if self.wanted is None:
            self.wanted = self._table.accept(view)
        if self.wanted:
            try:
                await self._call(pb.Command(accept=pb.AcceptRequest(match_id=self._id)))
                return
            except Refusal as refusal:
                if refusal.code in _RACES or refusal.code in PASSING or refusal.retry_after:
                    raise
                log.warning("Declining %s, since accepting was refused. %s", view.opponent, refusal)
        await self._call(pb.Command(decline=pb.DeclineRequest(match_id=self._id)))

    async def _call(self, command: pb.Command) -> None:
        """Send a move on this connection only. After a break, the feed says whether it is still due."""
        if self._following.caught_up:
            await self._table.stream.call_once(command)

    async def _tell_result(self, view: View) -> None:
        try:
            async with asyncio.timeout(RESULT_SECONDS):
                await self._ask("on_result", view)
        except TimeoutError:
            self._report(BotError(f"on_result() did not return within {RESULT_SECONDS} s.", view))
        except BotError as error:
            self._report(error)

    def _report(self, error: BotError) -> None:
        error.seed = self._seed
        self._table.on_error(error)

    async def _ask(self, name: str, view: View) -> Any:
        table = self._table
        if self._bot is None:
            make = partial(new_bot, table.bot, self._seed, table.memory_of(view.opponent))
            self._bot, error = await table.thinker.run(make)
            if error:
                raise crash("__init__", error, view)
        hook = getattr(self._bot, name)
        try:
            if inspect.iscoroutinefunction(hook):
                return await hook(view)
            answer, error = await table.thinker.run(partial(hook, view))
            if error is None:
                return await answer if hasattr(answer, "__await__") else answer
        except (Exception, SystemExit) as raised:
            error = raised
        raise crash(name, error, view)


def _is_due(state: Match, seat: int) -> bool:
    """Whether the match waits for this seat."""
    if state.phase is Phase.BATTLE:
        return state.turn == seat
    if state.phase is Phase.PLACEMENT:
        return state.sides[seat].placed is None
    return state.phase is Phase.CHALLENGE and state.terms.challenger != seat
