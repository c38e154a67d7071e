"""Whole classic games, with OpenSpiel's battleship as an independent referee."""

import re
from random import Random

import pyspiel
import pytest

from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.rules import CLASSIC
from support.engine import EngineMatch

GAME = {
    "board_width": 10,
    "board_height": 10,
    "ship_sizes": "[5;4;3;3;2]",
    "ship_values": "[1;1;1;1;1]",
    "num_shots": 100,
    "allow_repeated_shots": False,
    "loss_multiplier": 1.0,
}
RESULTS = {"W": "miss", "H": "hit", "S": "sunk"}


def square(cell):
    return cell.row * 10 + cell.column


@pytest.mark.parametrize("seed", range(25))
def test_results_turns_and_winner_agree_with_openspiel(seed):
    rng = Random(seed)
    fleets = [random_fleet(CLASSIC, rng), random_fleet(CLASSIC, rng)]
    table, referee = (
        EngineMatch(CLASSIC).in_battle(fleets),
        pyspiel.load_game("battleship", GAME).new_initial_state(),
    )
    for pair in zip(*fleets, strict=True):
        for bow, second, *_ in (ship.cells for ship in pair):
            # The referee numbers its actions: 100 shots, 100 horizontal placements, 100 vertical ones.
            action = square(bow) + (100 if bow.row == second.row else 200)
            assert action in referee.legal_actions()
            referee.apply_action(action)

    while not referee.is_terminal():
        seat = referee.current_player()
        assert (table.match.outcome, table.match.turn) == (None, seat)
        open_cells = CLASSIC.sea.cells_of(CLASSIC.sea.everything & ~table.match.sides[seat].closed)
        assert [square(cell) for cell in open_cells] == referee.legal_actions()
        shot = table.fire(rng.choice(open_cells))
        referee.apply_action(square(shot.cell))
        assert shot.result == RESULTS[re.findall(r":([WHS])", referee.information_state_string(seat))[-1]]

    ended = table.match.outcome
    lead = ended.ships_sunk[0] - ended.ships_sunk[1]
    assert referee.returns() == [lead, -lead]
    assert referee.returns()[ended.winner] > 0
