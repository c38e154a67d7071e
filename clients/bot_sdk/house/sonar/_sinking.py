"""The cheapest way to sink a damaged ship, found by trying every order of shots.

Hits cost nothing, since each must be made some time. So only a shot that can miss is a choice.
"""

from collections.abc import Sequence
from functools import cache

MOST_POSITIONS = 16


def sinking_costs(
    positions: Sequence[Sequence[int]], chances: Sequence[float], miss_costs: Sequence[float]
) -> dict[int, float]:
    """For each square worth a shot, what the misses will cost if it comes first and the best play follows.

    The ship lies on one of `positions`, each a list of its open squares. A sure hit is the only answer
    if there is one.
    """
    through: dict[int, int] = {}  # Sets of positions are integers, with a bit for each.
    for index, squares in enumerate(positions):
        for square in squares:
            through[square] = through.get(square, 0) | 1 << index
    every = (1 << len(positions)) - 1

    @cache
    def chance(left: int) -> float:
        return chances[left.bit_length() - 1] + chance(left ^ 1 << left.bit_length() - 1) if left else 0.0

    def choices(left: int) -> dict[int, float]:
        return {
            square: miss_costs[square] * chance(left & ~hit) + least(left & ~hit) + least(left & hit)
            for square, hit in through.items()
            if 0 != left & hit != left
        }

    @cache
    def least(left: int) -> float:
        return min(choices(left).values(), default=0.0)

    sure = {square: 0.0 for square, hit in through.items() if hit == every}
    return sure or {square: cost / chance(every) for square, cost in choices(every).items()}
