"""Clocks, with one second a shot and five in reserve."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from salvo.server.engine.cell import Cell
from salvo.server.engine.clock import FOR_BOTS, FOR_PEOPLE, credit, runs_out
from salvo.server.engine.commands import ConfirmFleet, Expire, Fire
from salvo.server.engine.rules import CLASSIC, RUSSIAN
from support.engine import AUTO_SHOT, FIVE_SHIPS, EngineMatch


def reserves(table):
    return [side.reserve for side in table.match.sides]


def test_bots_forfeit_and_people_are_fired_for():
    assert (FOR_BOTS.policy, FOR_PEOPLE.policy) == ("forfeit", "auto_shot")


def test_only_an_overrun_draws_on_the_reserve():
    table = EngineMatch(CLASSIC).in_battle()
    table.now += 400
    table.fire("A10")
    table.now += 2_500
    table.fire("A10")
    assert [event.charged_ms for event in table.log[-2:]] == [400, 2_500]
    assert reserves(table) == [5_000, 3_500]
    assert table.match.time_left(table.now + 100) == 5_900


def test_an_extra_shot_has_its_own_time():
    table = EngineMatch(RUSSIAN).in_battle()
    table.now += 900
    table.fire("B2")
    assert (table.match.turn, table.match.time_left(table.now)) == (0, 6_000)


def test_the_clock_runs_on_through_a_refused_shot():
    table = EngineMatch(CLASSIC).in_battle()
    table.now += 900
    table.refusal(Fire(0, (Cell(10, 10),)))
    table.now += 900
    table.fire("A1")
    assert reserves(table) == [4_200, 5_000]


def test_at_every_instant_either_the_shot_or_the_deadline_wins():
    table = EngineMatch(CLASSIC).in_battle()
    table.now = 5_999
    assert table.do(Expire()) == []
    assert table.fire("A10").result == "miss"
    table.now += 6_000
    assert table.refusal(Fire(1, (Cell(0, 0),))).code == "TOO_LATE"
    assert table.do(Expire())[0][:2] == (0, "timeout")


def test_the_third_automatic_shot_in_a_row_is_fired_and_loses():
    table = EngineMatch(CLASSIC, AUTO_SHOT).in_battle()
    for reply in ("A10", "B10"):
        (shot,) = table.run_out_of_time()
        assert shot.automatic
        table.fire(reply)
    assert reserves(table) == [0, 5_000]
    assert table.refusal(Fire(0, (shot.cell,), number=2)).code == "TOO_LATE"
    shot, ended = table.run_out_of_time()
    assert (shot.automatic, ended.winner, ended.reason) == (True, 1, "timeout")


def test_a_shot_of_its_own_starts_a_seats_count_again():
    table = EngineMatch(CLASSIC, AUTO_SHOT).in_battle()
    replies = iter(CLASSIC.sea.cells[90:])
    for _ in range(2):
        for _ in range(2):
            assert len(table.run_out_of_time()) == 1
            table.fire(next(replies))
        table.fire(CLASSIC.sea.cells_of(CLASSIC.sea.everything & ~table.match.sides[0].closed)[0])
        table.fire(next(replies))


def test_a_third_automatic_shot_that_sinks_the_last_ship_wins():
    table = EngineMatch(CLASSIC, AUTO_SHOT).in_battle()
    carrier = CLASSIC.sea.mask(FIVE_SHIPS[0].cells[:3])
    zero, one = table.match.sides
    three_squares_left = replace(
        zero, closed=CLASSIC.sea.everything ^ carrier, hits=one.ships ^ carrier, sunk=4
    )
    table.match = replace(table.match, sides=(three_squares_left, one))
    for reply in ("A10", "B10"):
        table.run_out_of_time()
        table.fire(reply)
    assert table.run_out_of_time()[1][:2] == (0, "fleet_sunk")


def test_an_outage_is_not_charged():
    table = EngineMatch(CLASSIC).in_battle()
    table.outages, table.now = ((500, 60_500),), 60_800
    assert table.do(Expire()) == []
    table.fire("A10")
    assert (table.log[-1].charged_ms, table.log[-1].credited_ms, reserves(table)) == (
        800,
        60_000,
        [5_000, 5_000],
    )
    assert table.match.deadline(table.outages) == table.now + 6_000


def test_an_outage_extends_placement():
    table = EngineMatch(CLASSIC).accepted()
    table.outages, table.now = ((10_000, 100_000),), 119_999
    assert not table.do(ConfirmFleet(0, FIVE_SHIPS))[0].automatic
    assert table.match.deadline(table.outages) == 120_000


@pytest.mark.parametrize("start", [6_000, 7_000])
def test_an_outage_does_not_save_a_seat_whose_time_had_run_out(start):
    table = EngineMatch(CLASSIC).in_battle()
    table.outages, table.now = ((start, 60_000),), 60_000
    assert table.do(Expire())[0].reason == "timeout"


@settings(derandomize=True, deadline=None, database=None)
@given(st.sets(st.integers(0, 60), max_size=8), st.integers(0, 40), st.integers(1, 20))
def test_credit_and_deadline_agree_with_counting_milliseconds(edges, since, allowed):
    edges = sorted(edges)
    outages = tuple(zip(edges[::2], edges[1::2], strict=False))
    up = [tick for tick in range(since, 100) if not any(start <= tick < end for start, end in outages)]
    assert runs_out(outages, since, allowed) == up[allowed - 1] + 1
    for now in range(since, 100):
        assert credit(outages, since, now) == now - since - sum(tick < now for tick in up)
