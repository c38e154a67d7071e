"""A run over time, in a bounded number of spans. Joining spans loses no shot, error or latency peak."""

from typing import NamedTuple

MOST_SPANS = 600

_SHORTEST_SECONDS = 0.5


class Span(NamedTuple):
    """`end` is in seconds from the run's start. Latency is that of the worst sample in the span."""

    end: float
    seconds: float
    shots: int
    errors: int
    live: int
    p50_ms: float
    p99_ms: float

    def joined(self, later: "Span") -> "Span":
        sums = self.seconds + later.seconds, self.shots + later.shots, self.errors + later.errors
        worst = max(self.p50_ms, later.p50_ms), max(self.p99_ms, later.p99_ms)
        return Span(later.end, *sums, later.live, *worst)


class Timeline:
    def __init__(self) -> None:
        self.spans: list[Span] = []
        self.latest = Span(0, 0, 0, 0, 0, 0, 0)
        self.window_start = 0.0
        self._shots = self._errors = self._samples = 0
        self._samples_in_span = 1

    def add(self, at: float, shots: int, errors: int, live: int, p50_ms: float, p99_ms: float) -> None:
        """Take a sample, in which `shots` and `errors` are totals so far."""
        gains = at - self.latest.end, shots - self._shots, errors - self._errors
        self.latest = Span(at, *gains, live, p50_ms, p99_ms)
        self._shots, self._errors = shots, errors
        # A run's last sample can be so short that its rates would be noise.
        if self._samples % self._samples_in_span or (self.spans and self.latest.seconds < _SHORTEST_SECONDS):
            self.spans[-1] = self.spans[-1].joined(self.latest)
        else:
            if len(self.spans) == MOST_SPANS:
                self.spans = list(map(Span.joined, self.spans[::2], self.spans[1::2]))
                self._samples_in_span *= 2
            self.spans.append(self.latest)
        self._samples += 1
