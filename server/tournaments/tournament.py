"""A tournament as plain values. An entrant's seed is its place in the order of entry."""

from enum import StrEnum
from typing import NamedTuple

from salvo.server.engine.clock import TimeControl
from salvo.server.tournaments.series import Score, Series, score

Round = tuple[Series, ...]
Schedule = tuple[Round, ...]
"""The rounds paired so far. Unless the tournament is `corrected`, only the last has unfinished series."""


class Format(StrEnum):
    ROUND_ROBIN = "round_robin"
    SWISS = "swiss"
    SINGLE_ELIMINATION = "single_elimination"


class Stage(StrEnum):
    REGISTRATION = "registration"
    RUNNING = "running"
    FINISHED = "finished"
    CANCELLED = "cancelled"


class Terms(NamedTuple):
    name: str
    format: Format
    rules: str
    time_control: TimeControl
    games: int
    rounds: int
    starts_ms: int
    no_show_ms: int
    closed: bool = False
    one_per_account: bool = False

    def score(self, series: Series) -> Score:
        return score(series, self.games, knockout=self.format is Format.SINGLE_ELIMINATION)


class Tournament(NamedTuple):
    """All but the schedule, which is large. `left` are the seeds that have left since the start.

    It is `corrected` once an organiser has overruled the schedule. The last `late` entrants missed the start.
    """

    terms: Terms
    created_ms: int
    stage: Stage = Stage.REGISTRATION
    entrants: tuple[str, ...] = ()
    left: tuple[int, ...] = ()
    round: int = 0
    rounds: int = 0
    winner: str = ""
    paused: bool = False
    corrected: bool = False
    disqualified: tuple[int, ...] = ()
    late: int = 0

    def open_rounds(self, schedule: Schedule) -> range:
        """The indexes of the rounds in which a series may be unfinished."""
        return range(len(schedule))[0 if self.corrected else -1 :]
