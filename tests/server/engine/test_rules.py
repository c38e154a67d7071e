"""Which values make a rule set."""

from dataclasses import replace

import pytest

from salvo.sdk import View
from salvo.server.engine.rules import CLASSIC, PRESETS, ShipClass, check_rules

RAFT = ShipClass("raft", 1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"width": 27}, "4 to 26 squares, not 27"),
        ({"height": 3}, "4 to 26 squares, not 3"),
        ({"fleet": ()}, "1 to 30 ships, not 0"),
        ({"fleet": (RAFT,) * 31}, "1 to 30 ships, not 31"),
        ({"fleet": (ShipClass("ark", 11),)}, "'ark' has 11"),
        ({"fleet": (ShipClass("ark", 0),)}, "'ark' has 0"),
        ({"fleet": (RAFT, ShipClass("raft", 2))}, "both called 'raft'"),
        ({"fleet": (ShipClass("raft\x1b[2J", 1),)}, "A ship's name"),
        ({"shots": 31}, "1 to 30 shots, not 31"),
        ({"mark_water": True}, "ships_may_touch"),
        ({"name": "a:b"}, "A rule set's name"),
        ({"name": "осень"}, "lower-case Latin letters"),
        ({"name": "volley"}, "name of a preset"),
    ],
)
def test_bad_rules_are_refused_with_their_cause(changes, cause):
    with pytest.raises(ValueError, match=cause):
        check_rules(replace(CLASSIC, **{"name": "autumn"} | changes))


def test_the_presets_and_the_largest_rules_pass():
    largest = replace(CLASSIC, name="x" * 32, width=26, height=26, fleet=(RAFT,) * 30, shots=30)
    assert [check_rules(rules) for rules in (largest, *PRESETS.values())] == [None] * 5


def test_a_program_may_still_build_rules_that_mark_water_among_touching_ships():
    view = View.from_picture("..........\n" * 10, rules=replace(CLASSIC, mark_water=True))
    assert view.rules.mark_water and len(view.open_cells) == 100
