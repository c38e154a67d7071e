"""Which fleets are legal, and what the others are told."""

import pickle
from collections import Counter
from itertools import combinations
from random import Random

import pytest

from salvo._wire.errors import decode_refusal, encode_refusal
from salvo._wire.statuses import status_details
from salvo.server.engine.cell import Cell
from salvo.server.engine.fleet import IllegalFleet, legal_fleet
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.rules import CLASSIC, PRESETS, RUSSIAN, SALVO
from salvo.server.engine.ship import Ship
from support.engine import FIVE_SHIPS, TEN_SHIPS, ships


def refusal(rules, fleet):
    with pytest.raises(IllegalFleet) as raised:
        legal_fleet(rules, fleet)
    return raised.value


def faults(rules, fleet):
    return {fault.kind: " ".join(map(str, fault.cells)) for fault in refusal(rules, fleet).faults}


def roster(rules, fleet):
    return Counter(f"{ship.name} {len(ship.cells)}" for ship in legal_fleet(rules, fleet))


def test_the_three_fleets():
    larger = {"battleship 4": 1, "cruiser 3": 2, "destroyer 2": 3}
    assert roster(SALVO, TEN_SHIPS) == {**larger, "submarine 1": 4}
    assert roster(RUSSIAN, TEN_SHIPS) == {**larger, "torpedo boat 1": 4}
    assert [*roster(CLASSIC, FIVE_SHIPS)] == [
        "carrier 5",
        "battleship 4",
        "cruiser 3",
        "submarine 3",
        "destroyer 2",
    ]


def test_a_legal_fleet_comes_back_named_ordered_and_shared():
    untidy = [Ship("", ship.cells[::-1]) for ship in FIVE_SHIPS[::-1]]
    fleet = legal_fleet(CLASSIC, untidy)
    assert [ship.at for ship in fleet] == ["F1-J1", "J3-J6", "A6-C6", "A5-C5", "B2-C2"]
    assert all(one is other for one, other in zip(fleet, legal_fleet(CLASSIC, fleet), strict=True))


def test_ships_may_lie_on_the_edges_and_do_not_touch_across_them():
    assert len(legal_fleet(SALVO, ships("G1-J1 A2-C2 J8-J10 A10-B10 J4-J5 A5-A6 A8 E10 G10 E5"))) == 10


def test_a_ship_does_not_wrap_round_to_the_next_row():
    assert faults(CLASSIC, [*FIVE_SHIPS[:4], Ship.parse("J8-K8")]) == {"off_sea": "K8"}
    assert faults(CLASSIC, [*FIVE_SHIPS[:4], Ship.parse("A10-A11")]) == {"off_sea": "A11"}
    assert faults(CLASSIC, [*FIVE_SHIPS[:4], Ship("", (Cell(7, 9), Cell(8, 0)))]) == {"not_straight": "J8 A9"}


@pytest.mark.parametrize("rules", [SALVO, RUSSIAN], ids=["salvo", "russian"])
@pytest.mark.parametrize(("at", "squares"), [("D2", "C2 D2"), ("A1", "A1 B2")])
def test_ten_ships_touch_neither_at_a_side_nor_at_a_corner(rules, at, squares):
    assert faults(rules, [*TEN_SHIPS[:9], Ship.parse(at)]) == {"touching": squares}


def test_one_ship_too_many():
    assert faults(CLASSIC, FIVE_SHIPS + ships("A9-B9")) == {"extra": "A9 B9"}


def test_the_right_squares_in_the_wrong_lengths():
    assert refusal(CLASSIC, ships("A1-E1 A2-D2 A3-D3 A4-B4 A5-B5")).message == (
        "The fleet has no place for A3-D3 (length 4) and A5-B5 (length 2). "
        "1 cruiser (length 3) and 1 submarine (length 3) are missing."
    )


def test_all_faults_are_given_at_once_and_survive_the_wire():
    fleet = [*ships("H1-K1 A1-C1 B1-B3 C4-D4 A9-E9"), Ship.parse("J9", "carrier")]
    assert faults(SALVO, fleet) == {
        "off_sea": "K1",
        "overlap": "B1",
        "touching": "B3 C4",
        "wrong_name": "J9",
        "extra": "A9 B9 C9 D9 E9",
        "missing": "",
    }
    sent = refusal(SALVO, fleet)
    assert decode_refusal(encode_refusal(sent)).faults == sent.faults
    assert pickle.loads(pickle.dumps(sent)).faults == sent.faults


@pytest.mark.parametrize("count", [100, 100_000])
def test_the_refusal_of_a_huge_fleet_is_small_plain_text(count):
    fleet = [Ship("\x1b[2J", run) for run in SALVO.sea.runs(2)[:100]] * (count // 100)
    assert len(status_details(refusal(SALVO, fleet))) < 4_000
    assert refusal(SALVO, fleet).message.isprintable()


@pytest.mark.parametrize("rules", PRESETS.values(), ids=PRESETS)
def test_moving_one_ship_is_judged_as_plain_geometry_says(rules):
    rng, verdicts = Random(2), set()
    for _ in range(300):
        fleet = list(random_fleet(rules, rng))
        moved = rng.randrange(len(fleet))
        fleet[moved] = Ship("", rng.choice(rules.sea.runs(len(fleet[moved].cells))))
        gaps = {
            min(max(abs(a.row - b.row), abs(a.column - b.column)) for a in one.cells for b in other.cells)
            for one, other in combinations(fleet, 2)
        }
        expected = {"overlap"} if 0 in gaps else set()
        if 1 in gaps and not rules.ships_may_touch:
            expected.add("touching")
        if expected:
            assert faults(rules, fleet).keys() == expected
        else:
            assert {ship.cells for ship in legal_fleet(rules, fleet)} == {ship.cells for ship in fleet}
        verdicts.add(bool(expected))
    assert verdicts == {True, False}
