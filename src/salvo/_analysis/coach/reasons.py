"""Why a shot was a mistake, in words. A reason claims that no ship fits only where that is certain."""

from collections.abc import Sequence

from salvo._analysis.coach.grades import Mistake, ShotGrade
from salvo.server.engine.cell import Cell
from salvo.server.engine.events import Result, Shot
from salvo.server.engine.rules import Rules


def explain(rules: Rules, earlier: Sequence[Shot], graded: ShotGrade, better: Cell) -> tuple[Mistake, str]:
    """The kind of mistake and its reason, given the seat's `earlier` shots and the square to prefer."""
    at, sea = graded.shot.cell, rules.sea
    wrecks = {cell for shot in earlier if shot.sunk for cell in shot.sunk.cells}
    instead = f"{better} had {_percent(graded.heat[better])}"
    if not rules.ships_may_touch and sea.halo(sea.mask(wrecks)) & sea.bits[at]:
        return Mistake.NO_FIT, f"{at} touches a sunk ship, and ships may not touch; {instead}"
    if graded.exact and not graded.chance:
        return Mistake.NO_FIT, f"no ship afloat fits at {at}; {instead}"
    ages = {
        shot.cell: len(earlier) - number
        for number, shot in enumerate(earlier)
        if shot.result is Result.HIT and shot.cell not in wrecks
    }
    odds = f"{at} had {_percent(graded.chance)}, and {instead}"
    if beside := [hit for hit in ages if _distance(hit, at) == 1]:
        return Mistake.POOR_FOLLOW_UP, f"the ship hit at {beside[-1]} was less likely to lie this way: {odds}"
    if left := [hit for hit in ages if _distance(hit, better) == 1]:
        shots = f"{ages[left[-1]]} shot{'s' * (ages[left[-1]] > 1)}"
        return Mistake.LEFT_HIT, f"the hit at {left[-1]} was left for {shots}: {odds}"
    return Mistake.POOR_SEARCH, f"the ships afloat had more room elsewhere: {odds}"


def _distance(one: Cell, other: Cell) -> int:
    return abs(one.row - other.row) + abs(one.column - other.column)


def _percent(chance: float) -> str:
    return "under 1%" if chance < 0.01 else f"{chance:.0%}"
