"""Every layout that agrees with what a seat knows, where there are few."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from salvo._analysis.odds.knowledge import Knowledge


def layouts(knowledge: Knowledge, most: int) -> NDArray[np.intp] | None:
    """A row for each layout, with the position of each of `knowledge.afloat`; None if more than `most`.

    Layouts that differ only by swapping ships of one kind are listed once.
    """
    sea, afloat = knowledge.rules.sea, knowledge.afloat
    masks = {ship: [sea.mask(run) for run in sea.runs(ship.length)] for ship in set(afloat)}
    candidates = {ship: knowledge.candidates(ship).tolist() for ship in masks}

    def extend(laid: tuple[int, ...], taken: int) -> Iterator[tuple[int, ...]]:
        if (knowledge.hits & ~taken).bit_count() > sum(ship.length for ship in afloat[len(laid) :]):
            return
        if len(laid) == len(afloat):
            yield laid
            return
        ship = afloat[len(laid)]
        twin = max((at for at, other in zip(laid, afloat, strict=False) if other == ship), default=-1)
        barred = taken if knowledge.rules.ships_may_touch else sea.halo(taken)
        for at in candidates[ship]:
            if at > twin and not masks[ship][at] & barred:
                yield from extend((*laid, at), taken | masks[ship][at])

    found = list(islice(extend((), 0), most + 1))
    return np.array(found, np.intp).reshape(len(found), len(afloat)) if len(found) <= most else None
