"""Times the rating fit and pairing on simulated ladders. It needs no server.

Times are this process's CPU, the best of three, so every BLAS thread counts and a busy machine hardly does.
"""

import json
import random
import time
from collections.abc import Callable

import numpy as np

from salvo._analysis.ratings import fit
from salvo.server.ladder.pairing import Seeker, pair

_RESULTS = 1_000_000


def _seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        began = time.process_time()
        work()
        return time.process_time() - began

    return min(once() for _ in range(3))


def fit_seconds(entries: int) -> float:
    """Opponents are drawn at random, which gives the most distinct pairs."""
    rng = np.random.default_rng(1)
    strength = rng.normal(0, 300, entries)
    one = rng.integers(entries, size=_RESULTS)
    other = (one + rng.integers(1, entries, size=_RESULTS)) % entries
    won = rng.random(_RESULTS) < 1 / (1 + 10 ** ((strength[other] - strength[one]) / 400))
    owners = ["house", *(f"owner{entry // 3}" for entry in range(1, entries))]
    winners, losers = np.where(won, one, other), np.where(won, other, one)
    return _seconds(lambda: fit(owners, winners, losers, np.ones(_RESULTS), anchor=0))


def pairing_seconds(count: int) -> float:
    rng = random.Random(1)

    def seeker(name: str, owner: str) -> Seeker:
        recent = tuple(f"bot{rng.randrange(count)}" for _ in range(8))
        rating, deviation = rng.gauss(1500, 300), rng.uniform(10, 200)
        return Seeker(name, owner, rating, deviation, rng.randrange(1200), recent, rng.randint(-1, 1))

    seekers = [seeker(f"bot{number}", f"owner{number // 3}") for number in range(count)]
    house = [seeker(f"house:{number}", "house") for number in range(3)]
    return _seconds(lambda: pair(seekers, house, rng))


def main() -> None:
    fits = {entries: round(fit_seconds(entries), 2) for entries in (1000, 10_000)}
    pairings = {count: round(pairing_seconds(count) * 1000, 1) for count in (250, 1000, 4000)}
    for entries, seconds in fits.items():
        print(f"Fit of {entries:,} entries and {_RESULTS:,} results: {seconds} s")
    for count, ms in pairings.items():
        print(f"Pairing of {count:,} seekers: {ms} ms, {ms * 1000 / count:.0f} µs each")
    print(json.dumps({"fit_seconds": fits, "pairing_ms": pairings}))


if __name__ == "__main__":
    main()
