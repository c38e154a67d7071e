"""When a seat on a Play stream has to move, whatever makes its moves.

The seat acts on the state of a feed that has caught up, never on single events.
A move is asked for once, and again only if it may have been lost.
"""

import asyncio
from abc import ABC, abstractmethod

from salvo.sdk._connection.attempts import PASSING
from salvo.sdk._connection.stream import MatchOnStream, PlayerStream
from salvo.sdk._game.turn import Squares
from salvo.sdk._game.view import View, seat_to_fire
from salvo.sdk._running.pace import log
from salvo.server.engine.match import Match, Phase
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1 import matches_pb2 as pb

# The match moved on while a command travelled, and the feed is about to say how.
RACES = frozenset(
    {
        Code.TOO_LATE,
        Code.MATCH_OVER,
        Code.WRONG_SHOT_NUMBER,
        Code.WRONG_PHASE,
        Code.NOT_YOUR_TURN,
        Code.FLEET_IS_FINAL,
    }
)


def fire_request(match_id: str, squares: Squares, number: int) -> pb.FireRequest:
    """A single shot travels in `at`, which servers of every release read."""
    if len(squares) == 1:
        return pb.FireRequest(match_id=match_id, at=str(squares[0]), shot_number=number)
    return pb.FireRequest(match_id=match_id, volley=map(str, squares), shot_number=number)


class StreamSeat(ABC):
    def __init__(self, stream: PlayerStream, match_id: str) -> None:
        self._stream = stream
        self._id = match_id
        self._following = MatchOnStream(match_id, self._set_aside)
        self._failed = False
        self._refusals = 0

    @abstractmethod
    async def _move(self, state: Match, seat: int) -> None:
        """Send what is due: an answer to a challenge, a fleet, a shot, or after a failure a resignation."""

    @abstractmethod
    async def _conclude(self, view: View) -> None:
        """The match is over."""

    @abstractmethod
    def _forget_bot(self) -> None:
        """What the bot knows of the match no longer holds."""

    @abstractmethod
    def _notice(self, state: Match) -> None:
        """The match has changed, and is this client's to play."""

    @abstractmethod
    def _stand_down(self) -> None:
        """Another client has the match now."""

    def _set_aside(self, refusal: Refusal) -> None:
        if not self._following.aside:
            log.warning("Match %s has to wait, and will be played on if it can be. %s", self._id, refusal)

    @property
    def over(self) -> bool:
        return self._following.feed.over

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
                await asyncio.wait([acting])  # A thought that is cut short adds its time as it unwinds.
                if interrupted.is_set():
                    interrupted.clear()
                    self._forget_bot()
                    self._following.changed.set()
        if not feed.over:
            return None
        if feed.state and feed.seat is not None:
            await self._conclude(View(feed.state, feed.seat))
        return feed.state

    async def _follow(self) -> None:
        try:
            await self._stream.follow(self._following)
        except Refusal as refusal:
            log.warning("Match %s cannot be followed. %s", self._id, refusal)

    async def _act(self) -> None:
        following, feed = self._following, self._following.feed
        done = None
        while self._id not in self._stream.held_elsewhere:
            await following.changed.wait()
            if following.interrupted.is_set():
                return
            following.changed.clear()
            if following.refused_shot:
                await self._heed(following.refused_shot)
            state, seat = feed.state, feed.seat
            if not following.caught_up or state is None or seat is None:
                continue
            self._notice(state)
            step = following.epoch, state.phase, state.sides[seat].fired, self._failed
            if step == done or not self._is_due(state, seat):
                continue
            done = step
            try:
                await self._move(state, seat)
            except Refusal as refusal:
                await self._heed(refusal)
        self._stand_down()

    def _is_due(self, state: Match, seat: int) -> bool:
        """Whether this seat has something to send."""
        if state.phase is Phase.BATTLE:
            return seat_to_fire(state) == seat or self._failed
        if state.phase is Phase.PLACEMENT:
            return state.sides[seat].placed is None or self._failed
        return state.phase is Phase.CHALLENGE and state.terms.challenger != seat

    async def _heed(self, refusal: Refusal) -> None:
        """Let a race pass, and make the move again after any other refusal."""
        self._following.refused_shot = None
        if refusal.code in RACES:
            return
        if not (refusal.retry_after or refusal.code in PASSING or self._refusals):
            log.warning("A move in match %s was refused, and will be sent again. %s", self._id, refusal)
        self._refusals += 1
        await self._following.wait_out(refusal, self._refusals)
        self._following.epoch += 1
        self._following.changed.set()

    async def _accept(self) -> Refusal | None:
        """Accept the challenge, or return why that cannot be done. A refusal that may pass is raised."""
        try:
            await self._call(pb.Command(accept=pb.AcceptRequest(match_id=self._id)))
        except Refusal as refusal:
            if refusal.code in RACES or refusal.code in PASSING or refusal.retry_after:
                raise
            return refusal
        return None

    async def _call(self, command: pb.Command) -> None:
        """Send a move on this connection only. After a break, the feed says whether it is still due."""
        if self._following.caught_up:
            await self._stream.call_once(command)
