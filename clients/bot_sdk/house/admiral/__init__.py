"""`house:admiral` works out where ships are likely to be, fires where a miss wastes least, and learns.

`_odds` weighs the placements, `_aim` scores the squares, `_habits` recalls the
opponent's fleets and `_layout` hides its own. numpy loads with the first shot.
"""

from typing import TYPE_CHECKING

from salvo.sdk import Bot, Cell, Fleet, View
from salvo.sdk.house.admiral._layout import hidden_fleet

if TYPE_CHECKING:
    from salvo.sdk.house.admiral._habits import OpponentHabits

REMEMBERED = 100


class Admiral(Bot):
    _habits: "OpponentHabits | None" = None

    def place(self, view: View) -> Fleet:
        return hidden_fleet(view.rules, self.rng)

    def fire(self, view: View) -> Cell:
        from salvo.sdk.house.admiral._aim import best_cells
        from salvo.sdk.house.admiral._habits import OpponentHabits

        if self._habits is None:
            self._habits = OpponentHabits(view.rules, self.memory.get(view.rules.name, ()))
        return self.rng.choice(best_cells(view, self._habits))

    def on_result(self, view: View) -> None:
        if view.enemy_fleet:
            # A new tuple each time, as other matches may be reading the old one.
            fleets = (*self.memory.get(view.rules.name, ()), view.enemy_fleet)
            self.memory[view.rules.name] = fleets[-REMEMBERED:]
