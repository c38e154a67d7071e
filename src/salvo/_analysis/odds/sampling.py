"""The odds from a sample of layouts. Each is weighed by the choices that it had, which removes the bias."""

import numpy as np

from salvo._analysis.odds.answer import Odds, odds_from
from salvo._analysis.odds.knowledge import NO_LAYOUT, Knowledge, squares_of


def sampled(knowledge: Knowledge, effort: float) -> Odds:
    """An estimate that depends only on its arguments."""
    sea, size = knowledge.rules.sea, max(50, int(1000 * effort))
    rng = np.random.default_rng([knowledge.hits, *knowledge.possible])
    hits = np.array([bool(knowledge.hits & bit) for bit in sea.bits.values()])
    near = np.array([[bool(sea.halo(one) & bit) for bit in sea.bits.values()] for one in sea.bits.values()])
    taken, weights, laid = np.zeros((size, len(hits)), bool), np.ones(size), []
    for ship in knowledge.afloat:
        candidates = knowledge.candidates(ship)
        squares = squares_of(sea, ship.length)[candidates]
        barred = taken if knowledge.rules.ships_may_touch else taken @ near
        leanings = 12.0 ** hits[squares].sum(axis=1)
        totals = (~barred[:, squares].any(axis=2) * leanings).cumsum(axis=1)
        picks = (totals < rng.random((size, 1)) * totals[:, -1:]).sum(axis=1)
        weights *= totals[:, -1] / leanings[picks]
        np.put_along_axis(taken, squares[picks], True, axis=1)
        laid.append(candidates[picks])
    weights *= taken[:, hits].all(axis=1)
    if not weights.any():
        raise ValueError(NO_LAYOUT)
    weights /= weights.sum()
    placements = {ship: np.zeros(len(squares_of(sea, ship.length))) for ship in knowledge.afloat}
    for ship, positions in zip(knowledge.afloat, laid, strict=True):
        np.add.at(placements[ship], positions, weights)
    return odds_from(knowledge, placements, min(1.0, 2 * float(np.sqrt((weights**2).sum()))))
