"""What a load run is asked to do."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from salvo.server.engine.match import Match
from salvo.server.engine.rules import Rules

Profile = Literal["ladder", "crowd"]


@dataclass(frozen=True)
class Plan:
    """Keep `matches` going for `seconds`, then play them out or `resign` them. Times are seconds.

    `shot_time` is all the time that a seat has for a shot; None asks for a clock that suits the pace.
    `keep` is handed each match that ends. Without it, no event is decoded into the engine's values.
    `rate` is shots a second, and `churn` connections dropped a second, both over the whole run.
    `spectators` is for each match.
    """

    rules: Rules
    matches: int
    seconds: float
    shot_time: float | None = None
    keep: Callable[[Match], None] | None = None
    profile: Profile = "ladder"
    think_time: float = 0.0
    rate: float = 0.0
    ramp_up: float = 0.0
    spectators: int = 0
    churn: float = 0.0
    workers: int = 1
    resign: bool = False

    @property
    def longest_pause(self) -> float:
        """How long a seat may hold its turn back."""
        most_shots = self.rules.shots or len(self.rules.fleet)
        return 1.5 * (self.matches * most_shots / self.rate if self.rate else self.think_time)

    @property
    def steady(self) -> bool:
        """Whether only `seconds` at full load are measured. Otherwise the whole run is."""
        return bool(self.seconds and (self.ramp_up or self.longest_pause or self.resign))

    def shares(self) -> list["Plan"]:
        """A plan for each worker that has a match to play."""
        workers = min(self.workers, self.matches)
        sizes = (len(range(place, self.matches, workers)) for place in range(workers))
        return [
            replace(
                self,
                matches=size,
                rate=self.rate * size / self.matches,
                churn=self.churn / workers,
                workers=1,
            )
            for size in sizes
        ]
