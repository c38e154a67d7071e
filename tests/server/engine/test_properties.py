"""What holds for any sequence of commands, sensible or not."""

import json
from collections import Counter
from contextlib import suppress
from functools import cache
from random import Random

import pytest

from salvo._wire.events import decode_event, encode_fact
from salvo.server.engine.cell import Cell
from salvo.server.engine.commands import Accept, ConfirmFleet, Expire, Fire, Resign, Void, Withdraw
from salvo.server.engine.events import BattleStarted, Ended, Reason, Shot, Withdrawal, Withdrawn, turns_of
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.match import Phase, apply, begin, replay
from salvo.server.engine.records.positions import positions
from salvo.server.engine.records.reader import read_record
from salvo.server.engine.records.record import match_record
from salvo.server.engine.records.verify import verify
from salvo.server.engine.refusal import Refusal
from salvo.server.engine.rules import CLASSIC, PRESETS
from salvo.server.engine.soundness import half_done, may_follow
from salvo.server.engine.view import view_event, view_match
from support.engine import AUTO_SHOT, FIVE_SHIPS, FORFEIT, EngineMatch, random_rules, ships


def any_command(table, rng):
    seat = rng.randrange(2)
    if rng.random() < (0.002 if table.match.phase is Phase.BATTLE else 0.02):
        return rng.choice([Resign(seat), Withdraw(seat), Void()])
    if rng.random() < 0.05:
        fleet = random_fleet(table.rules, rng)[rng.random() < 0.2 :]
        return rng.choice([ConfirmFleet(seat, fleet), Accept(rng.choice(["ada", "bob", "bob", "eve"]))])
    if rng.random() < 0.05:
        return Expire()
    number = rng.choice([0, 0, max(0, table.match.sides[seat].fired + rng.randrange(-1, 3))])
    sea = table.rules.sea
    open_cells = sea.cells_of(sea.everything & ~table.match.sides[seat].closed)
    count = table.match.shots_due() + rng.choice([0] * 8 + [-1, 1])
    cells = rng.sample(open_cells, max(0, min(count, len(open_cells))))
    if cells and rng.random() < 0.3:
        cells[-1] = Cell(rng.randrange(sea.height + 1), rng.randrange(sea.width + 1))
    return Fire(seat, tuple(cells), number)


@cache
def finished_tables():
    """Matches driven to their end by random commands, delays and outages, and then pestered some more."""
    tables = []
    for seed in range(160):
        rng = Random(seed)
        rules = random_rules(rng) if seed % 3 else rng.choice([*PRESETS.values()])
        control = rng.choice([FORFEIT, AUTO_SHOT])
        table, afterwards = EngineMatch(rules, control, first=rng.choice([None, 0, 1]), seed=seed), 30
        pace = rng.choices([10, 400, 5_000, 200_000], [10, 5, 4, 1])[0]
        while afterwards:
            table.now += rng.randrange(pace)
            if rng.random() < 0.002:
                table.outages += ((table.now, table.now + 9_000),)
                table.now += 9_001
            command = any_command(table, rng)
            if table.match.phase is Phase.CHALLENGE and rng.random() < 0.3:
                command = Accept("bob")
            with suppress(Refusal):
                table.do(command)
            afterwards -= table.match.outcome is not None
        tables.append(table)
    return tables


def test_the_random_matches_end_in_every_way():
    assert {table.match.outcome.reason for table in finished_tables()} == {*Reason, *Withdrawal}


def test_a_match_starts_at_most_once_ends_once_and_is_then_silent():
    for table in finished_tables():
        kinds = Counter(type(event.fact) for event in table.log)
        assert kinds[BattleStarted] <= 1
        assert kinds[Ended] + kinds[Withdrawn] == 1
        assert table.log[-1].fact == table.match.outcome


