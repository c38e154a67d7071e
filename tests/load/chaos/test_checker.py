"""The checker passes an honest match, and names each fault that is planted in one."""

from random import Random

import pytest

from salvo._wire.game import encode_fleet
from salvo.load.chaos.checker import check_crash_loop, check_exits, check_match, check_output, check_set_aside
from salvo.load.chaos.history import History
from salvo.server.engine.clock import TimeControl, TimeoutPolicy
from salvo.server.engine.commands import Accept, ConfirmFleet, Expire, Fire, Void
from salvo.server.engine.decide import decide
from salvo.server.engine.events import Created, Event
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.match import replay
from salvo.server.engine.rules import CLASSIC, PRESETS, VOLLEY
from salvo.server.engine.view import view_event
from salvo.server.matches.entries import to_stored
from salvo.v1 import events_pb2, game_pb2
from salvo.v1.matches_pb2 import Command, ConfirmFleetRequest, FireRequest

MATCH = "m1"
SPECTATOR = None


class Played:
    """A match played through the engine, with its log and what each viewer sent and saw, open to editing."""

    def __init__(self, rules=CLASSIC, seat_0_times_out_at=None, void=False):
        rng = Random(1)
        clock = TimeControl(30_000, 2000, 0, TimeoutPolicy.FORFEIT)
        events = [Event(1000, Created(MATCH, rules, clock, ("ann", "bob")))]
        self.sent = {0: [], 1: [], SPECTATOR: []}
        self.withheld = {}
        self.voided = void

        def do(command, after=10):
            events.extend(decide(replay(events), command, events[-1].time_ms + after, rng))

        do(Accept("bob"))
        for seat in (0, 1):
            fleet = random_fleet(rules, rng)
            self.sent[seat].append(Command(confirm_fleet=ConfirmFleetRequest(fleet=encode_fleet(fleet))))
            do(ConfirmFleet(seat, fleet))
        while (match := replay(events)).outcome is None:
            side = match.sides[match.turn]
            if (match.turn, side.fired + 1) == (0, seat_0_times_out_at):
                do(Void() if void else Expire(), after=2000)
                break
            cells = rng.sample(rules.sea.cells_of(rules.sea.everything & ~side.closed), match.shots_due())
            aim = {"volley": map(str, cells)} if len(cells) > 1 else {"at": str(cells[0])}
            self.sent[match.turn].append(Command(fire=FireRequest(shot_number=side.fired + 1, **aim)))
            do(Fire(match.turn, tuple(cells)))
        self.log = messages(events)
        self.seen = {viewer: messages(view_event(event, viewer) for event in events) for viewer in self.sent}

    def everywhere(self, edit):
        for events in (self.log, *self.seen.values()):
            edit(events)
            for number, event in enumerate(events, 1):
                event.number = number

    def verdict(self):
        histories = []
        for viewer, events in self.seen.items():
            histories.append(History(viewer, self.withheld.get(viewer), self.voided))
            for command in self.sent[viewer]:
                histories[-1].send(command)
            for event in events:
                histories[-1].see(event)
        return {violation.check: violation.what for violation in check_match(MATCH, self.log, histories)}


def messages(events):
    return [events_pb2.Event.FromString(to_stored(*numbered)) for numbered in enumerate(events, 1)]


@pytest.mark.parametrize("rules", PRESETS.values(), ids=PRESETS)
def test_an_honest_match_passes(rules):
    assert Played(rules).verdict() == {}


def test_a_lost_move_is_caught():
    match = Played()
    lost = match.log.pop(10).shot
    assert f"shot at {lost.at} was acknowledged, and is not in the log" in match.verdict()["moves"]


def test_a_doubled_move_is_caught_even_if_everyone_saw_it_twice():
    match = Played()
    match.everywhere(
        lambda events: events.insert(10, events_pb2.Event.FromString(events[10].SerializeToString()))
    )
    verdict = match.verdict()
    assert "is in the log 2 times" in verdict["moves"]
    assert verdict.keys() == {"moves", "rules"}


def test_a_volley_that_lost_a_shot_or_landed_in_another_order_is_caught():
    match = Played(VOLLEY)
    match.everywhere(lambda events: events.pop(7))
    assert "rules" in match.verdict()
    match = Played(VOLLEY)
    match.sent[0][1].fire.volley.reverse()
    assert "which it never sent" in match.verdict()["moves"]


def test_a_move_that_nobody_sent_is_caught():
    match = Played()
    del match.sent[1][4]
    assert "seat 1's shot 4" in match.verdict()["moves"]


