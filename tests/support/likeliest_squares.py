"""A copy of the admiral, with its placing, odds and learning, whose volleys are the likeliest squares."""

from salvo.sdk import house
from salvo.sdk.house.admiral._aim import highest
from salvo.sdk.house.admiral._odds import footprints_of, odds_of, settled


class LikeliestSquares(house.Admiral):
    def fire_volley(self, view):
        habits = self._habits_at(view)
        chances = footprints_of(view.rules).hull.per_square(settled(view, odds_of(view, habits.liking)))
        familiar, recalled = habits.recall(view)
        chances = (1 - familiar) * chances + familiar * recalled
        volley = []
        for _ in range(view.shots_due):
            volley.append(self.rng.choice(highest(view, chances, volley)))
        return volley
