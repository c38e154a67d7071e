"""The first half of a sample: ships on all the hits.

Each hit gets every option that fits, and the layouts are thinned when they grow too many. Their weights
look ahead by rough odds. Those only steer: they cancel in a whole layout, so poor ones cause no bias.
"""

import numpy as np
from numpy.typing import NDArray

from salvo._analysis.boxes import Floats
from salvo._analysis.odds.population import Population
from salvo._analysis.odds.puzzle import Puzzle, uncovered

_OPTIONS_FOR_A_LAYOUT = 6
_NO_ROOM = 1e-100


class HitShips:
    """For a puzzle in which every hit and every kind has an option."""

    def __init__(self, puzzle: Puzzle) -> None:
        self._puzzle = puzzle
        self.rough = _rough_odds(puzzle)
        self._steps = []
        later = self.rough.copy()
        room = np.bincount(puzzle.kinds, later)  # For each kind, how many ships the steps to come should lay.
        for options in puzzle.for_hit:
            worth = self.rough[options] / room[puzzle.kinds[options]]
            later[options] = 0
            before, room = room, np.bincount(puzzle.kinds, later).clip(_NO_ROOM)
            self._steps.append((options, worth, np.log(room / before)))

    def lay(self, population: Population, size: int) -> NDArray[np.int8]:
        """Cover the hits. Gives the ships of each kind that each layout has left.

        The weights are as if each of those could go on any of its options that covers no hit.
        """
        puzzle = self._puzzle
        blocked, left = puzzle.blocks[:, -1:], puzzle.counts[:, None]
        for hit, (options, worth, drift) in enumerate(self._steps):
            twins = left[puzzle.kinds[options]]
            fits = twins > 0
            for words, covers in zip(blocked, puzzle.covers[:, options], strict=True):
                fits &= covers[:, None] & words == 0
            factors = np.vstack([twins * fits * worth[:, None], ~uncovered(blocked, hit)]).ravel()
            pairs = factors.nonzero()[0]
            picks, parents = np.divmod(pairs, left.shape[1])
            picks = np.append(options, puzzle.nothing)[picks]
            left = left.take(parents, axis=1) - puzzle.uses.take(picks, axis=1)
            ahead = np.exp(np.einsum("k,kn->n", drift, left))
            population.weights = population.weights[parents] * factors[pairs] * ahead
            population.record(parents, picks)
            width = len(puzzle.for_hit[hit + 1]) if hit + 1 < puzzle.hits else 0
            kept = population.thin(1 + size * _OPTIONS_FOR_A_LAYOUT // max(width, _OPTIONS_FOR_A_LAYOUT))
            blocked = blocked.take(parents[kept], axis=1) | puzzle.blocks.take(picks[kept], axis=1)
            left = left.take(kept, axis=1)
        return left


def _rough_odds(puzzle: Puzzle) -> Floats:
    """A chance for each option as if ships could overlap, scaled until each hit has about one ship.

    Each is a factor for its kind times one for each of its hits, so all layouts have the same product.
    """
    options, hits = puzzle.on_hits.nonzero()
    damping = np.ones(puzzle.hits)
    np.maximum.at(damping, hits, puzzle.on_hits.sum(axis=1)[options])
    chances = np.ones(puzzle.nothing)
    for _ in range(min(1 + 8 * puzzle.hits, 60)):
        excess = np.log(np.bincount(hits, chances[options], puzzle.hits)) / damping
        chances *= np.exp(-np.bincount(options, excess[hits], puzzle.nothing))
        chances *= (puzzle.counts / np.bincount(puzzle.kinds, chances))[puzzle.kinds]
    return chances
