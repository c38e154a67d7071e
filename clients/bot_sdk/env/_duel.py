"""A match of two seats on random fleets, played by the engine. Each seat sees only its own `View`.

A step names one square. A seat that names a closed one resigns, as a bot would.
"""

from operator import index
from random import Random
from typing import Any, SupportsIndex

import numpy as np
from gymnasium.spaces import Discrete, Space
from numpy.typing import NDArray
from pettingzoo import AECEnv

from salvo.sdk._game.view import View, aiming
from salvo.sdk.env import _terms
from salvo.sdk.env._observation import OPEN, Observation, observe, picture
from salvo.server.engine.cell import Cell
from salvo.server.engine.clock import FOR_BOTS
from salvo.server.engine.commands import Accept, Command, ConfirmFleet, Fire, Resign
from salvo.server.engine.decide import decide
from salvo.server.engine.events import Created, Ended, Event
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.match import apply, begin
from salvo.server.engine.rules import Rules

SEATS = ("seat_0", "seat_1")


class Duel(AECEnv):  # type: ignore[misc]
    metadata = {"name": "salvo_duel_v0", "render_modes": ["ansi", "human"], "is_parallelizable": False}  # noqa: RUF012

    def __init__(self, rules: Rules | str, render_mode: str | None) -> None:
        super().__init__()
        self.rules = _terms.playable_rules(rules)
        self.render_mode = _terms.checked_render_mode(render_mode, self.metadata)
        self.possible_agents = list(SEATS)
        self.observation_spaces = {agent: _terms.observation_space(self.rules) for agent in SEATS}
        self.action_spaces = {agent: Discrete(len(self.rules.sea.cells)) for agent in SEATS}
        self._rng = Random()

    def observation_space(self, agent: str) -> Space[Observation]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Discrete:
        return self.action_spaces[agent]

    def reset(self, seed: SupportsIndex | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._rng.seed(index(seed))
        self._match = begin(Event(0, Created("duel", self.rules, FOR_BOTS, SEATS)))
        self._aimed: tuple[Cell, ...] = ()
        self._do(Accept(SEATS[1]))
        for seat in 0, 1:
            self._do(ConfirmFleet(seat, random_fleet(self.rules, self._rng)))
        self.agents = list(SEATS)
        self.rewards = dict.fromkeys(SEATS, 0.0)
        self._cumulative_rewards = dict.fromkeys(SEATS, 0.0)
        self.terminations = dict.fromkeys(SEATS, False)
        self.truncations = dict.fromkeys(SEATS, False)
        self.infos: dict[str, dict[str, Any]] = {}
        self._seen: dict[str, Observation] = {}
        for seat in 0, 1:
            self._show(seat)
        self.agent_selection = SEATS[self._match.turn]

    def step(self, action: SupportsIndex) -> None:
        if self._match.outcome:
            self._was_dead_step(action)
            return
        seat, square = self._match.turn, index(action)
        if not 0 <= square < len(self.rules.sea.cells):
            raise _terms.bad_action(self.rules, action)
        aimed, self._aimed = (*self._aimed, self.rules.sea.cells[square]), ()
        if not self.action_masks()[square]:
            self._do(Resign(seat))
        elif len(aimed) == self._match.shots_due():
            self._do(Fire(seat, aimed))
        else:
            self._aimed = aimed
        self._show(seat)
        self.agent_selection = SEATS[self._match.turn]
        if isinstance(ended := self._match.outcome, Ended):
            self.rewards = {agent: 1.0 if each == ended.winner else -1.0 for each, agent in enumerate(SEATS)}
            self.terminations = dict.fromkeys(SEATS, True)
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Observation:
        return {name: array.copy() for name, array in self._seen[agent].items()}

    def action_masks(self) -> NDArray[np.bool_]:
        """The open squares of the seat on turn."""
        return np.array(self._seen[self.agent_selection]["sea"][OPEN], bool).ravel()

    def render(self) -> str | None:
        seas = (f"Shots of {agent}\n{picture(self._seen[agent]['sea'])}" for agent in SEATS)
        if self.render_mode == "human":
            print(*seas, sep="\n\n", end="\n\n")
        return "\n\n".join(seas) if self.render_mode == "ansi" else None

    def close(self) -> None:
        """There is nothing to release, but PettingZoo asks this of whatever renders."""

    def _do(self, command: Command) -> None:
        for event in decide(self._match, command, 0, self._rng):
            self._match = apply(self._match, event)

    def _show(self, seat: int) -> None:
        seen = self._seen[SEATS[seat]] = observe(aiming(View(self._match, seat), self._aimed))
        self.infos[SEATS[seat]] = {"action_mask": seen["sea"][OPEN].flatten()}