def test_every_shot_is_in_turn_new_and_truthfully_answered():
    for table in finished_tables():
        rules, ended = table.rules, table.match.outcome
        closed, sunk, turn = (set(), set()), [0, 0], table.match.terms.first
        for volley in turns_of(table.match.shots):
            due = min(
                rules.shots or len(rules.fleet) - sunk[1 - turn], len(rules.sea.cells) - len(closed[turn])
            )
            for shot in volley:
                assert shot.seat == turn and sunk[turn] < len(rules.fleet)
                assert shot.cell not in closed[turn]
                closed[turn].add(shot.cell)
                ship = next((ship for ship in ended.fleets[1 - turn] if shot.cell in ship.cells), None)
                down = ship is not None and closed[turn].issuperset(ship.cells)
                assert (shot.result, shot.sunk) == (
                    ("sunk", ship) if down else ("hit" if ship else "miss", None)
                )
                sunk[turn] += down
            assert len(volley) == due or (len(volley) < due and sunk[turn] == len(rules.fleet))
            wrecks = [cell for shot in volley if shot.sunk and rules.mark_water for cell in shot.sunk.cells]
            closed[turn].update(rules.sea.cells_of(rules.sea.halo(rules.sea.mask(wrecks))))
            hit = any(shot.result != "miss" for shot in volley)
            turn = turn if hit and rules.fire_again_on_hit else 1 - turn
        if isinstance(ended, Ended):
            assert list(ended.ships_sunk) == sunk
            assert (ended.winner is None) == (ended.reason == "voided")
            wiped_out = [seat for seat in (0, 1) if sunk[seat] == len(rules.fleet)]
            assert wiped_out == ([ended.winner] if ended.reason == "fleet_sunk" else [])


def test_no_seat_is_charged_more_than_it_had_or_than_passed():
    for table in finished_tables():
        match = begin(table.log[0])
        for event in table.log[1:]:
            assert 0 <= event.charged_ms <= match.allowed()
            if match.volley:
                assert (event.time_ms, event.charged_ms, event.credited_ms) == (match.since, 0, 0)
            elif isinstance(event.fact, Shot) and not event.fact.automatic:
                assert event.charged_ms + event.credited_ms == event.time_ms - match.since
            before, match = match, apply(match, event)
            assert all(
                0 <= new.reserve <= old.reserve for old, new in zip(before.sides, match.sides, strict=True)
            )


def test_a_log_is_sound_and_is_half_done_inside_a_volley():
    for table in finished_tables():
        match = None
        for event in table.log:
            assert may_follow(match, event.fact)
            if isinstance(shot := event.fact, Shot):
                assert not may_follow(match, shot._replace(more=not shot.more))
            match = apply(match, event) if match else begin(event)
            assert half_done(match) or not (isinstance(shot, Shot) and shot.more)


def test_a_record_reads_back_verifies_and_shows_the_same_position():
    for table in finished_tables():
        if isinstance(table.match.outcome, Ended):
            record = read_record(json.loads(json.dumps(match_record(table.match))))
            verify(record)
            assert record.rules == table.rules
            shown = positions(record)[-1]
            assert [side.closed for side in shown.sides] == [side.closed for side in table.match.sides]


def test_a_log_survives_the_wire_and_replays_to_the_same_state():
    for table in finished_tables():
        received = []
        for event in table.log:
            message = encode_fact(event.fact)
            message.time_ms, message.charged_ms, message.credited_ms = (
                event.time_ms,
                event.charged_ms,
                event.credited_ms,
            )
            received.append(decode_event(type(message).FromString(message.SerializeToString()), "m1"))
        assert received == table.log
        assert replay(received) == table.match


@pytest.mark.parametrize("viewer", [0, 1, None])
def test_a_viewer_that_applies_what_it_sees_holds_its_view_of_the_match(viewer):
    for table in finished_tables():
        match = seen = begin(table.log[0])
        for event in table.log[1:]:
            match, seen = apply(match, event), apply(seen, view_event(event, viewer))
            assert seen == view_match(match, viewer)


@pytest.mark.parametrize(("viewer", "alike"), [(0, True), (None, True), (1, False)])
def test_where_unhit_ships_lie_shows_only_to_their_seat(viewer, alike):
    def seen(enemy_fleet, seed):
        table = EngineMatch(CLASSIC, seed=seed).accepted()
        table.do(ConfirmFleet(1, enemy_fleet))
        table.rng.seed(0)
        table.do(ConfirmFleet(0, FIVE_SHIPS))
        table.after("B2", "A10", "C2", "F1")
        everything = repr(
            [view_match(table.match, viewer), *(view_event(event, viewer) for event in table.log)]
        )
        return everything.replace(table.match.sides[1].placed.commitment, "")

    assert (seen(FIVE_SHIPS, seed=1) == seen(ships("F1-F5 A8-D8 H3-H5 J7-J9 B2-C2"), seed=2)) is alike
