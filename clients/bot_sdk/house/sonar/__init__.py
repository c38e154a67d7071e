"""`house:sonar` is the admiral with the true odds. It places, learns and fires volleys as the admiral does.

numpy loads with the first shot.
"""

from salvo.sdk import Cell, View
from salvo.sdk.house.admiral import Admiral


class Sonar(Admiral):
    def fire(self, view: View) -> Cell:
        from salvo.sdk.house.sonar._aim import best_cell

        return best_cell(view, self._habits_at(view), self.rng)
