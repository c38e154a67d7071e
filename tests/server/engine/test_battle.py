"""Shots, turns and endings under each rule set of single shots."""

import json
from dataclasses import replace

import pytest

from salvo.server.engine.cell import Cell
from salvo.server.engine.commands import Fire, Resign, Void
from salvo.server.engine.commitment import commitment
from salvo.server.engine.fleet import legal_fleet
from salvo.server.engine.records.record import match_record
from salvo.server.engine.rules import CLASSIC, ORIGINAL_RULES, RUSSIAN, SALVO
from salvo.server.engine.ship import Ship
from salvo.server.engine.view import view_match
from support.engine import AUTO_SHOT, EngineMatch, picture, usual_fleet

every_preset = pytest.mark.parametrize("rules", ORIGINAL_RULES, ids=lambda rules: rules.name)


def battle(rules):
    return EngineMatch(rules).in_battle()


def shot_at(at, seat=0, number=0):
    return Fire(seat, (Cell.parse(at),), number)


@every_preset
def test_a_miss_passes_the_turn(rules):
    table = battle(rules)
    assert (table.fire("A10").result, table.match.turn) == ("miss", 1)


@pytest.mark.parametrize(("rules", "turn"), [(SALVO, 1), (RUSSIAN, 0), (CLASSIC, 1)])
def test_who_fires_after_a_hit_and_after_a_sinking(rules, turn):
    table = battle(rules)
    assert (table.fire("B2").result, table.match.turn) == ("hit", turn)
    table = battle(rules).after("B2")
    assert (table.fire("C2").result, table.match.turn) == ("sunk", turn)


@pytest.mark.parametrize(("rules", "name"), [(SALVO, None), (RUSSIAN, None), (CLASSIC, "destroyer")])
def test_only_classic_names_a_ship_that_is_hit(rules, name):
    shot = battle(rules).fire("B2")
    assert (shot.ship, shot.sunk) == (name, None)


@every_preset
def test_a_sunk_ship_is_named_and_shown(rules):
    shot = battle(rules).after("C2").fire("B2")
    assert (shot.ship, str(shot.sunk)) == ("destroyer", "destroyer B2-C2")


def test_of_two_damaged_ships_that_touch_only_the_sunk_one_is_shown():
    table = battle(CLASSIC).after("A5", "A6", "B6", "B5")
    assert str(table.fire("C5").sunk) == "cruiser A5-C5"


def test_russian_closes_the_water_round_a_ship_only_when_it_sinks():
    table = battle(RUSSIAN).after("B2")
    assert table.tracking_grid(rows=3, columns=5) == picture("""
        . . . . .
        . # . . .
        . . . . .
    """)
    assert table.after("C2").tracking_grid(rows=4, columns=5) == picture("""
        ~ ~ ~ ~ .
        ~ # # ~ .
        ~ ~ ~ ~ .
        . . . . .
    """)
    assert table.refusal(shot_at("A1")).code == "MARKED_WATER"


def test_marked_water_does_not_cross_the_edge():
    assert battle(RUSSIAN).after("G1", "H1", "I1", "J1").tracking_grid(rows=3, columns=10) == picture("""
        . . . . . ~ # # # #
        . . . . . ~ ~ ~ ~ ~
        . . . . . . . . . .
    """)


@pytest.mark.parametrize("rules", [SALVO, CLASSIC], ids=["salvo", "classic"])
def test_elsewhere_the_water_round_a_sunk_ship_stays_open(rules):
    table = battle(rules).after("B2", "C2")
    assert table.tracking_grid(rows=3, columns=4) == picture("""
        . . . .
        . # # .
        . . . .
    """)
    assert table.fire("A1").result == "miss"


def test_the_switches_decide_and_not_the_name():
    table = battle(replace(CLASSIC, fire_again_on_hit=True, hit_names_ship=False))
    assert (table.fire("B2").ship, table.match.turn) == (None, 0)


