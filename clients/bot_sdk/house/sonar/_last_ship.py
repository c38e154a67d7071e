"""The hunt for the last ship. Until it is hit every shot misses, so a plan is just an order of squares.

Plans from several first squares are played out side by side, and each one's expected misses are added up.
"""

import numpy as np
from numpy.typing import NDArray

from salvo._analysis.boxes import Floats
from salvo.sdk.house.admiral._odds import TINY


def hunt_costs(
    squares: NDArray[np.intp], chances: Floats, firsts: NDArray[np.intp], liking: Floats
) -> Floats:
    """The misses to expect from each plan, those made in sinking the ship included.

    `squares` has a row for each position that the ship may have, and `chances` add up to 1. A plan starts
    at its square of `firsts`, and goes on to the likeliest square each time, weighted by its row of `liking`.
    """
    (plans, sea), length = liking.shape, squares.shape[1]
    covers = np.zeros((sea, len(squares)))
    covers[squares.T, np.arange(len(squares))] = 1
    left, costs, aimed = np.tile(chances, (plans, 1)), np.zeros(plans), firsts
    while left.any():
        found = left * covers[aimed]
        left = left - found
        costs += left.sum(axis=1) + found.sum(axis=1) * misses_to_sink(length, np.sign(found).sum(axis=1))
        aimed = (np.einsum("kp,sp->ks", left, covers) * (liking + TINY)).argmax(axis=1)
    return costs


def misses_to_sink(length: int, positions: Floats) -> Floats:
    """After a first hit that leaves so many positions. Exact for a ship of two, and rough for others."""
    wrong = np.maximum(positions - 1, 0)
    misses: Floats = wrong / (2 + (length > 2) * wrong / 4)
    return misses
