"""Durations counted in buckets, each less than a thousandth as wide as the durations in it.

The buckets are those of Gil Tene's HdrHistogram at three significant digits, so there are at most 24,000.
"""

from collections import Counter

_LONGEST_MICROSECONDS = 3_600_000_000
_SIGNIFICANT_BITS = 11


class DurationHistogram(Counter[int]):
    """Counts by the last microsecond of each bucket, so a figure is never too low. `update` merges."""

    def record(self, seconds: float, count: int = 1) -> None:
        microseconds = round(seconds * 1e6)
        if not 1 <= microseconds <= _LONGEST_MICROSECONDS:
            microseconds = min(max(microseconds, 1), _LONGEST_MICROSECONDS)
        dropped_bits = (microseconds >> _SIGNIFICANT_BITS).bit_length()
        bucket = microseconds | ((1 << dropped_bits) - 1)
        self[bucket] = self.get(bucket, 0) + count

    def milliseconds(self, percentile: float) -> float:
        """The time within which this percentage of the durations lie, or 0 if there are none."""
        left = max(int(percentile * self.total() / 100 + 0.5), 1)
        for microseconds in sorted(self):
            left -= self[microseconds]
            if left <= 0:
                return microseconds / 1000
        return 0.0
