"""Whole games on many seas, with OpenSpiel's battleship as an independent referee."""

import re
from dataclasses import replace
from random import Random

import pyspiel
import pytest

from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.rules import CLASSIC
from support.engine import EngineMatch, random_rules

RESULTS = {"W": "miss", "H": "hit", "S": "sunk"}


def refereed_rules(rng):
    """OpenSpiel has single shots, ships that may touch and fit both ways, and seas of up to 10 by 10."""
    drawn = random_rules(rng, longest_side=10)
    fleet = tuple(ship for ship in drawn.fleet if ship.length <= min(drawn.width, drawn.height))
    return replace(CLASSIC, width=drawn.width, height=drawn.height, fleet=fleet or CLASSIC.fleet[-1:])


def referee_of(rules):
    game = {
        "board_width": rules.width,
        "board_height": rules.height,
        "ship_sizes": f"[{';'.join(str(ship.length) for ship in rules.fleet)}]",
        "ship_values": f"[{';'.join('1' for _ in rules.fleet)}]",
        "num_shots": len(rules.sea.cells),
        "allow_repeated_shots": False,
        "loss_multiplier": 1.0,
    }
    return pyspiel.load_game("battleship", game).new_initial_state()


@pytest.mark.parametrize("seed", range(50))
def test_results_turns_and_winner_agree_with_openspiel(seed):
    rng = Random(seed)
    rules = CLASSIC if seed < 15 else refereed_rules(rng)
    fleets = [random_fleet(rules, rng), random_fleet(rules, rng)]
    table, referee = EngineMatch(rules).in_battle(fleets), referee_of(rules)
    square = rules.sea.cells.index
    for pair in zip(*fleets, strict=True):
        for ship in pair:
            # The referee numbers its actions by square: shots, horizontal placements, then vertical ones.
            bow, stern = ship.cells[0], ship.cells[-1]
            action = square(bow) + len(rules.sea.cells) * (1 if bow.row == stern.row else 2)
            assert action in referee.legal_actions()
            referee.apply_action(action)

    while not referee.is_terminal():
        seat = referee.current_player()
        assert (table.match.outcome, table.match.turn) == (None, seat)
        open_cells = rules.sea.cells_of(rules.sea.everything & ~table.match.sides[seat].closed)
        assert [square(cell) for cell in open_cells] == referee.legal_actions()
        shot = table.fire(rng.choice(open_cells))
        referee.apply_action(square(shot.cell))
        assert shot.result == RESULTS[re.findall(r":([WHS])", referee.information_state_string(seat))[-1]]

    ended = table.match.outcome
    lead = ended.ships_sunk[0] - ended.ships_sunk[1]
    assert referee.returns() == [lead, -lead]
    assert referee.returns()[ended.winner] > 0
