"""Judging one turn. A single shot is a volley of one.

Only the seat's shots in earlier turns count: never what this turn hit, nor the enemy's fleet.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from salvo._analysis.coach.grades import Mistake, ShotGrade
from salvo._analysis.coach.reasons import no_fit_reason, poor_odds_reason
from salvo._analysis.odds import Knowledge, knowledge_of, odds
from salvo._analysis.odds.knowledge import squares_of
from salvo.server.engine.events import Shot
from salvo.server.engine.rules import Rules

NEAR = 0.7
"""A shot with this share of the best chance wastes nothing. Strong bots give up nearly as much by design."""
FAR = 0.5
LEAST_GAP = 0.04
"""A mistake has under `FAR` of the best chance and, if it could hit, gives up at least `LEAST_GAP`."""


def judge_turn(
    rules: Rules, earlier: Sequence[Shot], turn: Sequence[Shot], due: int, effort: float
) -> Iterator[ShotGrade]:
    """Grade the shots of `turn`. The seat named `due` squares, of which a winning volley drops the last."""
    knowledge = knowledge_of(rules, earlier)
    known = odds(knowledge, effort=effort)
    cells, chances = rules.sea.cells, known.chances.ravel()
    likeliest = np.argsort(-chances, kind="stable")[:due].tolist()
    named = [shot.cell.row * rules.width + shot.cell.column for shot in turn]
    # Each square that is not among the likeliest took the place of one that is. They are paired by rank.
    strays = sorted((square for square in named if square not in likeliest), key=lambda at: chances[at])
    passed_over = [square for square in reversed(likeliest) if square not in named]
    instead = dict(zip(strays, passed_over, strict=False))
    best = likeliest[0]
    aside = ", but was not in the volley" if due > 1 else ""  # Every reason ends on the better square.
    for shot, square in zip(turn, named, strict=True):
        chance, better = float(chances[square]), instead.get(square, square)
        graded = ShotGrade(
            shot, known.chances, chance, cells[best], float(chances[best]), known.exact, known.error
        )
        # Both chances are read in the player's favour, as far as the error allows.
        most, par = chance + known.error, float(chances[better]) - known.error
        if shot.automatic or not chances[better]:
            yield graded
        elif not chance and (known.exact or not _reached(knowledge, square)):
            reason = no_fit_reason(rules, earlier, graded, cells[better])
            yield graded._replace(cost=1.0, mistake=Mistake.NO_FIT, reason=reason + aside)
        elif most >= NEAR * par:
            yield graded
        elif most >= FAR * par or par - most < LEAST_GAP:
            yield graded._replace(cost=1 - most / (NEAR * par))
        else:
            mistake, reason = poor_odds_reason(earlier, turn, graded, cells[better])
            yield graded._replace(cost=1 - most / (NEAR * par), mistake=mistake, reason=reason + aside)


def _reached(knowledge: Knowledge, square: int) -> bool:
    """Whether some ship, taken alone, can lie on `square`. A sample that has none there proves nothing."""
    sea = knowledge.rules.sea
    return any(
        square in squares_of(sea, ship.length)[knowledge.candidates(ship)] for ship in set(knowledge.afloat)
    )
