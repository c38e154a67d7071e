"""One seat's moves in one match, made by a bot in this process.

The seat asks the bot once for each move and keeps the answer, so a reconnect
repeats the move instead of confusing the bot. An instance sees one unbroken
history: after a rewind, or a spell in another client's hands, a new one plays.
"""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from salvo._wire.game import encode_fleet
from salvo.sdk._connection.stream import PlayerStream
from salvo.sdk._game.conduct import BotError, checked_fleet, is_open
from salvo.sdk._game.turn import Squares
from salvo.sdk._game.view import View
from salvo.sdk._running.admission import RunnerAdmission
from salvo.sdk._running.bot_call import RESULT_SECONDS
from salvo.sdk._running.bot_instance import BotInstance, BotSetup
from salvo.sdk._running.pace import Timing, log
from salvo.sdk._running.stream_seat import StreamSeat, fire_request
from salvo.server.engine.events import Reason
from salvo.server.engine.match import Match, Phase
from salvo.server.engine.refusal import Refusal
from salvo.server.engine.ship import Fleet
from salvo.v1 import matches_pb2 as pb


class SeatContext(NamedTuple):
    """What all of a runner's seats share."""

    stream: PlayerStream
    setup: BotSetup
    admission: RunnerAdmission
    accept: Callable[[View], bool]
    on_error: Callable[[BotError], None]
    on_stuck: Callable[[BotError], None]
    on_aside: Callable[[], None]


class BotSeat(StreamSeat):
    def __init__(self, context: SeatContext, match_id: str) -> None:
        super().__init__(context.stream, match_id)
        self._context = context
        self.wanted: bool | None = None
        """Whether this runner asked for the game or agreed to it; None if the question has not come up."""
        self.asked = False
        """Whether a series asked for the game, and so holds its place."""
        self.rated = False
        self.let_go = asyncio.Event()
        """Set when that series is to stop waiting for the game."""
        self.timing = Timing()
        self._forget_bot()

    def _forget_bot(self) -> None:
        self.instance = BotInstance(self._context.setup, self.timing)
        self._fleet: Fleet = ()
        self._aimed: dict[int, Squares] = {}
        self._refusals = 0

    @property
    def aside(self) -> bool:
        """Whether the server has set the match aside as damaged. It then holds no place."""
        return self._following.aside

    def _set_aside(self, refusal: Refusal) -> None:
        super()._set_aside(refusal)
        self._context.admission.release(self._id)
        asyncio.get_running_loop().call_soon(self._context.on_aside)

    def awaits_answer(self) -> bool:
        """Whether this is the player's own challenge, still open."""
        state, seat = self._following.feed.state, self._following.feed.seat
        return state is not None and (state.phase is Phase.CHALLENGE and state.terms.challenger == seat)

    def reconsider(self) -> None:
        """Look at the match again, now that the runner takes no new ones."""
        self._following.changed.set()

    def resign(self) -> None:
        """Give up, even in the middle of a thought or on the opponent's turn."""
        self._failed = True
        self._following.interrupted.set()

    def _notice(self, state: Match) -> None:
        if state.phase is not Phase.CHALLENGE and not (self.asked or self.aside):
            self._context.admission.places.add(self._id)

    def _stand_down(self) -> None:
        self._context.admission.release(self._id)

    def _is_due(self, state: Match, seat: int) -> bool:
        return super()._is_due(state, seat) or (self.awaits_answer() and self._context.admission.closed)

    async def _move(self, state: Match, seat: int) -> None:
        try:
            await self._send_move(state, View(state, seat, self._following.feed.time_left()))
        except BotError as error:
            self._failed = True
            self._report(error)
            self._following.changed.set()

    async def _send_move(self, state: Match, view: View) -> None:
        if self.awaits_answer():
            await self._call(pb.Command(cancel=pb.CancelRequest(match_id=self._id)))
        elif state.phase is Phase.CHALLENGE:
            await self._answer_challenge(view)
        elif self._failed:
            await self._call(pb.Command(resign=pb.ResignRequest(match_id=self._id)))
        elif state.phase is Phase.PLACEMENT:
            self._fleet = self._fleet or checked_fleet(await self.instance.ask("place", view), view)
            confirm = pb.ConfirmFleetRequest(match_id=self._id, fleet=encode_fleet(self._fleet))
            await self._call(pb.Command(confirm_fleet=confirm))
        else:
            number, epoch = state.sides[view.seat].fired + 1, self._following.epoch
            squares = self._aimed.get(number, ())
            if len(squares) != view.shots_due or not all(is_open(cell, view) for cell in squares):
                squares = self._aimed[number] = await self.instance.turn(view)
                self._refusals = 0
            if self._following.caught_up and self._following.epoch == epoch:
                self._context.stream.send(pb.Command(fire=fire_request(self._id, squares, number)))

    async def _answer_challenge(self, view: View) -> None:
        if self.wanted is None:
            self.wanted = self._context.accept(view)
        if self.wanted and (self.asked or await self._context.admission.wait(self._id)):
            if (refusal := await self._accept()) is None:
                return
            log.warning("Declining %s, since accepting was refused. %s", view.opponent, refusal)
        await self._call(pb.Command(decline=pb.DeclineRequest(match_id=self._id)))

    async def _conclude(self, view: View) -> None:
        self.timing.charged = self._following.charged_ms[view.seat] / 1000
        # An opponent's resignation, or a voided match, also cuts a thought short.
        if self.instance.stuck and view.reason not in (Reason.RESIGNED, Reason.VOIDED):
            self.instance.stuck.seed = self.instance.seed
            self._context.on_stuck(self.instance.stuck)
        if self._failed or self.instance.bot is None:
            return
        self.instance.stuck = None
        try:
            async with asyncio.timeout(RESULT_SECONDS):
                await self.instance.ask("on_result", view)
        except TimeoutError:
            late = BotError(f"on_result() did not return within {RESULT_SECONDS} s.", view)
            self._report(self.instance.stuck or late)
        except BotError as error:
            self._report(error)

    def _report(self, error: BotError) -> None:
        error.seed = self.instance.seed
        self._context.on_error(error)
