"""The service's clock: the store's time, and the outages that stop match clocks.

A replica beats only after it has reached every partition and heard its wakes,
so a beat says that it could have taken a shot. No seat runs out of time at a
moment that some replica has yet to vouch for: that is what `settled` marks.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.credit import Troubles
from salvo.server.metrics import REPLICAS
from salvo.server.store.redis.connection import Store
from salvo.server.store.replicas.beats import LEVEL, SILENCE_MS, Beat, Duty, beat

_BEAT_SECONDS = 0.2
_LEAST_PAUSE_SECONDS = 0.02
_GOODBYE_SECONDS = 0.5


class ServiceClock:
    def __init__(self, store: Store) -> None:
        self.troubles = Troubles()
        self.troubled_until = 0  # When the last outage of a single replica ends.
        self.duty: Duty = "idle"
        self.settled = 0
        self.all_upgraded = False  # No live replica is of an earlier release.
        self.on_beat: list[Callable[[Beat], None]] = []
        self.beating = asyncio.Event()
        self._store = store
        self._offset = time.time() - time.monotonic()
        self._beaten_at = 0
        self._hurry = asyncio.Event()
        self._said_goodbye = asyncio.Event()
        store.on_break.append(self.beating.clear)

    def now(self) -> int:
        return int((time.monotonic() + self._offset) * 1000)

    def may_have_missed_an_outage(self, now: int) -> bool:
        return now - self._beaten_at > SILENCE_MS

    def hurry(self) -> None:
        """Bring the next beat forward, because a command waits for it."""
        self._hurry.set()

    def require_upgrade(self, feature: str) -> None:
        """Refuse a feature that a live replica of an earlier release would break or ignore."""
        if not self.all_upgraded:
            message = f"{feature} must wait until every replica is upgraded: an older one is still running."
            raise Refusal(Code.WRONG_PHASE, message)

    def note_serving(self) -> None:
        if self.duty == "idle":
            self.duty = "serving"
            self.hurry()

    async def say_goodbye(self) -> None:
        """Have this replica's own seats credited for moving, and the others stop waiting for it."""
        self.duty = "stopping"
        self.hurry()
        with suppress(TimeoutError):  # Its silence then credits them.
            await asyncio.wait_for(self._said_goodbye.wait(), _GOODBYE_SECONDS)

    async def run(self, rounds: Callable[[], Awaitable[None]], lag: Callable[[], float]) -> None:
        """Beat for ever. `rounds` comes before each beat, and must reach every partition."""
        while True:
            await self._store.up.wait()
            next_beat = asyncio.get_running_loop().time() + _BEAT_SECONDS
            self._hurry.clear()
            with suppress(Refusal):
                await asyncio.gather(rounds(), self._store.hear_wakes())
                await self._beat(lag())
            await asyncio.sleep(_LEAST_PAUSE_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout_at(next_beat):
                    await self._hurry.wait()

    async def _beat(self, lag: float) -> None:
        asked, duty = time.monotonic(), self.duty
        answer = await beat(self._store, duty, int(lag * 1000), first=not self.beating.is_set())
        if answer is None:
            self._store.break_hold("this replica was silent for so long that the others gave it up")
            return
        # The store read its clock between asking and now. Moving the offset no further than into
        # that window keeps a slow answer from shaking the time.
        earliest, latest = answer.now / 1000 - time.monotonic(), (answer.now + 1) / 1000 - asked
        self._offset = min(max(self._offset, earliest), latest)
        self.settled, self._beaten_at = answer.settled, answer.now
        self.troubles = Troubles(
            answer.outages_of_all, answer.outages_of_each, answer.others | {self._store.replica}
        )
        self.troubled_until = max((outage.end for outage in answer.outages_of_each), default=0)
        self.all_upgraded = answer.least_level >= LEVEL
        if duty == "stopping":
            self._said_goodbye.set()
        REPLICAS.set(len(answer.others) + 1)
        self.beating.set()
        for callback in self.on_beat:
            callback(answer)
