"""Times the odds in every position of whole games. It needs no server.

The caches are emptied before each position, so none is free. Times are CPU times.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean, median

from salvo._analysis.odds import Odds, knowledge_of, odds
from salvo._analysis.odds.method import forget_odds
from salvo.load.bench.coach import house_games
from salvo.load.bench.figures import Figure, judge
from salvo.sdk.house import BOTS
from salvo.server.engine.events import turns_of
from salvo.server.engine.records.positions import positions
from salvo.server.engine.rules import CLASSIC, PRESETS, Rules

_OTHERS = (
    replace(CLASSIC, name="unnamed", hit_names_ship=False),
    replace(CLASSIC, name="large", width=26, height=26, fleet=CLASSIC.fleet * 6),
)
_RULES = PRESETS | {rules.name: rules for rules in _OTHERS}


def timed_positions(rules: Rules, bot: str, games: int, seed: int) -> Iterator[tuple[float, Odds]]:
    """The milliseconds and the odds before each of one seat's turns, or each 20th on the large sea."""
    for record in house_games((bot, bot), rules, games, seed):
        turns = turns_of(shot for shot in positions(record)[-1].shots if shot.seat == record.winner)
        for turn in range(0, len(turns), 20 if rules.name == "large" else 1):
            forget_odds()
            began = time.process_time()
            answer = odds(knowledge_of(rules, (shot for earlier in turns[:turn] for shot in earlier)))
            yield 1000 * (time.process_time() - began), answer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", nargs="+", choices=list(_RULES), default=[*PRESETS, "unnamed"])
    parser.add_argument("--bots", nargs="+", choices=list(BOTS), default=["density", "random"])
    parser.add_argument("--games", type=int, default=3, help="for each bot and rule set")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.games < 1:
        parser.error("--games is at least 1.")
    print("| rules | shots by | positions | exact | median | mean | slowest | largest error |")
    print("|---" * 8 + "|")
    figures = []
    for name in options.rules:
        for bot in options.bots:
            times, answers = zip(
                *timed_positions(_RULES[name], bot, options.games, options.seed), strict=True
            )
            exact, error = fmean(each.exact for each in answers), max(each.error for each in answers)
            speed = f"{median(times):.1f} ms | {fmean(times):.0f} ms | {max(times):,.0f} ms"
            print(f"| `{name}` | `{bot}` | {len(times)} | {exact:.0%} | {speed} | {error:.3f} |", flush=True)
            if name in PRESETS:
                figures += [
                    Figure("median_ms", f"{name}, {bot}: median ms", median(times), 20),
                    Figure("slowest_ms", f"{name}, {bot}: slowest ms", max(times), 2000),
                    Figure("error", f"{name}, {bot}: largest error", error, 0 if name == "classic" else 0.01),
                ]
    sys.exit(not judge(figures, errors=0))


if __name__ == "__main__":
    main()
