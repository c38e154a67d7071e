"""Random classic games in the engine and in OpenSpiel, both driven from Python.

    python -m salvo.load.bench.playouts

Each side places both fleets at random, then lists the open squares and draws
one, until a fleet is sunk. Rounds alternate and count CPU time, so that other
work on the machine weighs on both alike.
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from random import Random
from typing import Any

from salvo.server.engine.clock import FOR_BOTS
from salvo.server.engine.commands import Accept, Command, ConfirmFleet, Fire
from salvo.server.engine.decide import decide
from salvo.server.engine.events import Created, Event
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.match import apply, begin
from salvo.server.engine.rules import CLASSIC

ROUNDS = 15
GAMES_IN_A_ROUND = 20

_OPENSPIEL_RULES = {
    "board_width": CLASSIC.width,
    "board_height": CLASSIC.height,
    "ship_sizes": f"[{';'.join(str(ship.length) for ship in CLASSIC.fleet)}]",
    "ship_values": f"[{';'.join('1' for _ in CLASSIC.fleet)}]",
    "num_shots": len(CLASSIC.sea.cells),
    "allow_repeated_shots": False,
}

Playout = Callable[[Random], int]
"""Plays one game, and counts its shots."""


def engine_playout(rng: Random) -> int:
    sea = CLASSIC.sea
    match = begin(Event(0, Created("playout", CLASSIC, FOR_BOTS, ("one", "other"))))
    opening: list[Command] = [Accept("other"), *(ConfirmFleet(s, random_fleet(CLASSIC, rng)) for s in (0, 1))]
    for command in opening:
        for event in decide(match, command, 0, rng):
            match = apply(match, event)
    while match.outcome is None:
        cell = rng.choice(sea.cells_of(sea.everything & ~match.sides[match.turn].closed))
        for event in decide(match, Fire(match.turn, (cell,)), 0, rng):
            match = apply(match, event)
    return len(match.shots)


def openspiel_playout() -> Playout:
    return partial(_play_openspiel, import_module("pyspiel").load_game("battleship", _OPENSPIEL_RULES))


def _play_openspiel(game: Any, rng: Random) -> int:
    state = game.new_initial_state()
    while not state.is_terminal():
        state.apply_action(rng.choice(state.legal_actions()))
    return int(state.move_number()) - 2 * len(CLASSIC.fleet)


def _microseconds_a_shot(playout: Playout, rng: Random) -> float:
    started = time.process_time()
    shots = sum(playout(rng) for _ in range(GAMES_IN_A_ROUND))
    return (time.process_time() - started) / shots * 1e6


def main() -> None:
    try:
        playouts = engine_playout, openspiel_playout()
    except ModuleNotFoundError:
        sys.exit("This benchmark needs OpenSpiel: pip install open-spiel")
    rng = Random(0)
    # The first round warms caches, and is dropped.
    _, *rounds = ([_microseconds_a_shot(playout, rng) for playout in playouts] for _ in range(ROUNDS + 1))
    for name, costs in zip(("Salvo", "OpenSpiel"), zip(*rounds, strict=True), strict=True):
        print(f"{name}: {statistics.median(costs):.1f} µs of CPU for a shot")
    ratios = sorted(theirs / ours for ours, theirs in rounds)
    print(
        f"Salvo plays {statistics.median(ratios):.2f} times as fast as OpenSpiel "
        f"(median of {ROUNDS} rounds, from {ratios[0]:.2f} to {ratios[-1]:.2f})"
    )


if __name__ == "__main__":
    main()
