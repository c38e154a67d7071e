"""What one seat did over a run, in space that does not grow with the number of games."""

import math
from collections import Counter
from typing import NamedTuple

from salvo.sdk._arena.series import ArenaGame
from salvo.server.engine.cell import Cell
from salvo.server.engine.rules import Rules

OPENING_SHOTS = 20
WORST_GAMES = 4


class _Badness(NamedTuple):
    thrown_away: bool
    lost: bool
    misses: int


class SeatTally:
    def __init__(self, name: str, seat: int, rules: Rules) -> None:
        self.name, self.seat, self.rules = name, seat, rules
        self.games = self.wins = self.errors = 0
        self.shots_to_win: Counter[int] = Counter()
        self.fired: Counter[int] = Counter()
        self.opened: Counter[int] = Counter()
        self.placed: Counter[Cell] = Counter()
        self.worst: list[ArenaGame] = []

    def add(self, game: ArenaGame) -> None:
        shots = game.shots[self.seat]
        self.games += 1
        self.errors += any(fault.seat == self.seat for fault in game.faults)
        if game.winner == self.seat:
            self.wins += 1
            if game.played_out:
                self.shots_to_win[len(shots)] += 1
        self.fired.update(shots)
        self.opened.update(shots[:OPENING_SHOTS])
        self.placed.update(cell for ship in game.fleets[self.seat] for cell in ship.cells)
        self.worst = sorted([*self.worst, game], key=self._badness, reverse=True)[:WORST_GAMES]

    def score(self) -> tuple[float, float | None]:
        """Mean shots and its standard error. A lost game counts as every square, so crashing never pays."""
        counts = self.shots_to_win + Counter({len(self.rules.sea.cells): self.games - self.wins})
        mean = sum(shots * count for shots, count in counts.items()) / self.games
        scatter = sum((shots - mean) ** 2 * count for shots, count in counts.items())
        return mean, math.sqrt(scatter / (self.games - 1) / self.games) if self.games > 1 else None

    def _badness(self, game: ArenaGame) -> _Badness:
        """Games thrown away by a fault, then losses, then wins; within each, the most misses first."""
        lost, width = game.winner != self.seat, self.rules.width
        ships = {row * width + column for ship in game.fleets[1 - self.seat] for row, column in ship.cells}
        return _Badness(lost and not game.played_out, lost, len(set(game.shots[self.seat]) - ships))
