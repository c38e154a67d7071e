"""Judging one turn. A single shot is a volley of one.

Only the odds before the turn and the seat's earlier shots count: never what the turn hit, nor the enemy's fleet.
"""

from collections.abc import Sequence

import numpy as np

from salvo._analysis.coach.grades import ShotGrade
from salvo._analysis.coach.reasons import explain
from salvo._analysis.odds import Odds
from salvo.server.engine.events import Shot
from salvo.server.engine.rules import Rules

NEAR = 0.85
"""A shot with this share of the best chance wastes nothing, since the likeliest square is not always best."""
MISTAKE_COST = 0.25
MISTAKE_GAP = 0.04
"""A mistake wastes at least `MISTAKE_COST` of its shot, and gives up at least this much chance."""


def judge_turn(
    rules: Rules, earlier: Sequence[Shot], turn: Sequence[Shot], due: int, known: Odds
) -> list[ShotGrade]:
    """Grade the shots of `turn`. The seat named `due` squares, of which a winning volley drops the last."""
    cells, chances = rules.sea.cells, known.chances.ravel()
    likeliest = np.argsort(-chances, kind="stable")[:due].tolist()
    named = [shot.cell.row * rules.width + shot.cell.column for shot in turn]
    # Each square that is not among the likeliest took the place of one that is: the worst, of the best.
    strays = sorted((square for square in named if square not in likeliest), key=lambda at: -chances[at])
    passed_over = [square for square in reversed(likeliest) if square not in named]
    instead = dict(zip(strays, passed_over, strict=False))
    best = likeliest[0]
    grades = []
    for shot, square in zip(turn, named, strict=True):
        chance, better = float(chances[square]), instead.get(square, square)
        graded = ShotGrade(
            shot, known.chances, chance, cells[best], float(chances[best]), known.exact, known.error
        )
        # Both chances are read in the player's favour, as far as the error allows.
        most, par = chance + known.error, float(chances[better]) - known.error
        if not shot.automatic and most < NEAR * par:
            graded = graded._replace(cost=1 - most / (NEAR * par))
            if graded.cost >= MISTAKE_COST and (par - most >= MISTAKE_GAP or not most):
                mistake, reason = explain(rules, earlier, graded, cells[better])
                graded = graded._replace(mistake=mistake, reason=reason)
        grades.append(graded)
    return grades
