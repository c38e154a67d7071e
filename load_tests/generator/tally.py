"""What a load run has seen, in memory that does not grow with its length.

A shot counts once, when the seat that fired it receives its event. Its latency is measured if it left
within the window, however late it lands, so a stall at the end cannot hide.
"""

import math
from collections import Counter
from typing import Any, NamedTuple

from salvo.load.generator.histogram import DurationHistogram
from salvo.load.generator.timeline import Timeline
from salvo.server.engine.refusal import Refusal

_SUMS = (
    *("shots", "measured_shots", "shots_owed", "matches_begun", "matches_finished", "matches_resigned"),
    *("live", "reconnects", "events_watched", "cpu_seconds"),
)
_BUSY = 0.85
_NOTICEABLE_LAG_MS = 10


class TallyGain(NamedTuple):
    """What a worker's tally has gained since it last told."""

    sums: dict[str, float]
    errors: Counter[str]
    refusals: dict[str, str]
    histograms: dict[str, DurationHistogram]
    abandoned: bool


class LoadTally:
    """`shots` is over the whole run. `measured_shots`, `seconds` and latency are over the window."""

    def __init__(self) -> None:
        self.shots = self.measured_shots = self.shots_owed = 0
        self.matches_begun = self.matches_finished = self.matches_resigned = 0
        self.live = self.most_live = self.reconnects = self.events_watched = 0
        self.errors: Counter[str] = Counter()
        self.refusals: dict[str, str] = {}
        self.opens, self.closes = 0.0, math.inf
        self.seconds = self.cpu_seconds = self.last_event_at = 0.0
        self.stage = "preparing"
        self.workers = 1
        self.limited = self.abandoned = False
        self.timeline = Timeline()
        self._histograms = {name: DurationHistogram() for name in ("window", "recent", "lag")}
        self._told: dict[str, float] = dict.fromkeys(_SUMS, 0)

    def count_shots(self, count: int, fired_at: float, now: float) -> None:
        self.shots += count
        if self.opens <= now < self.closes:
            self.measured_shots += count
        self.count_waits(count, fired_at, now)

    def count_waits(self, count: int, since: float, now: float) -> None:
        self._histograms["recent"].record(now - since, count)
        if self.opens <= since < self.closes:
            self._histograms["window"].record(now - since, count)

    def count_refusal(self, refusal: Refusal) -> None:
        self.errors[refusal.code] += 1
        self.refusals.setdefault(refusal.code, refusal.message)

    def count_effort(self, cpu_seconds: float, lag: float, now: float) -> None:
        """Note the generator's own work, and how late one of its timers ran."""
        if self.opens <= now < self.closes:
            self.cpu_seconds += cpu_seconds
            self._histograms["lag"].record(lag)

    def sample(self, at: float) -> None:
        """Add what has happened since the last sample to the timeline."""
        recent, self._histograms["recent"] = self._histograms["recent"], DurationHistogram()
        p50, p99 = recent.milliseconds(50), recent.milliseconds(99)
        self.timeline.add(at, self.shots, self.errors.total(), self.live, p50, p99)

    def tell(self) -> TallyGain:
        sums = {name: getattr(self, name) - told for name, told in self._told.items()}
        self._told = {name: getattr(self, name) for name in _SUMS}
        filled = {name: each for name, each in self._histograms.items() if each}
        self._histograms.update({name: DurationHistogram() for name in filled})
        errors, self.errors = self.errors, Counter()
        return TallyGain(sums, errors, self.refusals, filled, self.abandoned)

    def hear(self, news: TallyGain) -> None:
        for name, gain in news.sums.items():
            setattr(self, name, getattr(self, name) + gain)
        for name, histogram in news.histograms.items():
            self._histograms[name].update(histogram)
        self.errors += news.errors
        self.refusals |= news.refusals
        self.abandoned |= news.abandoned
        self.most_live = max(self.most_live, self.live)

    @property
    def shots_per_second(self) -> float:
        return self.measured_shots / self.seconds if self.seconds else 0.0

    def latency_ms(self, percentile: float) -> float:
        return self._histograms["window"].milliseconds(percentile)

    def bottleneck(self) -> str:
        """Why the figures describe the generator rather than the server; empty if they do not."""
        if (busy := self._busy()) > _BUSY:
            return f"each of its processes was busy {min(busy, 1):.0%} of the time"
        lag = self._histograms["lag"].milliseconds(99)
        if lag > max(_NOTICEABLE_LAG_MS, self.latency_ms(99) / 2):
            return f"its own timers ran {lag:,.0f} ms late at p99"
        return ""

    def summary(self) -> dict[str, Any]:
        """The object that `salvo load --json` prints."""
        percentiles = {"p50": 50, "p90": 90, "p99": 99, "p999": 99.9, "max": 100}
        return {
            "shots": self.shots,
            "shots_per_second": round(self.shots_per_second, 1),
            "matches_finished": self.matches_finished,
            "errors": self.errors.total(),
            "latency_ms": {name: self.latency_ms(each) for name, each in percentiles.items()},
            "seconds": round(self.seconds, 3),
            "matches_resigned": self.matches_resigned,
            "shots_owed": self.shots_owed,
            "reconnects": self.reconnects,
            "errors_by_kind": dict(self.errors.most_common()),
            "generator": {"busy": round(self._busy(), 2), "bottleneck": bool(self.bottleneck())},
        }

    def error_list(self) -> str:
        return ", ".join(f"{count:,} {kind}" for kind, count in self.errors.most_common())

    def _busy(self) -> float:
        return self.cpu_seconds / self.seconds / self.workers if self.seconds else 0.0
