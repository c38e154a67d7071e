"""One hunt: sink a hidden fleet in the fewest steps.

For speed it lands shots itself, and must show at each step what `observe` would of the engine's match.
What it returns is a copy, which later steps leave alone.
"""

from operator import index
from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from numpy.typing import NDArray

from salvo.sdk.env import _terms
from salvo.sdk.env._layouts import LayoutStock, position_tables
from salvo.sdk.env._observation import (
    HIT,
    MISS,
    OPEN,
    SUNK,
    Observation,
    first_observation,
    kinds_of,
    picture,
)
from salvo.server.engine.rules import Rules


class Hunt(gymnasium.Env[Observation, SupportsIndex]):
    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, rules: Rules | str = "classic", render_mode: str | None = None) -> None:
        self.rules = rules = _terms.playable_rules(rules)
        self.render_mode = _terms.checked_render_mode(render_mode, self.metadata)
        self._size = len(rules.sea.cells)
        self.observation_space = _terms.observation_space(rules)
        self.action_space = gymnasium.spaces.Discrete(self._size)
        self._first, self._kinds = first_observation(rules), kinds_of(rules)
        self._volley = _terms.volley_size(rules)
        self._stock = LayoutStock(rules, np.random.default_rng())

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        if self._stock.rng is not self.np_random:
            self._stock = LayoutStock(self.rules, self.np_random)
        layout, tables = self._stock.take(1)[0], position_tables(self.rules)
        self._squares: list[list[int]] = tables.squares[layout].tolist()
        self._water = tables.water[layout]
        self._ship_at = {square: ship for ship, squares in enumerate(self._squares) for square in squares}
        self._unhit = [ship.length for ship in self.rules.fleet]
        self._ships_left = len(self._unhit)
        self._steps_left = _terms.STEPS_PER_SQUARE * self._size
        self._aimed: list[int] = []
        self._sea, self._afloat = self._first["sea"].copy(), self._first["afloat"].copy()
        self._open = np.ones(self._size, np.int8)
        return {"sea": self._sea.copy(), "afloat": self._afloat.copy()}, {"action_mask": self._open.copy()}

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        square = index(action)
        if not 0 <= square < self._size:
            raise _terms.bad_action(self.rules, action)
        if self._open[square]:
            if self._volley == 1:
                self._land(square)
            else:
                self._aim(square)
        self._steps_left -= 1
        won = not self._ships_left
        observation = {"sea": self._sea.copy(), "afloat": self._afloat.copy()}
        return observation, -1.0, won, self._steps_left <= 0 and not won, {"action_mask": self._open.copy()}

    def action_masks(self) -> NDArray[np.bool_]:
        return self._open.astype(bool)

    def render(self) -> Any:
        return picture(self._sea) if self.render_mode else None

    def _aim(self, square: int) -> None:
        self._aimed.append(square)
        self._sea.ravel()[square] = self._open[square] = 0
        if len(self._aimed) == self._volley or not np.count_nonzero(self._open):
            for aimed in self._aimed:
                if self._ships_left:
                    self._land(aimed)
                elif not self._sea[MISS].flat[aimed]:  # The rest of a winning volley is dropped.
                    self._sea.ravel()[aimed] = self._open[aimed] = 1
            self._aimed.clear()

    def _land(self, square: int) -> None:
        sea, size = self._sea.ravel(), self._size
        sea[square] = self._open[square] = 0
        ship = self._ship_at.get(square)
        if ship is None:
            sea[MISS * size + square] = 1
            return
        sea[HIT * size + square] = 1
        self._unhit[ship] -= 1
        if self._unhit[ship]:
            return
        self._ships_left -= 1
        self._afloat[self._kinds[ship]] -= 1
        for wrecked in self._squares[ship]:
            sea[HIT * size + wrecked], sea[SUNK * size + wrecked] = 0, 1
        if self.rules.mark_water:
            water = self._water[ship]
            sea[OPEN * size :][water] = self._open[water] = 0
            sea[MISS * size :][water] = 1
