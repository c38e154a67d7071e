"""A match that a person is playing, followed and left in the same way in line mode and on the screens.

Leaving never resigns. It takes back the person's own open challenge, and leaves a game to be resumed.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, suppress

from msgspec.structs import replace

from salvo.sdk import Client, Phase, Refusal, Update
from salvo.sdk._connection.client import connection_of
from salvo.server.engine.match import Match

LEFT_OPEN = "The match stays open and its clock runs. Run salvo play to resume it."

_TICK_SECONDS = 0.2
_CHECK_SECONDS = 10
_TAKE_BACK_SECONDS = 1


class FollowedMatch:
    """`match` moves on only inside `following`: by one event with `advance`, or by itself with `keep_up`."""

    coming: asyncio.Future[Update]
    """Done when the server has sent an update that has not been taken yet."""

    def __init__(self, client: Client, latest: Update) -> None:
        self.on_change: Callable[[], object] = lambda: None
        self.id = latest.state.terms.id
        self.rules = latest.state.terms.rules
        self.seat = latest.seat or 0
        self._client = client
        self._take(latest)

    @property
    def opponent(self) -> str:
        return self.match.terms.players[1 - self.seat]

    @property
    def is_challenger(self) -> bool:
        return self.match.terms.challenger == self.seat

    @property
    def time_left(self) -> float:
        """Seconds on the running clock. It stands still while the server cannot be heard."""
        now = self._lost_at or time.monotonic()
        return max(0.0, self.latest.time_left - max(0.0, now - self._heard_at))

    @property
    def next_shot(self) -> int:
        """The number of the person's next shot."""
        return self.match.sides[self.seat].fired + 1

    def shots_of(self, seat: int) -> int:
        """How many shots a seat's next turn has, as things stand."""
        return replace(self.match, turn=seat, volley=()).shots_due()

    def clock(self, seat: int) -> tuple[float, float]:
        """The seconds that a seat has for its next turn, and in reserve."""
        reserve = self.match.sides[seat].reserve / 1000
        if self.match.phase is not Phase.BATTLE or self.match.turn != seat:
            return self.match.terms.time_control.shot_ms * self.shots_of(seat) / 1000, reserve
        return max(0.0, self.time_left - reserve), min(self.time_left, reserve)

    @asynccontextmanager
    async def following(
        self, on_end: Callable[[Match], object], farewell: Callable[[str], object]
    ) -> AsyncIterator[None]:
        """Follow the match during the block, and leave it however the block ends.

        `on_end` then gets a finished match, and `farewell` what to tell a person who left an unfinished one.
        """
        try:
            async with aclosing(self._client.follow(self.id, self.latest.number)) as self._feed:
                self._ask_for_next()
                try:
                    yield
                finally:
                    self.coming.cancel()
                    await asyncio.gather(self.coming, return_exceptions=True)
        finally:
            if self.match.phase is Phase.ENDED:
                on_end(self.match)
            elif self.match.phase in (Phase.PLACEMENT, Phase.BATTLE):
                farewell(LEFT_OPEN)
            elif self.match.phase is Phase.CHALLENGE and self.is_challenger:
                with suppress(Refusal, TimeoutError):  # A person who is leaving is not held up.
                    await asyncio.wait_for(self._client.cancel(self.id), _TAKE_BACK_SECONDS)

    async def advance(self) -> Update:
        """Take the next event, even one that has already been overtaken."""
        self._take(await self._next())
        return self.latest

    async def keep_up(self) -> None:
        """Until the match is over, skip to how it stands now and call `on_change`."""
        checking = asyncio.create_task(self._check_clock())
        try:
            while not self.match.outcome:
                if (update := await self._next()).caught_up:
                    self._take(update)
                    self.on_change()
        finally:
            checking.cancel()

    @property
    def _lost_at(self) -> float | None:
        return connection_of(self._client).replicas.lost_at

    async def _next(self) -> Update:
        update = await self.coming
        self._ask_for_next()
        return update

    def _ask_for_next(self) -> None:
        self.coming = asyncio.ensure_future(anext(self._feed, self.latest))

    def _take(self, update: Update) -> None:
        self.latest, self.match, self._heard_at = update, update.state, time.monotonic()

    async def _check_clock(self) -> None:
        """Time that an outage gives back comes with no event, so it has to be asked for."""
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            if self._lost_at or time.monotonic() - self._heard_at > _CHECK_SECONDS:
                self._take(self.latest._replace(time_left=self.time_left))
                with suppress(Refusal):  # The feed meets the same refusal, and reports it.
                    now = (await self._client.get_match(self.id))[-1]
                    if now.number == self.latest.number:
                        self._take(now)
