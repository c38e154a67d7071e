"""When a recorded game was played and how its clocks ran, as JSON and in words.

Only a game on a server has any of this: an offline game's clock stands still, so that it repeats.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from salvo.server.engine.clock import TimeControl, TimeoutPolicy
from salvo.server.engine.events import Shot, turns_of
from salvo.server.engine.match import TURN_TIME, Match


class TurnTime(NamedTuple):
    """What a turn took: the part that was charged to the seat, and the part that was not."""

    charged_ms: int
    credited_ms: int

    def __str__(self) -> str:
        credited = f" (+{duration(self.credited_ms)} not charged)" if self.credited_ms else ""
        return duration(self.charged_ms) + credited


class Timing(NamedTuple):
    """`timeout` is the turn that lost the game by running out with no shot."""

    created_ms: int
    ended_ms: int | None
    control: TimeControl
    shots: tuple[TurnTime, ...]
    timeout: TurnTime | None

    def json(self) -> dict[str, Any]:
        """The record's own keys. Each shot holds its time itself."""
        return {
            "created_ms": self.created_ms,
            "ended_ms": self.ended_ms,
            "time_control": self.control._asdict() | {"policy": self.control.policy.value},
            "timeout": self.timeout and self.timeout._asdict(),
        }

    def date(self) -> str:
        return f"{datetime.fromtimestamp(self.created_ms // 1000, UTC):%Y-%m-%d %H:%M:%S} UTC"

    def clock(self) -> str:
        control = self.control
        then = "loses" if control.policy is TimeoutPolicy.FORFEIT else "has a shot fired for it"
        allowed = f"{duration(control.shot_ms)} a shot, and {duration(control.reserve_ms)} in reserve"
        return f"Each seat has {allowed}. One that runs out {then}."

    def last_turn(self, shots: Sequence[Shot], loser: int, *, volleys: bool) -> str:
        """Why the clock ran out, given the shots that these times are of. Empty if no turn did."""
        if self.timeout is None:
            return ""
        control, times, left = self.control, iter(self.shots), self.control.reserve_ms
        for turn in turns_of(shots):
            charged = sum(next(times).charged_ms for _ in turn)
            if turn[0].seat == loser:
                left = max(0, left - max(0, charged - control.shot_ms * len(turn)))
        had = f"{duration(control.shot_ms)}{' a shot' * volleys} and the {duration(left)} left in reserve"
        return f"The last turn had {had}, and was ended after {self.timeout}."


def timing_of(match: Match) -> Timing | None:
    created_ms, ended_ms = match.dates
    if not created_ms:
        return None
    turns = [TurnTime(charged, credited) for _, charged, credited in TURN_TIME.iter_unpack(match.turn_times)]
    fired = len(match.shots)
    timeout = next((turn for turn in turns[fired:] if any(turn)), None)
    return Timing(created_ms, ended_ms or None, match.terms.time_control, tuple(turns[:fired]), timeout)


def duration(ms: int) -> str:
    return f"{ms} ms" if ms < 1000 else f"{(ms + 50) // 100 / 10} s"
