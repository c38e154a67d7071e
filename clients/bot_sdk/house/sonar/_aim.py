"""Choosing a lone shot. Whatever the searches do not cover gets the admiral's aim, on sonar's odds."""

import numpy as np

from salvo._analysis.boxes import Floats
from salvo._analysis.odds import knowledge_of, odds
from salvo._analysis.odds.knowledge import squares_of
from salvo._analysis.ship_positions import positions_of
from salvo.sdk import Cell, View
from salvo.sdk.house.admiral._aim import highest, hunt_scores, net_costs, shot_scores
from salvo.sdk.house.admiral._habits import OpponentHabits
from salvo.sdk.house.admiral._odds import TINY, Odds, footprints_of, odds_of
from salvo.sdk.house.sonar._crowded import crowded_scores, is_crowded
from salvo.sdk.house.sonar._last_ship import hunt_costs
from salvo.sdk.house.sonar._sinking import MOST_POSITIONS, sinking_costs

EFFORT = 0.1
# With more ships afloat than these, a count takes tens of milliseconds and the admiral's estimate serves.
MOST_TOUCHING, MOST_APART = 4, 6
FAMILIAR = 0.05  # From this chance that the fleet is one seen before, the admiral's aim follows it up.
USEFUL_MISS = 1.1  # The shots saved by a miss on the square that the hunt would have tried next.
FIRST_SQUARES = 8
MOST_PLANNED = 200  # Positions of the last ship.


def best_cells(view: View, habits: OpponentHabits) -> list[Cell]:
    estimate = odds_of(view, habits.liking)
    known, scores = _counted(view, habits.liking, estimate), None
    if habits.recall(view)[0] < FAMILIAR:
        if view.hits:
            scores = _sinking(view, known, estimate)
        elif len(view.afloat) == 1:
            scores = _last_ship(view, known)
        elif is_crowded(view.rules):
            scores = crowded_scores(view, known)
    return highest(view, shot_scores(view, known, habits) if scores is None else scores, [])


def _counted(view: View, liking: Floats, estimate: Odds) -> Odds:
    """The true odds where they can be counted quickly. A small sample is no better than the estimate."""
    if 1 < len(view.afloat) <= (MOST_TOUCHING if view.rules.ships_may_touch else MOST_APART):
        answer = odds(knowledge_of(view.rules, view.shots), effort=EFFORT)
        if answer.exact:
            chances, spans = np.zeros_like(estimate.chances), positions_of(view.rules).spans
            for row, ship in zip(chances, view._possible, strict=True):
                row[spans[ship.length]] = answer.placements[ship] * liking[spans[ship.length]]
            totals = chances.sum(axis=1) + TINY
            return estimate._replace(chances=chances * (estimate.copies / totals)[:, None])
    return estimate


def _sinking(view: View, known: Odds, estimate: Odds) -> Floats | None:
    """Scores for finishing a damaged ship; None if its length is unknown or it has many positions."""
    rules, hull = view.rules, footprints_of(view.rules).hull
    chances = known.chances.sum(axis=0) * (hull.per_box(view.array(view.hits[:1])) > 0)
    places = np.flatnonzero(chances)
    if len(places) > MOST_POSITIONS or len(set(hull.sizes[places])) != 1:
        return None
    runs = [
        [
            cell.row * rules.width + cell.column
            for cell in positions_of(rules).runs[place]
            if cell not in view.hits
        ]
        for place in places
    ]
    # A miss is worth what it is once the damaged ship is known to lie elsewhere, so each ship is taken alone.
    hidden = (estimate.chances * (estimate.hits == 0)).sum(axis=0)
    miss_costs = np.ones(len(rules.sea.cells))
    if rules.ships_may_touch and hidden.any():  # Otherwise sinking it shows as much as any miss beside it.
        worth = hunt_scores(rules, hidden)
        miss_costs -= USEFUL_MISS * worth / worth.max()
    scores = np.zeros_like(miss_costs)
    for square, cost in sinking_costs(runs, chances[places].tolist(), miss_costs.tolist()).items():
        scores[square] = np.exp(-cost)
    return scores


def _last_ship(view: View, known: Odds) -> Floats | None:
    """Two plans start from each of the best squares: one keeps to a net through it, and one does not."""
    length, chances = view.afloat[0].length, known.chances[0]
    if length == 1 or np.count_nonzero(chances) > MOST_PLANNED:
        return None
    worth = hunt_scores(view.rules, chances)
    own = chances[positions_of(view.rules).spans[length]]
    firsts = np.argsort(-worth, kind="stable")[:FIRST_SQUARES]
    firsts = firsts[worth[firsts] > TINY * worth.max()]
    nets, sizes = net_costs(view.rules, chances)
    netted = nets[np.where(nets[:, firsts].T, sizes, np.inf).argmin(axis=1)]
    liking = np.concatenate([1.0 + netted, np.ones(netted.shape)])
    squares = squares_of(view.rules.sea, length)[own > 0]
    costs = hunt_costs(squares, own[own > 0] / own.sum(), np.tile(firsts, 2), liking)
    scores = np.zeros_like(worth)
    scores[firsts] = np.exp(costs.min() - costs.reshape(2, -1).min(axis=0))
    return scores
