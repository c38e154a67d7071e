"""When seats fire, if not at once: after thinking, or on a fixed schedule. Neither does I/O."""

import math
import random
import sys
from collections import defaultdict, deque
from collections.abc import Callable

from salvo.load.generator.seat import GeneratedSeat
from salvo.load.generator.tally import LoadTally

Fire = Callable[[GeneratedSeat, float], int]
"""Fires a seat's turn, timed from the given moment. Returns its shots: 0 if its match no longer waits."""

_MOST_BATCHES = 1000
_BATTLE_STARTED = 5  # The number of the event before the first shot.


class ThinkingPace:
    """Each shot waits for half to one and a half times the mean, so that seats never fall into step."""

    def __init__(self, mean: float) -> None:
        self._mean = mean
        # By the millisecond at which they are due, which takes the same time however many are waiting.
        self._waiting: defaultdict[int, list[tuple[GeneratedSeat, Fire]]] = defaultdict(list)
        self._next_ms = sys.maxsize

    def hold(self, seat: GeneratedSeat, fire: Fire, now: float) -> None:
        if seat.event_number > _BATTLE_STARTED:
            share = random.uniform(0.5, 1.5)
        else:
            # What is left of a pause met at a random moment: matches that start together fire evenly at once.
            share = random.random() * math.sqrt(random.uniform(0.5**2, 1.5**2))
        due_ms = math.ceil((now + share * self._mean) * 1000)
        self._waiting[due_ms].append((seat, fire))
        self._next_ms = min(self._next_ms, due_ms)

    def release(self, now: float) -> None:
        while self._next_ms <= now * 1000:
            self._next_ms += 1
            for seat, fire in self._waiting.pop(self._next_ms - 1, ()):
                fire(seat, now)


class FixedRatePace:
    """Shots fall due at a fixed rate, and each goes to the seat that has waited longest.

    Within the window, a shot that finds no seat ready stays owed and keeps the time at which it was due.
    """

    def __init__(self, rate: float, tally: LoadTally) -> None:
        self._gap = 1 / rate
        self._tally = tally
        self._waiting: deque[tuple[GeneratedSeat, Fire]] = deque()
        self._due = math.inf

    def hold(self, seat: GeneratedSeat, fire: Fire, now: float) -> None:
        self._waiting.append((seat, fire))
        if self._due == math.inf:
            self._due = now + random.random() * self._gap  # Workers do not fire in step.

    def release(self, now: float) -> None:
        tally = self._tally
        if self._due < tally.opens <= now:
            self._due = tally.opens
        while self._waiting and self._due <= now:
            seat, fire = self._waiting.popleft()
            self._due += self._gap * fire(seat, self._due)
        if self._due < tally.closes <= now:
            self._write_off(now)
        if not tally.opens <= now < tally.closes:
            self._due = max(self._due, now)

    def _write_off(self, now: float) -> None:
        """Shots still owed when the window closes count with the time that they have waited so far."""
        owed = math.ceil((self._tally.closes - self._due) / self._gap)
        self._tally.shots_owed += owed
        batch = owed // _MOST_BATCHES + 1
        for first in range(0, owed, batch):
            self._tally.count_waits(min(batch, owed - first), self._due + first * self._gap, now)
