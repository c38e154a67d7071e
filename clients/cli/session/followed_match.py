"""One match as a seat knows it, kept up to date from the server's feed."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import aclosing, suppress

from salvo.sdk import Client, Phase, Refusal, Update
from salvo.sdk._connection.client import connection_of

_TICK_SECONDS = 0.2
_CHECK_SECONDS = 10


class Game:
    def __init__(self, client: Client, now: Update) -> None:
        self.on_change: Callable[[], object] = lambda: None
        self.id = now.state.terms.id
        self.rules = now.state.terms.rules
        self.seat = now.seat or 0
        self._client = client
        self._take(now)

    @property
    def opponent(self) -> str:
        return self.match.terms.players[1 - self.seat]

    @property
    def time_left(self) -> float:
        """Seconds on the running clock. It stands still while the server cannot be heard."""
        now = connection_of(self._client).replicas.lost_at or time.monotonic()
        return max(0.0, self._now.time_left - max(0.0, now - self._heard_at))

    def clock(self, seat: int) -> tuple[float, float]:
        """The seconds that a seat has for its next shot, and in reserve."""
        reserve = self.match.sides[seat].reserve / 1000
        if self.match.phase is not Phase.BATTLE or self.match.turn != seat:
            return self.match.terms.time_control.shot_ms / 1000, reserve
        return max(0.0, self.time_left - reserve), min(self.time_left, reserve)

    async def follow(self) -> None:
        """Keep up until the match is over."""
        if self.match.outcome:
            return
        checking = asyncio.create_task(self._check_clock())
        try:
            async with aclosing(self._client.follow(self.id, self._now.number)) as feed:
                async for update in feed:
                    if update.caught_up:
                        self._take(update)
                        self.on_change()
        finally:
            checking.cancel()

    def _take(self, update: Update) -> None:
        self._now, self.match, self._heard_at = update, update.state, time.monotonic()

    async def _check_clock(self) -> None:
        """Time that an outage gives back comes with no event, so it has to be asked for."""
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            if (
                connection_of(self._client).replicas.lost_at
                or time.monotonic() - self._heard_at > _CHECK_SECONDS
            ):
                self._take(self._now._replace(time_left=self.time_left))
                with suppress(Refusal):  # The feed meets the same refusal, and reports it.
                    now = (await self._client.get_match(self.id))[-1]
                    if now.number == self._now.number:
                        self._take(now)


def minutes(seconds: float) -> str:
    whole = math.ceil(seconds)
    return f"{whole // 60}:{whole % 60:02}"
