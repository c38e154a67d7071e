"""What one bot did over a run, in space that does not grow with the number of games."""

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


class SeatedGame(NamedTuple):
    game: ArenaGame
    seat: int


class BotTally:
    def __init__(self, name: str, rules: Rules) -> None:
        self.name, self.rules = name, rules
        self.games = self.wins = self.errors = 0
        self.shots_to_win: Counter[int] = Counter()
        self.fired: Counter[int] = Counter()
        self.opened: Counter[int] = Counter()
        self.placed: Counter[Cell] = Counter()
        self.worst: list[SeatedGame] = []

    def add(self, game: ArenaGame, seat: int) -> None:
        shots = game.shots[seat]
        self.games += 1
        self.errors += any(fault.seat == seat for fault in game.faults)
        if game.winner == seat:
            self.wins += 1
            if game.played_out:
                self.shots_to_win[len(shots)] += 1
        self.fired.update(shots)
        self.opened.update(shots[:OPENING_SHOTS])
        self.placed.update(cell for ship in game.fleets[seat] for cell in ship.cells)
        self.worst = sorted([*self.worst, SeatedGame(game, seat)], key=self._badness, reverse=True)[
            :WORST_GAMES
        ]

    def score(self) -> tuple[float, float | None]:
        """Mean shots and its standard error. A lost game counts as every square, so crashing never pays."""
        counts = self.shots_to_win + Counter({len(self.rules.sea.cells): self.games - self.wins})
        mean = sum(shots * count for shots, count in counts.items()) / self.games
        scatter = sum((shots - mean) ** 2 * count for shots, count in counts.items())
        return mean, math.sqrt(scatter / (self.games - 1) / self.games) if self.games > 1 else None

    def _badness(self, seated: SeatedGame) -> _Badness:
        """Games thrown away by a fault, then losses, then wins; within each, the most misses first."""
        game, seat = seated
        lost, width = game.winner != seat, self.rules.width
        ships = {row * width + column for ship in game.fleets[1 - seat] for row, column in ship.cells}
        return _Badness(lost and not game.played_out, lost, len(set(game.shots[seat]) - ships))
