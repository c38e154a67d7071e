"""`house:admiral` works out where ships are likely to be, fires where a miss wastes least, and learns.

`_odds` weighs the placements, `_aim` scores the squares for a shot and `_volley` for several,
`_habits` recalls the opponent's fleets and `_layout` hides its own.
numpy loads with the first shot.
"""

from typing import TYPE_CHECKING

from salvo.sdk import Bot, Cell, Fleet, View
from salvo.sdk.house.admiral._layout import hidden_fleet

if TYPE_CHECKING:
    from salvo.sdk.house.admiral._habits import OpponentHabits

REMEMBERED = 100
RULE_SETS = 8  # Fleets are kept by whole rule set, since different custom ones can share a name.


class Admiral(Bot):
    _habits: "OpponentHabits | None" = None

    def place(self, view: View) -> Fleet:
        return hidden_fleet(view.rules, self.rng)

    def fire(self, view: View) -> Cell:
        from salvo.sdk.house.admiral._aim import highest, shot_scores
        from salvo.sdk.house.admiral._odds import odds_of

        habits = self._habits_at(view)
        return self.rng.choice(highest(view, shot_scores(view, odds_of(view, habits.liking), habits), []))

    def fire_volley(self, view: View) -> list[Cell]:
        from salvo.sdk.house.admiral._volley import best_volley

        return best_volley(view, self._habits_at(view), self.rng)

    def on_result(self, view: View) -> None:
        if view.enemy_fleet:
            # New values each time, as other matches may be reading the old ones.
            known = dict(self.memory.get("fleets", {}))
            known[view.rules] = (*known.pop(view.rules, ()), view.enemy_fleet)[-REMEMBERED:]
            self.memory["fleets"] = dict(list(known.items())[-RULE_SETS:])

    def _habits_at(self, view: View) -> "OpponentHabits":
        from salvo.sdk.house.admiral._habits import OpponentHabits

        if self._habits is None:
            self._habits = OpponentHabits(view.rules, self.memory.get("fleets", {}).get(view.rules, ()))
        return self._habits
