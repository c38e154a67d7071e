"""`house:density` counts the placements that still fit, and fires at the square that most of them cover.

Each ship is counted as if it were alone on the sea, and its placements share
one vote between them, so a ship with few places left to hide draws the fire.
In a volley, a placement that has had no hit stops voting once a shot is aimed at it.
"""

from collections import Counter
from itertools import chain

from salvo.sdk import Bot, Cell, View

UNNAMED_HIT = 20  # In a volley, the votes of a placement on a hit that names no ship.


class Density(Bot):
    def fire(self, view: View) -> Cell:
        votes = count_votes(view)
        most = max(votes.values())
        best = [cell for cell, vote in votes.items() if vote >= most - 1e-9]
        if not view.rules.ships_may_touch:
            # A square with few candidates round it is the least likely to be ruled out for free.
            crowds = {cell: sum(votes.get(near, 0) > 0 for near in view.neighbours(cell)) for cell in best}
            fewest = min(crowds.values())
            best = [cell for cell in best if crowds[cell] == fewest]
        return self.rng.choice(best)


def count_votes(view: View) -> dict[Cell, float]:
    votes = dict.fromkeys(view.open_cells, 0.0)
    # A hit that names its ship has already narrowed that ship's placements. Any other could be any ship's.
    unnamed = {shot.cell for shot in view.shots if shot.ship is None}.intersection(view.hits)
    aimed, hits = set(view.aimed), set(view.hits)
    for ship, copies in Counter(view.afloat).items():
        runs = [placement.cells for placement in view.placements(ship)]
        counted = [run for run in runs if not unnamed.isdisjoint(run)] if unnamed else runs
        if aimed:
            # The rest of a volley also searches, so here every placement may vote, those on a hit the most.
            fresh = [run for run in runs if hits.isdisjoint(run) and aimed.isdisjoint(run)]
            struck = [run for run in counted if not hits.isdisjoint(run)]
            counted = fresh + struck * (UNNAMED_HIT if unnamed else 1)
        for cell, count in Counter(chain.from_iterable(counted)).items():
            if cell in votes:
                votes[cell] += copies * count / len(runs)
    return votes
