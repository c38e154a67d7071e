"""Choosing a lone shot from the true odds."""

from random import Random

import numpy as np

from salvo._analysis.odds import knowledge_of, odds
from salvo._analysis.ship_positions import positions_of
from salvo.sdk import Cell, View
from salvo.sdk.house.admiral._aim import highest, shot_scores
from salvo.sdk.house.admiral._habits import OpponentHabits
from salvo.sdk.house.admiral._odds import odds_of

EFFORT = 0.1


def best_cell(view: View, habits: OpponentHabits, rng: Random) -> Cell:
    rough = odds_of(view, habits.liking)
    if view.shots:
        placements = odds(knowledge_of(view.rules, view.shots), effort=EFFORT).placements
        chances = np.zeros_like(rough.chances)
        for row, ship in zip(chances, view._possible, strict=True):
            row[positions_of(view.rules).spans[ship.length]] = placements[ship]
        rough = rough._replace(chances=chances * habits.liking)
    return rng.choice(highest(view, shot_scores(view, rough, habits), []))
