"""`house:density` counts the placements that still fit, and fires at the square that most of them cover.

Each ship is counted as if it were alone on the sea.
"""

from collections import Counter
from itertools import chain

from salvo.sdk import Bot, Cell, View


class Density(Bot):
    def fire(self, view: View) -> Cell:
        counts: Counter[Cell] = Counter()
        hits = set(view.hits)
        for ship, copies in Counter(view.afloat).items():
            runs = [placement.cells for placement in view.placements(ship)]
            if hits:  # Finish what is damaged: only placements through a hit count.
                runs = [run for run in runs if not hits.isdisjoint(run)]
            counts.update(chain.from_iterable(runs * copies))
        most = max(counts[cell] for cell in view.open_cells)
        return self.rng.choice([cell for cell in view.open_cells if counts[cell] == most])
