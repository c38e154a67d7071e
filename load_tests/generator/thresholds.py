"""What a run must achieve to pass. A run that measured no shot meets no limit on latency."""

from typing import NamedTuple

from salvo.load.generator.tally import LoadTally


class Thresholds(NamedTuple):
    """`p99` is in seconds."""

    p99: float | None = None
    errors: int = 0
    shots_per_second: float = 0

    def missed_by(self, tally: LoadTally) -> list[str]:
        """A sentence for each threshold that the run missed."""
        missed = []
        if tally.errors.total() > self.errors:
            missed.append(f"The run had errors: {tally.error_list()}.")
        if self.p99 is not None and not tally.measured_shots:
            missed.append("No shot landed in the measured time, so there is no p99.")
        elif self.p99 is not None and (p99 := tally.latency_ms(99)) > self.p99 * 1000:
            missed.append(f"p99 was {p99:,.2f} ms, over the limit of {self.p99 * 1000:g} ms.")
        if tally.shots_per_second < self.shots_per_second:
            speed = f"{tally.shots_per_second:,.1f} shots a second"
            missed.append(f"The run made {speed}, under the {self.shots_per_second:,.0f} required.")
        return missed
