"""The second half of a sample: the ships that were never hit, longest first.

Each layout keeps the set of positions that are still free. A ship takes one of them at random, and the
layout's weight grows with the number that it had. The last ship is summed over all of them instead.
"""

import numpy as np
from numpy.typing import NDArray

from salvo._analysis.bits import Words, members, packed, sizes, weight_by_member
from salvo._analysis.boxes import Floats
from salvo._analysis.odds.population import Population
from salvo._analysis.odds.puzzle import Puzzle

_STEPS_BETWEEN_RESAMPLING = 3
_PRIMES = [number for number in range(2, 128) if all(number % factor for factor in range(2, number))]
_STRIDES = (np.sqrt(_PRIMES) % 1 * 2**32).astype(np.uint32)
"""Multiples of these spread a step's choices more evenly than random numbers. Each step has its own."""


class UnhitShips:
    """Kinds of one length share their words of the sets, since they have the same options or none."""

    def __init__(self, puzzle: Puzzle) -> None:
        self._puzzle = puzzle
        self._kinds = [kind for kind, options in enumerate(puzzle.for_unhit) if len(options)]
        self._rows: dict[int, slice] = {}
        tables, end = [np.zeros((0, puzzle.nothing + 1), np.uint64)], 0
        for kind in self._kinds:
            if (length := puzzle.ships[kind].length) not in self._rows:
                tables.append(_spared(puzzle, kind))
                self._rows[length] = slice(end, end := end + len(tables[-1]))
        self._spares = np.concatenate(tables)
        """For each option, the set of positions that it leaves free."""
        self.words = end

    def lay(self, population: Population, left: NDArray[np.int8], size: int) -> Floats:
        """Finish the layouts that `HitShips` began, and give the chance of each option."""
        puzzle = self._puzzle
        population.weights *= ~np.delete(left, self._kinds, axis=0).any(axis=0)
        free = self._spares[:, -1:].repeat(len(population.weights), axis=1)
        for options in population.laid():
            free &= self._spares.take(options, axis=1)
        steps = [(kind, to_come) for kind in self._kinds for to_come in reversed(range(left[kind].max()))]
        last = np.zeros(puzzle.nothing)
        for number, (kind, to_come) in enumerate(steps):
            rows, options = self._rows[puzzle.ships[kind].length], puzzle.for_unhit[kind]
            free = free[len(free) + rows.start - self.words :]
            if number % _STEPS_BETWEEN_RESAMPLING == 0 and number < len(steps) - 1 - bool(number):
                promise = self._promise(free, left, kind, to_come)
                population.weights *= promise
                parents = population.resample(size)
                population.weights /= promise.take(parents)
                free, left = free.take(parents, axis=1), left.take(parents, axis=1)
            own, due = free[: rows.stop - rows.start], left[kind] > to_come
            choices = sizes(own)
            if number == len(steps) - 1:
                shares = population.weights * left[kind] / len(options)
                last[options] = weight_by_member(own, shares)[: len(options)]
            else:
                spread = np.arange(size, dtype=np.uint32) * _STRIDES[number % len(_STRIDES)]
                spread += population.rng.integers(2**32, dtype=np.uint32)
                ranks = (spread * np.uint64(1) * choices >> 32).astype(np.uint16)
                picks = np.where(due, options.take(members(own, ranks), mode="clip"), puzzle.nothing)
                free &= self._spares[rows.start :].take(picks, axis=1)
                population.record(None, picks)
            population.weights *= np.where(due, choices / len(options), 1)
        chances = population.weight_by_option(puzzle.nothing + 1)[:-1]
        if steps:  # Twins are alike, so the sum for the last stands for them all.
            chances[options] = last[options]
        total = float(population.weights.sum())
        population.normalise()
        return chances / total

    def _promise(self, free: Words, left: NDArray[np.int8], current: int, to_come: int) -> Floats:
        """About what share of its weight each layout will keep when the ships to come are laid."""
        puzzle, logs = self._puzzle, np.zeros(free.shape[1])
        for kind in self._kinds[self._kinds.index(current) :]:
            rows, count = self._rows[puzzle.ships[kind].length], len(puzzle.for_unhit[kind])
            choices = sizes(free[len(free) + rows.start - self.words :][: rows.stop - rows.start])
            ships = np.minimum(left[kind], to_come + 1) if kind == current else left[kind]
            logs += np.log(np.arange(count + 1).clip(1e-6) / count).take(choices) * ships
        return np.exp(logs)


def _spared(puzzle: Puzzle, kind: int) -> Words:
    """For each option, which of the options of this kind that cover no hit fit beside it."""
    own = puzzle.for_unhit[kind]
    spared_by_square = packed(~puzzle.denied[own].T)
    spared = [np.bitwise_and.reduce(spared_by_square[:, squares.T], axis=1) for squares in puzzle.squares]
    return np.hstack([*spared, packed(np.ones((1, len(own)), bool))])
