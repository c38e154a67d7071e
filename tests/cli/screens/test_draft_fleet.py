from random import Random

import pytest

from salvo.cli.screens.draft_fleet import DraftFleet
from salvo.sdk import Ship
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.rules import RUSSIAN, Rules, ShipClass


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


def test_a_ship_is_not_turned_off_a_narrow_sea():
    draft = DraftFleet(Rules("strait", (ShipClass("barge", 6),), True, False, True, False, 12, 4))
    draft.ships = (Ship.parse("A1-F1")._replace(name="barge"),)
    draft.move(draft.bow, turn=True)
    assert draft.ships[0].at == "A1-F1"
