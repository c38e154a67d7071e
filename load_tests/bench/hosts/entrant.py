"""The bot that the benchmark hands in, with other parameters for each player.

A rogue behaves until it meets another of the benchmark's bots, so that it passes its trial.
Each way of misbehaving stops by itself.
"""

import random
import time

from salvo.sdk import Bot, Cell, View

PREFIX = "bench-"
_SPIN_SECONDS = 120
_HOARD_BLOCKS, _BLOCK_BYTES = 128, 8 << 20


class Entrant(Bot):
    skill = 1.0
    habit = "plain"

    def __init__(self) -> None:
        self._hoard: list[bytes] = []

    def fire(self, view: View) -> Cell:
        if view.opponent.startswith(PREFIX):
            self._misbehave()
        open_cells = set(view.open_cells)
        near = [cell for hit in view.hits for cell in view.neighbours(hit) if cell in open_cells]
        if near and random.random() < self.skill:
            return random.choice(near)
        if self.habit == "numpy":
            room = view.array(view.open_cells)
            across, down = room.sum(axis=1), room.sum(axis=0)
            return max(view.open_cells, key=lambda cell: int(across[cell.row] * down[cell.column]))
        return random.choice(view.open_cells)

    def _misbehave(self) -> None:
        if self.habit == "spin":
            give_up = time.monotonic() + _SPIN_SECONDS
            while time.monotonic() < give_up:
                pass
        while self.habit == "hog" and len(self._hoard) < _HOARD_BLOCKS:
            self._hoard.append(b"x" * _BLOCK_BYTES)
