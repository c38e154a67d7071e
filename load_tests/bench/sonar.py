"""`house:sonar` beside `house:admiral`, firing at the same uniform fleets.

    python -m salvo.load.bench.sonar classic --games 5000

The games are those of `salvo score` with the same seed, in one process. The answer is one line of JSON.
"""

import argparse
import json
import statistics
import time
from collections.abc import Sequence
from dataclasses import replace

from salvo.sdk._arena.contestants import contestant
from salvo.sdk._arena.game import play_series
from salvo.sdk._arena.series import ArenaSeries
from salvo.server.engine.clock import FOR_BOTS
from salvo.server.engine.rules import CLASSIC, RUSSIAN, Rules

RULES = {
    "classic": CLASSIC,
    "russian": RUSSIAN,
    "unnamed": replace(CLASSIC, name="unnamed", hit_names_ship=False),
}
# The clock is on the wall, and a busy machine must not turn a game into a fault.
_PATIENT = FOR_BOTS._replace(placement_ms=600_000, shot_ms=600_000)


def compare(rules: Rules, games: int, seed: int) -> dict[str, object]:
    """CPU time is that of the whole game, engine included."""
    figures: dict[str, object] = {"rules": rules.name, "games": games, "seed": seed}
    counts, fleets = [], []
    for name in ("sonar", "admiral"):
        series = ArenaSeries((f"house:{name}",), rules, seed, _PATIENT, range(games))
        started = time.process_time()
        played = list(play_series(series, [contestant(series.bots[0], {})]))
        if faults := [fault for game in played for fault in game.faults]:
            raise faults[0].error
        counts.append([len(game.shots[0]) for game in played])
        fleets.append([game.fleets[1] for game in played])
        cpu_ms = 1000 * (time.process_time() - started) / sum(counts[-1])
        figures[name] = _mean(counts[-1]) | {"cpu_ms_a_shot": round(cpu_ms, 2)}
    assert fleets[0] == fleets[1]
    return figures | {"difference": _mean([ours - theirs for ours, theirs in zip(*counts, strict=True)])}


def _mean(shots: Sequence[int]) -> dict[str, float]:
    stderr = statistics.stdev(shots) / len(shots) ** 0.5
    return {"mean_shots": round(statistics.fmean(shots), 3), "stderr": round(stderr, 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare house:sonar with house:admiral on the same fleets.")
    parser.add_argument("rules", nargs="?", choices=RULES, default="classic")
    parser.add_argument("--games", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.games < 2:
        parser.error("--games must be at least 2, to give a standard error.")
    print(json.dumps(compare(RULES[options.rules], options.games, options.seed)))


if __name__ == "__main__":
    main()
