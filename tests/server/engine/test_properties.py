"""What holds for any sequence of commands, sensible or not."""

from collections import Counter
from contextlib import suppress
from functools import cache
from random import Random

import pytest

from salvo._wire.events import decode_event, encode_fact
from salvo.server.engine.cell import Cell
from salvo.server.engine.commands import Accept, ConfirmFleet, Expire, Fire, Resign, Void, Withdraw
from salvo.server.engine.events import BattleStarted, Ended, Reason, Shot, Withdrawal, Withdrawn
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.match import Phase, apply, begin, replay
from salvo.server.engine.refusal import Refusal
from salvo.server.engine.rules import CLASSIC, PRESETS
from salvo.server.engine.view import view_event, view_match
from support.engine import AUTO_SHOT, FIVE_SHIPS, FORFEIT, EngineMatch, ships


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
    return Fire(seat, (Cell(rng.randrange(11), rng.randrange(11)),), number)


@cache
def finished_tables():
    """Matches driven to their end by random commands, delays and outages, and then pestered some more."""
    tables = []
    for seed in range(120):
        rng = Random(seed)
        rules, control = rng.choice([*PRESETS.values()]), rng.choice([FORFEIT, AUTO_SHOT])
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
        fired, sunk, turn = (set(), set()), [0, 0], table.match.terms.first
        for shot in table.match.shots:
            assert shot.seat == turn
            assert shot.cell not in fired[turn]
            fired[turn].add(shot.cell)
            ship = next((ship for ship in ended.fleets[1 - turn] if shot.cell in ship.cells), None)
            down = ship is not None and fired[turn].issuperset(ship.cells)
            assert (shot.result, shot.sunk) == (("sunk", ship) if down else ("hit" if ship else "miss", None))
            sunk[turn] += down
            turn = turn if ship and rules.fire_again_on_hit else 1 - turn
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
            if isinstance(event.fact, Shot) and not event.fact.automatic:
                assert event.charged_ms + event.credited_ms == event.time_ms - match.since
            before, match = match, apply(match, event)
            assert all(
                0 <= new.reserve <= old.reserve for old, new in zip(before.sides, match.sides, strict=True)
            )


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
