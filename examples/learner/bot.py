"""A bot that fires where a small network expects a hit. `train.py` makes its weights.

The network judges each square by those in line with it and at its corners, so it plays on any sea.
"""

from functools import cache
from pathlib import Path

import numpy as np

from salvo.sdk import Bot
from salvo.sdk.env import observe

REACH = 4
NEAR = [
    (down, right)
    for down in range(-REACH, REACH + 1)
    for right in range(-REACH, REACH + 1)
    if abs(down * right) <= 1 and (down or right)
]


def features(seas):
    """For each sea and square, the open and hit planes of the squares near it. Off the sea, both are 0."""
    count, _, height, width = seas.shape
    padded = np.pad(seas[:, [0, 2]], [(0, 0), (0, 0), (REACH, REACH), (REACH, REACH)])
    shifted = [padded[:, :, REACH + down :, REACH + right :][..., :height, :width] for down, right in NEAR]
    return np.concatenate(shifted, axis=1, dtype=np.float32).reshape(count, -1, height * width).mT


def network(weights, inputs):
    """The hidden layer, and the log of the odds of a hit."""
    hidden = np.maximum(inputs @ weights["inner"] + weights["inner_bias"], 0)
    return hidden, hidden @ weights["outer"] + weights["outer_bias"]


@cache
def trained_weights():
    with np.load(Path(__file__).with_name("weights.npz")) as file:
        return dict(file)


class Learner(Bot):
    def fire(self, view):
        _, scores = network(trained_weights(), features(observe(view)["sea"][None])[0])
        return max(view.open_cells, key=lambda cell: scores[cell.row * view.rules.width + cell.column])
