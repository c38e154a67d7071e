"""Figures beside their targets, and the five of `make bench`, each only if its runs were made."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from salvo.load.bench.echo import Echo
from salvo.load.bench.service import Cost


class Figure(NamedTuple):
    key: str
    label: str
    value: float
    target: float | None

    @property
    def met(self) -> bool:
        return self.target is None or self.value <= self.target


def judge(results: Sequence[Figure], errors: int) -> bool:
    """Print the figures, and say whether all are met by runs without errors."""
    if results:
        print(f"\n{'figure':<46}{'measured':>10}{'at most':>10}")
    for figure in results:
        verdict = (
            "" if figure.target is None else f"{figure.target:>10.3f}  {'met' if figure.met else 'MISSED'}"
        )
        print(f"{figure.label:<46}{figure.value:>10.3f}{verdict}")
    if errors:
        print(f"The runs had {errors:,} errors.")
    return not errors and all(figure.met for figure in results)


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
