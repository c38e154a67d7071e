"""Many hunts in numpy arrays, a row to each. A row goes exactly as a single hunt with its layout would.

A hunt that has ended starts again on the next step, which ignores its action and has a reward of 0.
What is returned is a copy, which later steps leave alone.
"""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from salvo._analysis.bits import Indices
from salvo.sdk.env import _terms
from salvo.sdk.env._layouts import LayoutStock, position_tables
from salvo.sdk.env._observation import (
    HIT,
    MISS,
    OPEN,
    PLANES,
    SUNK,
    Observation,
    first_observation,
    kinds_of,
    picture,
)
from salvo.server.engine.rules import Rules

MOST_HUNTS = 65_536
_WATER = -1


class HuntBatch(VectorEnv[Observation, ArrayLike, NDArray[Any]]):
    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, num_envs: int, rules: Rules | str = "classic", render_mode: str | None = None) -> None:
        if not 1 <= num_envs <= MOST_HUNTS:
            raise ValueError(f"A batch has 1 to {MOST_HUNTS:,} hunts, not {num_envs:,}.")
        self.num_envs = num_envs
        self.rules = rules = _terms.playable_rules(rules)
        self.render_mode = _terms.checked_render_mode(render_mode, self.metadata)
        self._size = len(rules.sea.cells)
        self.single_observation_space = _terms.observation_space(rules)
        self.single_action_space = Discrete(self._size)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._first, self._kinds = first_observation(rules), np.array(kinds_of(rules))
        self._lengths = np.array([ship.length for ship in rules.fleet])
        self._tables = position_tables(rules)
        self._stock: LayoutStock | None = None
        self._starts = np.arange(num_envs) * len(PLANES) * self._size
        self._sea = np.zeros((num_envs, *self._first["sea"].shape), np.int8)
        self._afloat = np.zeros((num_envs, len(self._first["afloat"])), np.int8)
        self._layouts = np.zeros((num_envs, len(rules.fleet)), np.intp)
        self._unhit = np.zeros_like(self._layouts)
        self._ship_at = np.zeros((num_envs, self._size), np.int8)
        self._aimed = np.zeros((num_envs, _terms.volley_size(rules)), np.intp)
        self._named, self._due, self._ships_left, self._steps_left = np.zeros((4, num_envs), np.intp)
        self._ended = np.zeros(num_envs, bool)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """One seed serves the whole batch. `options["reset_mask"]` chooses the hunts to start again."""
        super().reset(seed=seed)
        if self._stock is None:
            options = None
        if self._stock is None or self._stock.rng is not self.np_random:
            self._stock = LayoutStock(self.rules, self.np_random)
        rows = np.arange(self.num_envs)[(options or {}).get("reset_mask", slice(None))]
        self._begin(rows, self._stock.take(len(rows)))
        self._ended[rows] = False
        return self._observation(), self._info()

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        if self._stock is None:
            raise RuntimeError("Call reset() before step().")
        squares, ended = self._checked(actions), self._ended
        rows = np.flatnonzero(self._sea.take(self._starts + squares) > ended)
        (self._land if self._aimed.shape[1] == 1 else self._aim)(rows, squares[rows])
        self._steps_left -= 1
        if len(rows := np.flatnonzero(ended)):
            self._begin(rows, self._stock.take(len(rows)))
        won = self._ships_left == 0
        self._ended = won | (self._steps_left == 0)
        return self._observation(), ended - 1.0, won, self._ended ^ won, self._info()

    def action_masks(self) -> NDArray[np.bool_]:
        return self._sea[:, OPEN].astype(bool).reshape(self.num_envs, -1)

    def render(self) -> tuple[Any, ...] | None:
        return tuple(map(picture, self._sea)) if self.render_mode else None

    def _checked(self, actions: ArrayLike) -> Indices:
        squares = np.asarray(actions)
        if squares.shape != (self.num_envs,) or squares.dtype.kind not in "iu":
            given = f"{squares.dtype} of shape {squares.shape}"
            raise ValueError(f"A step takes {self.num_envs:,} whole numbers, one for each hunt, not {given}.")
        for extreme in squares.min(), squares.max():
            if not 0 <= extreme < self._size:
                raise _terms.bad_action(self.rules, extreme)
        return squares.astype(np.intp, copy=False)

    def _observation(self) -> Observation:
        return {"sea": self._sea.copy(), "afloat": self._afloat.copy()}

    def _info(self) -> dict[str, Any]:
        mask = self._sea[:, OPEN].copy().reshape(self.num_envs, -1)
        return {"action_mask": mask, "_action_mask": np.ones(self.num_envs, bool)}

    def _begin(self, rows: Indices, layouts: Indices) -> None:
        self._sea[rows], self._afloat[rows] = self._first["sea"], self._first["afloat"]
        self._layouts[rows], self._unhit[rows], self._ships_left[rows] = (
            layouts,
            self._lengths,
            len(self._kinds),
        )
        self._ship_at[rows] = _WATER
        squares = self._tables.squares.take(layouts, axis=0) + (rows * self._size)[:, None, None]
        self._ship_at.ravel()[squares] = np.arange(len(self._kinds), dtype=np.int8)[:, None]
        self._named[rows], self._due[rows] = 0, min(self._aimed.shape[1], self._size)
        self._steps_left[rows] = _terms.STEPS_PER_SQUARE * self._size

    def _aim(self, rows: Indices, squares: Indices) -> None:
        sea = self._sea.ravel()
        sea[self._starts[rows] + squares] = 0
        self._aimed[rows, self._named[rows]] = squares
        self._named[rows] += 1
        full = rows[self._named[rows] == self._due[rows]]
        for shot in range(self._due[full].max(initial=0)):
            rows = full[shot < self._due[full]]
            squares, going = self._aimed[rows, shot], self._ships_left[rows] > 0
            dropped = (self._starts[rows] + squares)[~going]  # The rest of a winning volley.
            sea[dropped] = 1 - sea[dropped + MISS * self._size]
            self._land(rows[going], squares[going])
        self._named[full] = 0
        self._due[full] = np.minimum(self._aimed.shape[1], self._sea[full, OPEN].sum(axis=(1, 2)))

    def _land(self, rows: Indices, squares: Indices) -> None:
        # Flat indices, as numpy follows one array of them several times faster than two.
        sea, unhit, size = self._sea.ravel(), self._unhit.ravel(), self._size
        ships, at = self._ship_at.take(rows * size + squares), self._starts[rows] + squares
        hit = ships != _WATER
        sea[at], sea[at + np.where(hit, HIT * size, MISS * size)] = 0, 1
        hits = np.flatnonzero(hit)
        struck = rows[hits] * len(self._kinds) + ships[hits]
        unhit[struck] -= 1
        sunk = struck[unhit[struck] == 0]
        rows, kinds = sunk // len(self._kinds), self._kinds[sunk % len(self._kinds)]
        self._ships_left[rows] -= 1
        self._afloat[rows, kinds] -= 1
        starts, positions = self._starts[rows, None], self._layouts.take(sunk)
        wrecks = starts + self._tables.squares.take(positions, axis=0)
        sea[HIT * size :][wrecks], sea[SUNK * size :][wrecks] = 0, 1
        if self.rules.mark_water:
            water = starts + self._tables.water.take(positions, axis=0)
            sea[water], sea[MISS * size :][water] = 0, 1
