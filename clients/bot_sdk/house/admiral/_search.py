"""What each square is worth as a try for the ships that have not been hit."""

import numpy as np

from salvo._analysis.boxes import Floats
from salvo.sdk import Rules
from salvo.sdk.house.admiral._odds import footprints_of

FREE_WATER = 1.5  # The penalty on squares that sinking a ship may rule out without a shot.
REMOTE = 1.0  # The bonus for placements that later shots are unlikely to cross.


class Search:
    """`chances` has a weight for each position, not all zero."""

    def __init__(self, rules: Rules, chances: Floats) -> None:
        footprints = footprints_of(rules)
        self._hull = footprints.hull
        covered = self._hull.per_square(chances)
        if rules.ships_may_touch:
            traffic = self._hull.per_box(covered / covered.max()) / self._hull.sizes
            self._weights, self._needed = chances * (1 + REMOTE * (1 - traffic)), np.ones_like(covered)
        else:
            water = footprints.claim.per_square(chances) - covered
            self._weights, self._needed = chances, np.exp(-FREE_WATER * water)

    def scores(self, worth: Floats | float = 1.0) -> Floats:
        """`worth` is, for each position, how much of the value of finding a ship there is still to gain."""
        return self._hull.per_square(self._weights * worth) * self._needed