@pytest.mark.parametrize("viewer", [0, 1, SPECTATOR])
@pytest.mark.parametrize(
    ("numbers", "complaint"),
    [([12, 11], "event 12 where 11"), ([12], "event 12 where 11"), ([11, 11, 12], "event 11 where 12")],
    ids=["reordered", "missing", "repeated"],
)
def test_a_disturbed_feed_is_caught(viewer, numbers, complaint):
    match = Played()
    seen = match.seen[viewer]
    seen[10:12] = [seen[number - 1] for number in numbers]
    assert complaint in match.verdict()["feeds"]


def test_a_feed_that_stops_early_or_differs_is_caught():
    short, different = Played(), Played()
    short.seen[0].pop()
    different.seen[1][20].time_ms += 1
    assert "and the log has" in short.verdict()["feeds"]
    assert "event 21 that is not the log's" in different.verdict()["feeds"]


@pytest.mark.parametrize("viewer", [1, SPECTATOR])
def test_a_leaked_fleet_is_caught(viewer):
    match = Played()
    match.seen[viewer][2] = match.log[2]
    assert "was shown seat 0's fleet" in match.verdict()["secrecy"]


def test_a_ship_or_a_salt_in_a_log_or_a_metric_is_caught():
    placed = Played().log[2].fleet_confirmed
    output = {
        "ship": f'{{"event": "placed", "at": "{placed.fleet.ships[0].at}"}}',
        "salt": f'salvo_fleets{{salt="{placed.salt}"}} 1',
        "clean": f'{{"event": "serving", "commitment": "{placed.commitment}"}}',
    }
    assert [violation.where for violation in check_output(output, {placed.salt})] == ["ship", "salt"]


def test_a_loss_on_time_is_fair_only_at_the_shot_that_was_withheld():
    match = Played(seat_0_times_out_at=3)
    assert "seat 0 lost on time at shot 3 without stalling" in match.verdict()["clocks"]
    match.withheld = {0: 4}
    assert match.verdict().keys() == {"clocks"}
    match.withheld = {0: 3}
    assert match.verdict() == {}


def test_a_staller_must_get_all_its_time_and_must_lose():
    early, spared = Played(seat_0_times_out_at=3), Played()
    early.withheld = spared.withheld = {0: 3}
    early.everywhere(lambda events: setattr(events[-1], "time_ms", events[-1].time_ms - 1))
    assert early.verdict().keys() == {"rules"}
    assert spared.verdict() == {"clocks": "a seat stalled, and did not lose on time"}


def test_a_staller_that_outlasts_a_crash_loop_is_caught():
    assert check_crash_loop(MATCH, 5, lost=True) == []
    (violation,) = check_crash_loop(MATCH, 5, lost=False)
    assert violation.check == "clocks" and "through 5 crashes" in violation.what


def test_a_match_is_void_only_if_it_was_voided():
    void, sound = Played(seat_0_times_out_at=9, void=True), Played()
    assert void.verdict() == {}
    void.voided, sound.voided = False, True
    assert void.verdict() == {"damage": "it is void, and no one voided it"}
    assert sound.verdict() == {"damage": "it was voided, and did not end as void"}


def test_voiding_may_not_drop_an_acknowledged_shot():
    match = Played(seat_0_times_out_at=9, void=True)
    del match.log[-2]
    assert "was acknowledged, and is not in the log" in match.verdict()["moves"]


def test_damage_that_spreads_or_goes_unnoticed_is_caught():
    assert check_set_aside({"m1"}, damaged={"m1"}) == check_exits({}) == []
    assert [(each.where, each.what) for each in check_set_aside({"m2"}, damaged={"m1"})] == [
        ("m1", "it was not set aside"),
        ("m2", "it is sound, and was set aside"),
    ]
    assert check_exits({"replica-1": 1}) == [("damage", "replica-1", "it ended by itself, with status 1")]


def test_a_stuck_match_is_caught():
    match = Played()
    match.everywhere(lambda events: events.__delitem__(slice(30, None)))
    assert match.verdict() == {"progress": "it has no result after 30 events"}


def test_a_false_result_is_caught():
    match = Played()
    miss = next(index for index, event in enumerate(match.log) if event.shot.result == game_pb2.RESULT_MISS)
    match.everywhere(lambda events: setattr(events[miss].shot, "result", game_pb2.RESULT_HIT))
    assert match.verdict() == {"rules": f"event {miss + 1} is not what the engine decides"}
