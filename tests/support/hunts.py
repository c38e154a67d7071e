"""A hunt as the engine plays it, to which the learning environments are held."""

import numpy as np
from msgspec.structs import replace

from salvo.sdk import Ship, View
from salvo.sdk._game.view import aiming
from salvo.sdk.env import observe
from salvo.sdk.env._layouts import position_tables
from salvo.server.engine.commands import Fire
from support.engine import EngineMatch


def fleet_at(rules, layout):
    squares = position_tables(rules).squares[list(layout)]
    return tuple(
        Ship(name, tuple(rules.sea.cells[square] for square in row[:length]))
        for (name, length), row in zip(rules.fleet, squares, strict=True)
    )


def listed(observation, row=...):
    assert {array.dtype for array in observation.values()} == {np.dtype(np.int8)}
    return {name: array[row].tolist() for name, array in observation.items()}


class EngineHunt:
    """Seat 0 fires, and seat 1 is never given its turn."""

    def __init__(self, rules, layout):
        self.game, self.aimed = EngineMatch(rules).in_battle([fleet_at(rules, layout)] * 2), ()

    @property
    def view(self):
        return aiming(View(self.game.match, 0), self.aimed)

    def step(self, action):
        cell = self.game.rules.sea.cells[action]
        if cell in self.view.open_cells:
            self.aimed += (cell,)
            if len(self.aimed) == self.game.match.shots_due():
                self.game.do(Fire(0, self.aimed))
                self.game.match, self.aimed = replace(self.game.match, turn=0), ()

    def assert_shows(self, observation, mask, won):
        view = self.view
        assert observation == listed(observe(view))
        assert [view.rules.sea.cells[square] for square in np.flatnonzero(mask)] == list(view.open_cells)
        assert won == bool(view.won)
