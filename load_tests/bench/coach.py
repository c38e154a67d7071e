"""Shows that the coach's grades mean something, and times it. It needs no server.

Each house bot plays itself on uniformly random fleets, so a game gives two seats. Times are CPU times.
"""

import argparse
import json
import time
from collections.abc import Iterator, Sequence
from statistics import fmean, stdev

from salvo._analysis.coach import SeatGrade, grade
from salvo._analysis.odds.method import forget_odds
from salvo.sdk._arena.contestants import contestant
from salvo.sdk._arena.game import play_series
from salvo.sdk._arena.series import ArenaSeries
from salvo.sdk.house import BOTS
from salvo.server.engine.records.reader import read_record
from salvo.server.engine.records.record import Record
from salvo.server.engine.rules import PRESETS, Rules


def house_games(names: tuple[str, str], rules: Rules, games: int, seed: int) -> Iterator[Record]:
    """Games between two house bots. No two of the games share a fleet."""
    specs = tuple(f"house:{name}" for name in names)
    # With `same_fleets` the fleets are uniform, and an odd game would only mirror the one before it.
    series = ArenaSeries(specs, rules, seed, numbers=range(0, 2 * games, 2), same_fleets=True, records=True)
    for game in play_series(series, [contestant(spec, {}) for spec in specs]):
        yield read_record(json.loads(game.record))


def _mean(values: Sequence[float]) -> str:
    return f"{fmean(values):.2f} ± {stdev(values) / len(values) ** 0.5:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", nargs="+", choices=list(PRESETS), default=["classic"])
    parser.add_argument("--bots", nargs="+", choices=list(BOTS), default=list(BOTS))
    parser.add_argument("--games", type=int, default=12, help="for each bot and rule set")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.games < 1:
        parser.error("--games is at least 1.")
    print("| rules | bot | accuracy | mistakes | luck | slowest game |\n|---|---|---|---|---|---|")
    luck: list[float] = []
    for rules in options.rules:
        for bot in options.bots:
            seats: list[SeatGrade] = []
            slowest = 0.0
            # Each row has its own fleets, so that the rows' luck is independent.
            seed = options.seed * 1_000_000 + len(luck)
            for record in house_games((bot, bot), PRESETS[rules], options.games, seed):
                forget_odds()
                began = time.process_time()
                seats += grade(record).seats
                slowest = max(slowest, time.process_time() - began)
            luck += [seat.luck for seat in seats]
            accuracy = _mean([seat.accuracy for seat in seats if seat.accuracy is not None])
            row = f"{accuracy} | {fmean(seat.mistakes for seat in seats):.1f} | {_mean(luck[-len(seats) :])}"
            print(f"| `{rules}` | `{bot}` | {row} | {slowest:.1f} s |", flush=True)
    print(f"\nLuck over all {len(luck)} seats: {_mean(luck)} hits")


if __name__ == "__main__":
    main()
