"""What an opponent's earlier fleets say about this one: squares that it likes, and layouts that it reuses.

Both fade to nothing against an opponent that has no habits, so learning costs no shots there.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from salvo._analysis.boxes import Floats
from salvo._analysis.ship_positions import positions_of
from salvo.sdk import Fleet, Rules, View
from salvo.sdk.house.admiral._odds import footprints_of, odds_of

# Roughly how often a shot has each result against a layout never seen before.
FRESH_MISS, FRESH_HIT = 0.8, 0.35
DOUBT = 2.0  # A liking counts only where it is this many times what chance alone would show.


class OpponentHabits:
    def __init__(self, rules: Rules, fleets: Sequence[Fleet]) -> None:
        self.liking = _liking(rules, fleets)
        self._layouts = Counter(frozenset(ship.cells for ship in fleet) for fleet in fleets)
        self._seen = len(fleets)

    def recall(self, view: View) -> tuple[float, Floats]:
        """The chance that the fleet is one seen before, and if it is, each square's chance of a ship."""
        squares = np.zeros(len(view.rules.sea.cells))
        misses, hits, wrecks = set(view.misses), set(view.hits), {ship.cells for ship in view.sunk}
        fitting = 0
        for layout, times in self._layouts.items():
            if wrecks <= layout and all(map(misses.isdisjoint, layout)):
                cells = [cell for run in layout for cell in run]
                if hits.issubset(cells) and not any(map(hits.issuperset, layout)):
                    squares += times * view.array(cells).ravel()
                    fitting += times
        if not fitting:
            return 0.0, squares
        reuse = (self._seen - len(self._layouts) + 0.3) / (self._seen + 1)
        old = reuse * fitting / self._seen
        new = (1 - reuse) * FRESH_MISS ** len(misses) * FRESH_HIT ** (len(view.shots) - len(misses))
        return old / (old + new), squares / fitting


def _liking(rules: Rules, fleets: Sequence[Fleet]) -> Floats:
    """For each position, how much more often than by chance the opponent puts such a ship on its squares."""
    positions, hull = positions_of(rules), footprints_of(rules).hull
    liking = np.ones(len(positions.runs))
    if not fleets:
        return liking
    blank = View.from_picture("", rules)
    even = odds_of(blank, liking)
    for length, span in positions.spans.items():
        usual = hull.per_square(even.chances[even.lengths == length].sum(axis=0))
        used = Counter(c for fleet in fleets for s in fleet if len(s.cells) == length for c in s.cells)
        expected = len(fleets) * np.maximum(usual, 1e-6)
        excess = np.array([used[cell] for cell in rules.sea.cells]) - expected
        # James-Stein shrinkage: a count's variance by chance is about its expected value.
        trust = 1 - DOUBT / max(DOUBT, float(np.mean(excess**2 / expected)))
        liking[span] = hull.per_box(1 + trust * excess / expected)[span] / length
    return liking