@every_preset
def test_refused_shots(rules):
    table = battle(rules).after("B2", "C2")
    assert table.refusal(shot_at("E9", seat=1)).code == "NOT_YOUR_TURN"
    for cell in (Cell(0, 10), Cell(10, 0), Cell(-1, 0)):
        assert table.refusal(Fire(0, (cell,))).code == "OFF_THE_SEA"
    assert str(table.refusal(shot_at("C2"))) == (
        "ALREADY_FIRED: C2 was your shot 2 (sunk). Choose an open square; it is still your turn."
    )
    assert (table.match.turn, table.match.sides[0].sunk) == (0, 1)


def test_a_miss_sent_again_after_a_reconnect_gives_no_extra_turn():
    table = battle(RUSSIAN)
    table.do(shot_at("A10", number=1))
    assert table.do(shot_at("A10", number=1)) == []
    assert table.refusal(shot_at("B10", number=1)).code == "WRONG_SHOT_NUMBER"
    assert table.refusal(shot_at("B10", number=2)).code == "NOT_YOUR_TURN"
    table.fire("A10")
    assert table.refusal(shot_at("A10", number=2)).code == "ALREADY_FIRED"
    assert table.refusal(shot_at("B10", number=3)).code == "WRONG_SHOT_NUMBER"


@every_preset
def test_sinking_the_whole_fleet_wins_and_shows_both_fleets(rules):
    fleet = legal_fleet(rules, usual_fleet(rules))
    *squares, last = (cell for ship in fleet for cell in ship.cells)
    table = battle(rules).after(*squares)
    winning_shot = Fire(0, (last,), len(squares) + 1)
    _, ended = table.do(winning_shot)
    assert ended[:4] == (0, "fleet_sunk", (len(fleet), 0), (fleet, fleet))
    assert table.do(winning_shot) == []
    assert table.refusal(shot_at("E9", seat=1)).code == table.refusal(Resign(0)).code == "MATCH_OVER"


@pytest.mark.parametrize("seat", [0, 1])
def test_a_seat_resigns_in_or_out_of_turn(seat):
    table = battle(CLASSIC).after("B2", "C2")
    assert table.do(Resign(seat))[0][:3] == (1 - seat, "resigned", (1, 0))
    assert table.do(Resign(seat)) == table.do(Void()) == []
    assert table.refusal(Resign(1 - seat)).code == "MATCH_OVER"


def test_a_voided_match_has_no_winner():
    assert battle(CLASSIC).do(Void())[0][:2] == (None, "voided")


def test_every_viewer_writes_the_same_record():
    table = EngineMatch(CLASSIC, AUTO_SHOT).in_battle().after("B2")
    (automatic,) = table.run_out_of_time()
    with pytest.raises(ValueError, match="no record"):
        match_record(table.match)
    table.do(Resign(1))
    record = json.loads(json.dumps(match_record(table.match)))
    assert all(match_record(view_match(table.match, viewer)) == record for viewer in (0, 1, None))
    header = ("format", "id", "rules", "players", "first", "winner", "reason", "ships_sunk", "rated")
    assert [record[key] for key in header] == [
        1,
        "m1",
        "classic",
        ["ada", "bob"],
        0,
        0,
        "resigned",
        [0, 0],
        False,
    ]
    assert record["shots"][:2] == [
        {"seat": 0, "at": "B2", "result": "hit", "ship": "destroyer"},
        {"seat": 1, "at": "J10", "result": "miss"},
    ]
    assert (record["shots"][2]["at"], record["shots"][2]["automatic"]) == (str(automatic.cell), True)
    assert record["rule_set"]["fleet"][0] == {"name": "carrier", "length": 5}
    fleet = tuple(Ship.parse(ship["at"], ship["ship"]) for ship in record["fleets"][1])
    assert commitment("m1", 1, record["salts"][1], fleet) == record["commitments"][1]
