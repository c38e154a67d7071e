"""The odds from independent samples of layouts, drawn until they agree or the budget is spent.

The error is `_DEVIATIONS` standard errors of the least certain square, found by leaving out each sample
in turn (the jackknife). Work is counted in copies dealt, and never timed.
"""

import numpy as np

from salvo._analysis.boxes import Floats
from salvo._analysis.odds.answer import Odds, odds_from
from salvo._analysis.odds.knowledge import NO_LAYOUT, Knowledge, squares_of
from salvo._analysis.odds.population import Sampler, Tally
from salvo._analysis.odds.puzzle import Puzzle

_TARGET = 0.01
_DEVIATIONS = 3.5
_FEWEST_SAMPLES = 8
_SIZE = 6000
_SMALLEST_SIZE = 300
_BUDGET = 30_000_000
_COST_OF_A_STEP = 1500  # In copies: what a step costs however small the sample.
_LEAST_ERROR = 0.001  # Samples that agree may all have missed a rare layout.


def sampled(knowledge: Knowledge, effort: float) -> Odds:
    """An estimate that depends only on its arguments. It aims at an error of 0.01 / sqrt(effort).

    If the budget finds too few layouts to judge by, the answer is a rough one, and its error is 1.
    """
    if not knowledge.afloat:
        return odds_from(knowledge, {})
    puzzle = Puzzle(knowledge)
    if not all(knowledge.possible) or not puzzle.on_hits.any(axis=0).all():
        raise ValueError(NO_LAYOUT)
    sampler, squares = Sampler(puzzle), _Squares(knowledge, puzzle)
    rng = np.random.default_rng([knowledge.hits, *knowledge.possible])
    size = max(_SMALLEST_SIZE, int(_SIZE * min(effort, 1)))
    # Wider seas and more kinds of ship make each copy dearer.
    steps = (
        (2 * puzzle.hits + len(knowledge.afloat)) * (1 + len(puzzle.covers) / 4 + len(puzzle.ships) / 8) / 2
    )
    budget, wanted = _BUDGET * effort / steps, _FEWEST_SAMPLES
    size = min(size, max(_SMALLEST_SIZE, int(budget / wanted)))
    tallies: list[Tally] = []
    maps: list[Floats] = []
    while True:
        for _ in range(wanted):
            budget -= size + _COST_OF_A_STEP
            if tally := sampler.tally(size, rng):
                tallies.append(tally._replace(log_weight=tally.log_weight + float(np.log(size))))
                maps.append(squares.chances(tally.chances))
        weights = np.array([tally.log_weight for tally in tallies])
        weights = np.exp(weights - weights.max(initial=-np.inf))
        error = _error(np.array(maps), weights)
        wanted = min(max(2, len(tallies) // 4), int(budget / (size + _COST_OF_A_STEP)))
        if error * effort**0.5 <= _TARGET or wanted <= 0:
            break
    chances = sampler.rough
    if tallies:
        chances = np.average([tally.chances for tally in tallies], axis=0, weights=weights)
    placements = {ship: np.zeros(len(squares_of(knowledge.rules.sea, ship.length))) for ship in puzzle.ships}
    for kind, ship in enumerate(puzzle.ships):
        placements[ship][puzzle.positions[puzzle.kinds == kind]] = chances[puzzle.kinds == kind]
    answer = odds_from(knowledge, placements, error)
    capped = answer.chances.clip(max=1)  # Rough odds let ships overlap.
    capped.flags.writeable = False
    return answer._replace(chances=capped)


class _Squares:
    """Turns the chances of options into those of squares."""

    def __init__(self, knowledge: Knowledge, puzzle: Puzzle) -> None:
        sea = knowledge.rules.sea
        self._lengths = np.array([ship.length for ship in puzzle.ships])[puzzle.kinds]
        self._squares = np.concatenate(
            [
                squares_of(sea, ship.length)[puzzle.positions[puzzle.kinds == kind]].ravel()
                for kind, ship in enumerate(puzzle.ships)
            ]
        )

    def chances(self, of_options: Floats) -> Floats:
        return np.bincount(self._squares, of_options.repeat(self._lengths))


def _error(maps: Floats, weights: Floats) -> float:
    """The bound for the weighted mean of these maps; 1 if a few of them have nearly all the weight."""
    count, total = len(weights), weights.sum()
    if total**2 <= _FEWEST_SAMPLES / 2 * (weights**2).sum():
        return 1.0
    shifts = (maps - np.average(maps, axis=0, weights=weights)) * (weights / (total - weights))[:, None]
    variance = (shifts**2).sum(axis=0).max() * (count - 1) / count
    return float(np.clip(_DEVIATIONS * np.sqrt(variance), _LEAST_ERROR, 1))
