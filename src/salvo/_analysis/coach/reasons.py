"""Why a shot was a mistake, in words. A reason claims that no ship fits only where that is certain."""

from collections.abc import Sequence

from salvo._analysis.coach.grades import Mistake, ShotGrade
from salvo.server.engine.cell import Cell
from salvo.server.engine.events import Result, Shot, turns_of
from salvo.server.engine.rules import Rules


def no_fit_reason(rules: Rules, earlier: Sequence[Shot], graded: ShotGrade, better: Cell) -> str:
    """For a shot that could not hit, given the seat's `earlier` shots and the square to prefer."""
    at, sea = graded.shot.cell, rules.sea
    if not rules.ships_may_touch and sea.halo(sea.mask(_wrecks(earlier))) & sea.bits[at]:
        return f"{at} touches a sunk ship, and ships may not touch; {_had(graded, better)}"
    return f"no ship afloat fits at {at}; {_had(graded, better)}"


def poor_odds_reason(
    earlier: Sequence[Shot], turn: Sequence[Shot], graded: ShotGrade, better: Cell
) -> tuple[Mistake, str]:
    """For a shot of `turn` that could hit, but was far less likely to than one at `better`."""
    at, wrecks = graded.shot.cell, _wrecks(earlier)
    hits = [shot.cell for shot in reversed(earlier) if shot.result is Result.HIT and shot.cell not in wrecks]
    odds = f"{_had(graded, at)} and {_had(graded, better)}"
    if beside := [hit for hit in hits if _distance(hit, at) == 1]:
        return Mistake.POOR_FOLLOW_UP, f"the ship hit at {beside[0]} was unlikely to lie this way: {odds}"
    if not (left := [hit for hit in hits if _distance(hit, better) == 1]):
        return Mistake.POOR_SEARCH, f"the ships afloat had more room elsewhere: {odds}"
    since = 0
    for past in reversed([*turns_of(earlier), turn]):
        if any(_distance(left[0], shot.cell) <= 1 for shot in past):
            break
        since += len(past)
    neglect = f"was left for {since} shot{'s' * (since > 1)}" if since else "had another side to try"
    return Mistake.LEFT_HIT, f"the hit at {left[0]} {neglect}: {odds}"


def _wrecks(shots: Sequence[Shot]) -> set[Cell]:
    return {cell for shot in shots if shot.sunk for cell in shot.sunk.cells}


def _distance(one: Cell, other: Cell) -> int:
    return abs(one.row - other.row) + abs(one.column - other.column)


def _had(graded: ShotGrade, cell: Cell) -> str:
    chance = graded.heat[cell]
    return f"{cell} had under 1%" if chance < 0.01 else f"{cell} had {chance:.0%}"
