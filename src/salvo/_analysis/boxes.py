"""Sums between squares and rectangles of squares, such as ships, through running totals.

The work grows with the rectangles plus the squares, never their product, which keeps the largest sea quick.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Boxes:
    """Rectangles, each from its `first` row and column to its `last`. Squares are in reading order."""

    def __init__(self, first: NDArray[np.intp], last: NDArray[np.intp], height: int, width: int) -> None:
        (top, left), (below, beyond) = first.T, last.T + 1
        self._shape = height + 1, width + 1
        self._corners = np.array(
            [row * (width + 1) + column for row in (top, below) for column in (left, beyond)]
        )
        self.sizes = (below - top) * (beyond - left)

    def per_square(self, weights: Floats) -> Floats:
        """For each square, the sum of the weights of the boxes that cover it."""
        steps = np.concatenate([weights, -weights, -weights, weights])
        grid = np.bincount(self._corners.ravel(), steps, self._shape[0] * self._shape[1])
        totals: Floats = grid.reshape(self._shape).cumsum(axis=0).cumsum(axis=1)[:-1, :-1].ravel()
        return np.maximum(totals, 0)  # Rounding can leave an empty square just below zero.

    def per_box(self, values: Floats | NDArray[np.bool_]) -> Floats:
        """For each box, the sum of the values of its squares."""
        grid = np.zeros(self._shape)
        grid[1:, 1:] = values.reshape(self._shape[0] - 1, -1)
        top_left, top_right, bottom_left, bottom_right = (
            grid.cumsum(axis=0).cumsum(axis=1).take(self._corners)
        )
        totals: Floats = bottom_right - bottom_left - top_right + top_left
        return totals
