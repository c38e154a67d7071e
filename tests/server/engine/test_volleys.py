"""Several shots in one turn. The enemy's destroyer lies at B2-C2, and row 10 is empty."""

from dataclasses import replace

import pytest

from salvo.server.engine.commands import Fire
from salvo.server.engine.events import Ended
from salvo.server.engine.match import replay
from salvo.server.engine.records.reader import read_record
from salvo.server.engine.records.record import match_record, record_of
from salvo.server.engine.records.verify import Discrepancy, verify
from salvo.server.engine.rules import CLASSIC, RUSSIAN, VOLLEY, ShipClass
from support import game_logs
from support.engine import AUTO_SHOT, EngineMatch, cells, picture, ships

MISSES = "A10 B10 C10 D10 E10"
POND = replace(CLASSIC, name="pond", width=4, height=4, fleet=(ShipClass("sloop", 2),), shots=7)


def pond():
    return EngineMatch(POND).in_battle([ships("C4-D4")] * 2)


def test_shots_land_in_order_and_a_lost_ship_costs_a_shot():
    table = EngineMatch(VOLLEY).in_battle()
    shots = table.volley("C2 A10 B2 F1 B10")
    assert [shot.result for shot in shots] == ["hit", "miss", "sunk", "hit", "miss"]
    assert [shot.more for shot in shots] == [True, True, True, True, False]
    assert (table.match.turn, table.match.shots_due()) == (1, 4)


@pytest.mark.parametrize(
    ("squares", "code", "cause"),
    [
        ("B2", "BAD_REQUEST", "has 5 shots, and you named 1"),
        ("B2 C2 D2 E2 F2 G2", "BAD_REQUEST", "you named 6"),
        ("B2 C2 D2 E2 B2", "ALREADY_FIRED", "B2 is named twice"),
        ("B2 C2 D2 E2 C10", "ALREADY_FIRED", "C10 was your shot 3"),
        ("B2 C2 D2 E2 K1", "OFF_THE_SEA", "K1"),
    ],
)
def test_one_fault_refuses_the_whole_volley(squares, code, cause):
    table = EngineMatch(VOLLEY).in_battle()
    table.volley(MISSES)
    table.volley(MISSES)
    refusal = table.refusal(Fire(0, cells(squares)))
    assert refusal.code == code and cause in refusal.message


def test_water_is_marked_after_the_volley_and_any_hit_keeps_the_turn():
    table = EngineMatch(replace(RUSSIAN, shots=4)).in_battle()
    assert [shot.result for shot in table.volley("B2 C2 D2 E1")] == ["hit", "sunk", "miss", "miss"]
    assert table.match.turn == 0
    assert table.tracking_grid(rows=3, columns=5) == picture("""
        ~ ~ ~ ~ ~
        ~ # # ~ .
        ~ ~ ~ ~ .
    """)
    assert table.refusal(Fire(0, cells("A10 B10 C10 A1"))).code == "MARKED_WATER"


def test_a_turn_has_no_more_shots_than_open_squares():
    table = pond()
    for squares in ["A1 B1 C1 D1 A2 B2 C2"] * 2 + ["D2 A3 B3 C3 D3 A4 B4"] * 2:
        table.volley(squares)
    assert (table.match.shots_due(), table.match.allowed()) == (2, 2 * 1_000 + 5_000)


def test_the_rest_of_a_winning_volley_is_dropped_and_it_can_be_sent_again():
    table, squares = pond(), "C4 D4 A1 B1 C1 D1 A2"
    assert table.refusal(Fire(0, cells("C4 D4 A1 B1 C1 D1 E1"))).code == "OFF_THE_SEA"
    _, last, ended = table.volley(squares)
    assert (last.result, last.more, ended.winner) == ("sunk", False, 0)
    assert table.do(Fire(0, cells(squares), 1)) == []


def test_only_the_same_volley_with_the_same_number_is_a_repeat():
    table = EngineMatch(VOLLEY).in_battle()
    table.volley(MISSES, 1)
    assert table.do(Fire(0, cells(MISSES), 1)) == []
    for squares, number in [("A10", 1), (f"{MISSES} F10", 1), ("B10 A10 C10 D10 E10", 1), ("D10 E10", 4)]:
        assert table.refusal(Fire(0, cells(squares), number)).code == "WRONG_SHOT_NUMBER"


def test_a_turn_has_the_shot_time_for_each_of_its_shots():
    table = EngineMatch(VOLLEY).in_battle()
    table.now = 5 * 1_000 + 300
    table.volley("B2 C2 A10 B10 C10")
    assert [event.charged_ms for event in table.log[-5:]] == [5_300, 0, 0, 0, 0]
    assert table.match.sides[0].reserve == 4_700
    table.now += 4 * 1_000 + 5_000
    assert table.refusal(Fire(1, cells("A1 A2 A3 A4"))).code == "TOO_LATE"
    table.now -= 1
    table.volley("A10 B10 C10 D10")
    table.run_out_of_time()
    record = record_of(replay([table.log[0]._replace(time_ms=1), *table.log[1:]]))
    assert "had 1.0 s a shot and the 4.7 s left in reserve" in record.last_turn()


def test_an_automatic_volley_counts_as_one_automatic_shot():
    table = EngineMatch(replace(CLASSIC, shots=4), AUTO_SHOT).in_battle()
    for _ in range(4):
        assert [shot.automatic for shot in table.run_out_of_time()] == [True] * 4
    *shots, ended = table.run_out_of_time()
    assert (len(shots), type(ended), ended.winner, ended.reason) == (4, Ended, 1, "timeout")


def test_only_a_record_of_volleys_takes_the_second_format():
    assert (game_logs.record_of("classic")["format"], game_logs.record_of("volley")["format"]) == (1, 2)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda shots: shots[1].pop("more"), "shot 2: The turn has more shots"),
        (lambda shots: shots[4].update(more=True), "shot 5: The turn ends"),
        (lambda shots: shots[2].update(automatic=True), "shot 3: A volley is automatic as a whole"),
        (lambda shots: shots.pop(), "stops in the middle of a volley"),
    ],
)
def test_a_record_with_a_broken_volley_fails(edit, cause):
    record = match_record(replay(game_logs.log_of("volley", "resigned")))
    edit(record["shots"])
    with pytest.raises(Discrepancy, match=cause):
        verify(read_record(record))
