from random import Random

import pytest

from salvo.cli.screens.draft_fleet import DraftFleet
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.rules import RUSSIAN


def test_a_whole_fleet_is_typed_though_ships_share_names():
    draft, wanted = DraftFleet(RUSSIAN), random_fleet(RUSSIAN, Random(1))
    draft.ships = random_fleet(RUSSIAN, Random(2))
    for ship in wanted:
        draft.put(str(ship))
    assert set(draft.ships) == set(wanted)
    for typed in ("canoe a1 h", "cruiser", "cruiser a1-a2", "cruiser a1-b2"):
        with pytest.raises(ValueError):
            draft.put(typed)
    assert set(draft.ships) == set(wanted)
