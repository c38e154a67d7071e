"""`house:sonar` fires by the true odds and searches ahead. In all else it is the admiral.

`_aim` chooses a shot. It asks `_sinking` how to finish a damaged ship, `_last_ship` where to hunt for the
last one, and `_crowded` where to hunt for the ten-ship fleet. Work is counted and never timed, so a busy
machine plays the same game. numpy loads with the first shot.
"""

from salvo.sdk import Cell, View
from salvo.sdk.house.admiral import Admiral


class Sonar(Admiral):
    def fire(self, view: View) -> Cell:
        from salvo.sdk.house.sonar._aim import best_cells

        return self.rng.choice(best_cells(view, self._habits_at(view)))
