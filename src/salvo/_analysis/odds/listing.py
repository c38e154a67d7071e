"""Every layout that agrees with what a seat knows, where there are few.

The search goes depth first, a batch of partial layouts at a time, so it soon sees that there are too many.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from salvo._analysis.bits import Indices, Words
from salvo._analysis.odds.knowledge import Knowledge
from salvo._analysis.odds.puzzle import Puzzle, uncovered

_TRIES_IN_A_BATCH = 1 << 14
_SMALLEST_BATCH = 64
_BATCHES = 400
_LAYOUTS_FOR_A_FURTHER_BATCH = 100


class _Batch(NamedTuple):
    """A column for each partial layout. `laid` has a row for each step taken, with its option."""

    blocked: Words
    left: NDArray[np.int8]
    laid: NDArray[np.int32]


def layouts(knowledge: Knowledge, most: int) -> Indices | None:
    """A row for each layout, with the position of each of `knowledge.afloat`; None if more than `most`.

    Layouts that differ only by swapping ships of one kind are listed once. The work is bounded, so the
    answer is also None where a large fleet's few layouts hide among millions of dead ends.
    """
    afloat = knowledge.afloat
    if not afloat:
        return np.zeros((1, 0), np.intp) if most else None
    puzzle = Puzzle(knowledge)
    found, count = [np.zeros((0, len(afloat)), np.int32)], 0
    start = _Batch(puzzle.blocks[:, -1:], puzzle.counts[:, None], np.zeros((0, 1), np.int32))
    for number, batch in enumerate(_search(puzzle, start, max(most, _SMALLEST_BATCH))):
        if len(batch.laid) == puzzle.hits + len(afloat):
            found.append(np.sort(batch.laid.T, axis=1)[:, : len(afloat)])
            count += len(found[-1])
        if count > most or number > _BATCHES + most // _LAYOUTS_FOR_A_FURTHER_BATCH:
            return None
    by_kind = np.argsort([puzzle.ships.index(ship) for ship in afloat], kind="stable")
    return puzzle.positions[np.concatenate(found)[:, by_kind.argsort()]]


def _search(puzzle: Puzzle, batch: _Batch, most: int) -> Iterator[_Batch]:
    """This batch and all that grow from it, each of at most `most` layouts."""
    yield batch
    step = len(batch.laid)
    if step == puzzle.hits + puzzle.counts.sum():
        return
    if step < puzzle.hits:
        options, due = puzzle.for_hit[step], uncovered(batch.blocked, step)
        fits = (batch.left[puzzle.kinds[options]] > 0).T
    else:
        options, due, fits = _unhit_step(puzzle, batch, step - puzzle.hits)
    for blocked, covers in zip(batch.blocked, puzzle.covers[:, options], strict=True):
        fits &= blocked[:, None] & covers == 0
    parents, picks = np.column_stack([fits & due[:, None], ~due]).nonzero()
    chosen = np.append(options, puzzle.nothing).astype(np.int32)[picks]
    size = min(most, _TRIES_IN_A_BATCH // (1 + _width(puzzle, step + 1)))
    for start in range(0, len(parents), size):
        parent, pick = parents[start : start + size], chosen[start : start + size]
        grown = _Batch(
            batch.blocked.take(parent, axis=1) | puzzle.blocks.take(pick, axis=1),
            batch.left.take(parent, axis=1) - puzzle.uses.take(pick, axis=1),
            np.vstack([batch.laid.take(parent, axis=1), pick]),
        )
        yield from _search(puzzle, grown, most)


def _unhit_step(
    puzzle: Puzzle, batch: _Batch, ship: int
) -> tuple[Indices, NDArray[np.bool_], NDArray[np.bool_]]:
    """The options for a ship, the layouts that still lack it, and the pairs that keep twins in order."""
    ends = puzzle.counts.cumsum()
    kind = int(ends.searchsorted(ship, side="right"))
    to_come = ends[kind] - ship - 1
    options = puzzle.for_unhit[kind]
    options = options[: max(0, len(options) - to_come)]
    twin = np.full(batch.left.shape[1], -1)
    if to_come + 1 < puzzle.counts[kind]:
        twin = np.where(batch.laid[-1] == puzzle.nothing, -1, batch.laid[-1])
    return options, batch.left[kind] > to_come, twin[:, None] < options


def _width(puzzle: Puzzle, step: int) -> int:
    """At most how many options a step tries on each partial layout."""
    if step < puzzle.hits:
        return len(puzzle.for_hit[step])
    kind = puzzle.counts.cumsum().searchsorted(step - puzzle.hits, side="right")
    return len(puzzle.for_unhit[kind]) if kind < len(puzzle.ships) else 0
