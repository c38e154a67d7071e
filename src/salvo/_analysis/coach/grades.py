"""What the coach says of a game. These are plain values, which can pass between processes.

Chances run from 0 to 1. Every pair is indexed by seat. No sentence here holds a player's name.
"""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from salvo.server.engine.cell import Cell
from salvo.server.engine.events import Result, Shot
from salvo.server.engine.records.record import Record


class Mistake(StrEnum):
    NO_FIT = "no_fit"
    LEFT_HIT = "left_hit"
    POOR_FOLLOW_UP = "poor_follow_up"
    POOR_SEARCH = "poor_search"


class ShotGrade(NamedTuple):
    """One shot, against what its seat knew before the turn.

    `heat` is each square's chance, rows by columns, and `error` bounds how far those may be off.
    `cost` is the part of the shot that was wasted, from 0 to 1. `reason` says in words why the shot
    is a `mistake`, and is empty if it is none.
    """

    shot: Shot
    heat: NDArray[np.float64]
    chance: float
    best_at: Cell
    best_chance: float
    exact: bool
    error: float
    cost: float = 0.0
    mistake: Mistake | None = None
    reason: str = ""

    @property
    def luck(self) -> float:
        return (self.shot.result is not Result.MISS) - self.chance

    @property
    def rough(self) -> bool:
        """Whether the error is too large to tell a good shot from a poor one."""
        return 4 * self.error > self.best_chance


def accuracy_of(shots: Iterable[ShotGrade]) -> float | None:
    """From 0 to 100, over the shots that a player chose and the odds can judge. None if there are none."""
    costs = [graded.cost for graded in shots if not (graded.shot.automatic or graded.rough)]
    return 100 * (1 - sum(costs) / len(costs)) if costs else None


class SeatGrade(NamedTuple):
    """`luck` is in hits and `wasted` in shots. `accuracy` is None if no shot could be judged."""

    shots: int
    hits: int
    luck: float
    accuracy: float | None
    wasted: float
    mistakes: int


class Split(NamedTuple):
    """Seat 0's lead in hits, and three parts that add up to it. Each is negative if it favours seat 1.

    `play` comes of wasting fewer shots, and `luck` of hitting more often than the chances said.
    `openings` is the rest: more shots or likelier squares on offer, as after an early hit.
    """

    lead: int = 0
    play: float = 0.0
    luck: float = 0.0
    openings: float = 0.0

    def seen_by(self, seat: int) -> "Split":
        """The same, with positive numbers in favour of `seat`."""
        return Split(-self.lead, -self.play, -self.luck, -self.openings) if seat else self


class GameGrade(NamedTuple):
    """`shots` follows `record.shots`. `running[n]` is the split after n shots, so it starts at zero."""

    record: Record
    shots: tuple[ShotGrade, ...]
    seats: tuple[SeatGrade, SeatGrade]
    running: tuple[Split, ...]

    @property
    def split(self) -> Split:
        return self.running[-1]

    def verdict(self) -> str:
        """What decided the game, in a sentence or two."""
        winner = self.record.winner
        if winner is None:
            return "The game had no winner."
        lead, play, luck, openings = self.split.seen_by(winner)
        if self.record.ships_sunk[winner] < len(self.record.rules.fleet):
            cause = "The game ended before a fleet was sunk."
        elif 2 * (rough := sum(graded.rough for graded in self.shots)) > len(self.shots):
            cause = f"The odds were too rough to judge {rough} of the {len(self.shots)} shots."
        else:
            cause = "Play decided it." if play > luck + openings else "Chance decided it."
        parts = ", ".join(
            f"{name} {round(hits, 1) + 0.0:+.1f}"
            for name, hits in (("play", play), ("luck", luck), ("openings", openings))
        )
        hits = f"{abs(lead)} hit{'s' * (abs(lead) != 1)}"
        standing = f"{hits} {'ahead' if lead > 0 else 'behind'}" if lead else "level on hits"
        return f"{cause} The winner was {standing}: {parts}."

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.record.id,
            "seats": [{"luck": seat.luck, "accuracy": seat.accuracy} for seat in self.seats],
            "split": self.split._asdict(),
            "shots": [
                {
                    "seat": graded.shot.seat,
                    "at": str(graded.shot.cell),
                    "chance": graded.chance,
                    "best_at": str(graded.best_at),
                    "best_chance": graded.best_chance,
                    "exact": graded.exact,
                    "mistake": graded.reason or None,
                }
                for graded in self.shots
            ],
        }
