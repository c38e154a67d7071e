"""A weighted sample of partial layouts that grows a ship at a time (sequential Monte Carlo).

Every change leaves the expected weight of each layout as it was, which is what keeps the sample unbiased.
"""

import numpy as np

from salvo._analysis.bits import Indices
from salvo._analysis.boxes import Floats


class NoneLeft(Exception):
    """Every partial layout of a sample has come to a dead end."""


class Population:
    """The weights and ancestry of the layouts. Their true weights are `weights` times exp(`log_scale`)."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.weights: Floats = np.ones(1)
        self.log_scale = 0.0
        self._history: list[tuple[Indices | None, Indices | None]] = []

    def normalise(self) -> None:
        total = self.weights.sum()
        if not total:
            raise NoneLeft
        self.weights /= total
        self.log_scale += float(np.log(total))

    def record(self, parents: Indices | None, options: Indices | None) -> None:
        """Note which of the layouts so far each new one comes from, and which option it adds."""
        self._history.append((parents, options))

    def resample(self, size: int) -> Indices:
        """Make `size` equal copies, of each layout in proportion to its weight. Gives their parents."""
        self.normalise()
        ends = (self.weights.cumsum() * size + self.rng.random()).astype(np.intp)
        parents = np.bincount(ends[:-1], minlength=size)[:size].cumsum()
        self.weights = np.full(size, 1 / size)
        self.record(parents, None)
        return parents

    def thin(self, size: int) -> Indices:
        """Keep at most `size` layouts, the heavier by preference, and say which."""
        self.normalise()
        if len(self.weights) > size:
            ends = (self.weights.cumsum() * size + self.rng.random()).astype(np.intp)
            self.weights = np.diff(ends, prepend=0) / size
        kept = self.weights.nonzero()[0]
        self.weights = self.weights[kept]
        self.record(kept, None)
        return kept

    def laid(self) -> list[Indices]:
        """For each step, the option that each layout took."""
        ancestors: Indices = np.arange(len(self.weights))
        steps = []
        for parents, options in reversed(self._history):
            if options is not None:
                steps.append(options.take(ancestors))
            if parents is not None:
                ancestors = parents.take(ancestors)
        return steps

    def weight_by_option(self, count: int) -> Floats:
        """For each of `count` options, the weight of the layouts that have it."""
        weights, sums = self.weights, np.zeros(count)
        for parents, options in reversed(self._history):
            if options is not None:
                sums += np.bincount(options[: len(weights)], weights, count)
            if parents is not None:
                weights = np.bincount(parents[: len(weights)], weights).astype(float, copy=False)
        return sums
