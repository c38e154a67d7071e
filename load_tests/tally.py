"""What a load run has seen. A shot counts once, when the seat that fired it receives its event."""

from collections import Counter
from typing import Any

from hdrh.histogram import HdrHistogram

_LONGEST_MICROSECONDS = 3_600_000_000


class Tally:
    def __init__(self) -> None:
        self.shots = 0
        self.matches_finished = 0
        self.live = 0
        self.most_live = 0
        self.reconnects = 0
        self.errors: Counter[str] = Counter()
        self.seconds = 0.0
        self.last_event_at = 0.0
        self.abandoned = False
        self._latency = HdrHistogram(1, _LONGEST_MICROSECONDS, 3)

    def count_shots(self, count: int, latency: float) -> None:
        """Count shots that each took `latency` seconds."""
        self.shots += count
        self._latency.record_value(min(round(latency * 1e6), _LONGEST_MICROSECONDS), count)

    def latency_ms(self, percentile: float) -> float:
        return float(self._latency.get_value_at_percentile(percentile)) / 1000

    def summary(self) -> dict[str, Any]:
        """The object that `salvo load --json` prints."""
        return {
            "shots": self.shots,
            "shots_per_second": round(self.shots / self.seconds, 1),
            "matches_finished": self.matches_finished,
            "errors": self.errors.total(),
            "latency_ms": {"p50": self.latency_ms(50), "p99": self.latency_ms(99)},
        }

    def error_list(self) -> str:
        return ", ".join(f"{count:,} {kind}" for kind, count in self.errors.most_common())
