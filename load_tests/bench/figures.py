"""The five figures and their targets. A figure appears only if the runs that it needs were made."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from salvo.load.bench.echo import Echo
from salvo.load.bench.service import Cost


class Figure(NamedTuple):
    key: str
    label: str
    value: float
    target: float

    @property
    def met(self) -> bool:
        return self.value <= self.target


def figures(echo: Echo, sync_us: float, costs: Mapping[int, Cost]) -> Iterator[Figure]:
    """`costs` is keyed by the number of matches."""
    one, thousand, many = costs.get(1), costs.get(1_000), costs.get(10_000)
    if thousand:
        label = "1,000 matches: CPU for a shot / for an echo"
        yield Figure("cpu_vs_echo", label, thousand.cpu_us / echo.cpu_us, 0.2)
    if one:
        label = "1 match: median ms (3 echoes + 1 sync)"
        yield Figure("lone_shot_ms", label, one.p50_ms, (3 * echo.round_trip_us + sync_us) / 1000)
    if many and thousand:
        label = "10,000 matches: CPU for a shot / with 1,000"
        yield Figure("cpu_10000_vs_1000", label, many.cpu_us / thousand.cpu_us, 1.3)
    if many:
        yield Figure("replica_kb", "10,000 matches: kB each in the replica", many.replica_kb, 20)
        yield Figure("store_kb", "10,000 matches: kB each in the store", many.store_kb, 8)
