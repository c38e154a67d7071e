"""The odds from independent samples of layouts, drawn until they agree or the budget is spent.

The error is `_DEVIATIONS` standard errors of the least certain square, found by leaving out each sample
in turn (the jackknife). Work is counted, and never timed.
"""

from contextlib import suppress

import numpy as np

from salvo._analysis.boxes import Floats
from salvo._analysis.odds.answer import Odds, odds_from
from salvo._analysis.odds.hit_ships import HitShips
from salvo._analysis.odds.knowledge import NO_LAYOUT, Knowledge, squares_of
from salvo._analysis.odds.population import NoneLeft, Population
from salvo._analysis.odds.puzzle import Puzzle
from salvo._analysis.odds.unhit_ships import UnhitShips

_TARGET = 0.01
_DEVIATIONS = 3.5
_LEAST_ERROR = 0.001  # Samples that agree may all have missed a rare layout.
_FEWEST_SAMPLES = 8
_SIZE = 3000
_SMALLEST_SIZE = 200
_BUDGET = 15_000_000  # In ships laid on a small sea.
_OVERHEAD = 1000  # A sample costs as much as if it had this many more layouts.


def sampled(knowledge: Knowledge, effort: float) -> Odds:
    """An estimate that depends only on its arguments. It aims at an error of 0.01 / sqrt(effort).

    If the budget finds too few layouts to judge by, the answer is a rough one, and its error is 1.
    """
    if not knowledge.afloat:
        return odds_from(knowledge, {})
    puzzle = Puzzle(knowledge)
    if not all(knowledge.possible) or not puzzle.on_hits.any(axis=0).all():
        raise ValueError(NO_LAYOUT)
    chances, error = _estimate(puzzle, effort, np.random.default_rng([knowledge.hits, *knowledge.possible]))
    placements = {ship: np.zeros(len(squares_of(knowledge.rules.sea, ship.length))) for ship in puzzle.ships}
    for kind, ship in enumerate(puzzle.ships):
        placements[ship][puzzle.positions[puzzle.kinds == kind]] = chances[puzzle.kinds == kind]
    answer = odds_from(knowledge, placements, error)
    capped = answer.chances.clip(max=1)  # The sum for the last ship can overshoot, and so can rough odds.
    capped.flags.writeable = False
    return answer._replace(chances=capped)


def _estimate(puzzle: Puzzle, effort: float, rng: np.random.Generator) -> tuple[Floats, float]:
    """The chance of each option, and the error."""
    hit_ships, unhit_ships = HitShips(puzzle), UnhitShips(puzzle)
    cost = puzzle.hits * (2 + len(puzzle.covers) / 4 + len(puzzle.ships) / 8)
    cost += int(puzzle.counts.sum()) * (1 + unhit_ships.words / 30)
    affordable = _BUDGET * effort / cost
    size = max(_SMALLEST_SIZE, int(min(_SIZE * effort, _SIZE, affordable / _FEWEST_SAMPLES)))
    symmetries = puzzle.symmetries()
    samples, maps, log_weights = [], [], []
    for drawn in range(1, 1 + max(_FEWEST_SAMPLES, int(affordable / (size + _OVERHEAD)))):
        population = Population(rng)
        with suppress(NoneLeft):
            chances = unhit_ships.lay(population, hit_ships.lay(population, size), size)
            samples.append(chances[symmetries].mean(axis=0))
            maps.append(puzzle.by_square(samples[-1]))
            log_weights.append(population.log_scale)
        if (
            drawn >= _FEWEST_SAMPLES
            and _error(np.array(maps), _weights(log_weights)) * effort**0.5 <= _TARGET
        ):
            break
    if not samples:
        return hit_ships.rough, 1.0
    weights = _weights(log_weights)
    return np.average(samples, axis=0, weights=weights), _error(np.array(maps), weights)


def _weights(logs: list[float]) -> Floats:
    weights: Floats = np.exp(np.array(logs) - max(logs, default=0))
    return weights


def _error(maps: Floats, weights: Floats) -> float:
    """The bound for the weighted mean of these maps; 1 if a few of them have nearly all the weight."""
    count, total = len(weights), weights.sum()
    if total**2 <= _FEWEST_SAMPLES / 2 * (weights**2).sum():
        return 1.0
    shifts = (maps - np.average(maps, axis=0, weights=weights)) * (weights / (total - weights))[:, None]
    variance = (shifts**2).sum(axis=0).max() * (count - 1) / count
    return float(np.clip(_DEVIATIONS * np.sqrt(variance), _LEAST_ERROR, 1))
