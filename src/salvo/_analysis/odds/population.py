"""One weighted sample of layouts, grown a ship at a time (sequential Monte Carlo).

At each step the partial layouts are copied in proportion to their weights, each copy is dealt an option,
and those on which it does not fit are dropped. The weights undo every preference of the dealing, so the
expected weight of each whole layout is the same. The rough odds only steer: any would be as unbiased.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from salvo._analysis.boxes import Floats
from salvo._analysis.odds.puzzle import Indices, Puzzle, Words, uncovered

_DECK = 128
_LEAST = 1e-9
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(float)
_COPIES_WHEN_DUE = 2.0  # About half of the copies that are dealt a ship are dropped.


class Tally(NamedTuple):
    """A sample's chance for each option, and the logarithm of the weight that it has beside others."""

    chances: Floats
    log_weight: float


class _Step(NamedTuple):
    """`deck` holds each option as often as it should be dealt, and `worth` has the weight of each.

    `drift` is the change that the step makes in the logarithm of the room left for a ship of each kind.
    """

    deck: Indices
    worth: Floats
    drift: Floats


def rough_odds(puzzle: Puzzle) -> Floats:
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


class Sampler:
    """Draws independent samples for one puzzle, in which every hit and every kind has an option."""

    def __init__(self, puzzle: Puzzle) -> None:
        self._puzzle = puzzle
        self.rough = rough_odds(puzzle)
        self._hit_steps = []
        later = self.rough.copy()
        room = np.bincount(puzzle.kinds, later)
        for options in puzzle.for_hit:
            chances = self.rough[options]
            copies = np.ceil(chances / chances.sum() * _DECK).astype(np.intp)
            worth = np.ones(puzzle.nothing + 1)
            worth[options] = chances / room[puzzle.kinds[options]] * copies.sum() / copies
            later[options] = 0
            before, room = room, np.bincount(puzzle.kinds, later) + _LEAST
            self._hit_steps.append(_Step(options.repeat(copies), worth, np.log(room / before)))
        # A ship of one square is never hit and afloat, and its bit says whether it fits.
        self._sums_last = puzzle.ships[-1].length == 1
        self._unhit_steps = [
            (kind, to_come) for kind, count in enumerate(puzzle.counts) for to_come in reversed(range(count))
        ][: -1 if self._sums_last else None]

    def tally(self, size: int, rng: np.random.Generator) -> Tally | None:
        """The odds from `size` copies at each step; None if none became a whole layout."""
        puzzle = self._puzzle
        crowd = _Population(puzzle, size, rng)
        for hit, (deck, worth, drift) in enumerate(self._hit_steps):
            left = crowd.left
            if not crowd.grow(deck, uncovered(crowd.blocked, hit)):
                return None
            parents, picks = crowd.history[-1]
            crowd.weights *= worth[picks]
            twins = (left.take(parents, axis=1) * puzzle.uses.take(picks, axis=1)).sum(axis=0, dtype=np.int8)
            crowd.weights *= np.where(picks == puzzle.nothing, 1, twins)
            crowd.weights *= np.exp(np.einsum("k,kn->n", drift, crowd.left.clip(0)))
        for kind, to_come in self._unhit_steps:
            if not crowd.grow(puzzle.for_unhit[kind], crowd.left[kind] > to_come):
                return None
        if self._sums_last:
            singles = puzzle.for_unhit[-1]
            free = ~crowd.blocked & np.bitwise_or.reduce(puzzle.covers[:, singles], axis=1)[:, None]
            last = _weight_on(puzzle.covers[:, singles], free, crowd.weights)
            crowd.weights *= np.bitwise_count(free).sum(axis=0)
        total = crowd.weights.sum()
        if not total:
            return None
        chances = crowd.weight_by_option()
        if self._sums_last:
            chances[singles] = last * puzzle.counts[-1]
        return Tally(chances / total, crowd.log_weight + float(np.log(total)))


class _Population:
    """Partial layouts, one in each column. Their true weights are `weights` times exp(`log_weight`)."""

    def __init__(self, puzzle: Puzzle, size: int, rng: np.random.Generator) -> None:
        self._puzzle, self._size, self._rng = puzzle, size, rng
        self.blocked = puzzle.blocks[:, -1:]
        self.left = puzzle.counts[:, None]
        self.weights = np.ones(1)
        self.log_weight = 0.0
        self.history: list[tuple[Indices, Indices]] = []

    def grow(self, deck: Indices, due: NDArray[np.bool_]) -> bool:
        """Lay an option from `deck` on the layouts that are `due` one. False if none is left."""
        puzzle, size = self._puzzle, self._size
        if not due.any():
            self.history.append((np.arange(len(due)), np.full(len(due), puzzle.nothing)))
            return bool(len(due))
        everyone = due.all()
        shares = (
            self.weights if everyone else self.weights * np.where(due, bool(len(deck)), 1 / _COPIES_WHEN_DUE)
        )
        ends = shares.cumsum()
        if not ends[-1] or (everyone and not len(deck)):
            return False
        self.log_weight += float(np.log(ends[-1] / size))
        ends = (ends * (size / ends[-1]) + self._rng.random()).astype(np.intp)
        parents = np.bincount(ends[:-1], minlength=size)[:size].cumsum()
        shuffled = self._rng.permutation(deck) if len(deck) else np.array([puzzle.nothing])
        cuts = self._rng.integers(len(shuffled), size=size // len(shuffled) + 1)
        picks = np.tile(shuffled, 2)[cuts[:, None] + np.arange(len(shuffled))].ravel()[:size]
        if not everyone:
            picks = np.where(due.take(parents), picks, puzzle.nothing)
        clashes = self.blocked.take(parents, axis=1) & puzzle.covers.take(picks, axis=1)
        kept = (np.bitwise_or.reduce(clashes) == 0).nonzero()[0]
        parents, picks = parents.take(kept), picks.take(kept)
        self.blocked = self.blocked.take(parents, axis=1) | puzzle.blocks.take(picks, axis=1)
        self.left = self.left.take(parents, axis=1) - puzzle.uses.take(picks, axis=1)
        self.weights = np.ones(len(kept))
        if not everyone:
            self.weights += (picks == puzzle.nothing) * (_COPIES_WHEN_DUE - 1)
        self.history.append((parents, picks))
        return bool(len(kept))

    def weight_by_option(self) -> Floats:
        """For each option, the weight of the layouts that have it."""
        weights, sums = self.weights, np.zeros(self._puzzle.nothing + 1)
        for parents, picks in reversed(self.history):
            sums += np.bincount(picks[: len(weights)], weights, len(sums))
            weights = np.bincount(parents[: len(weights)], weights)
        return sums[:-1]


def _weight_on(squares: Words, sets: Words, weights: Floats) -> Floats:
    """For each of some single squares, the weight of the sets that hold it."""
    octets = np.ascontiguousarray(sets.T).view(np.uint8).T
    by_value = np.array([np.bincount(row, weights, 256) for row in octets])
    places = np.unpackbits(np.ascontiguousarray(squares.T).view(np.uint8), axis=1).argmax(axis=1)
    sums: Floats = np.einsum("ov,vb->ob", by_value, _BITS).ravel()[places]
    return sums
