"""A generated player notices what a server gets wrong, and says the same again after a reconnect."""

import pytest

from salvo.load.generator.plan import Plan
from salvo.load.generator.player import GeneratedPlayer
from salvo.load.generator.tally import LoadTally
from salvo.server.engine.refusal import Refusal
from salvo.server.engine.rules import CLASSIC
from salvo.v1.matches_pb2 import PlayResponse


def firing_player():
    """A player that has just fired, at time 1, the first shot of match "m"."""
    tally = LoadTally()
    player = GeneratedPlayer("guest", Plan(CLASSIC, 1, 0), tally)
    player.receive(PlayResponse(assigned=["m"]), 0)
    facts = [
        {"created": {}},
        {"accepted": {}},
        {"fleet_confirmed": {"seat": 0}},
        {"fleet_confirmed": {"seat": 1}},
        {"battle_started": {"first": 1}, "clock": {"turn": 1, "shot_number": 1}},
    ]
    events = [{"match_id": "m", "number": number, **fact} for number, fact in enumerate(facts, 1)]
    player.receive(PlayResponse(events=events, replies=[{"id": player.unsent.pop().id, "follow": {}}]), 1)
    return player, tally


def test_a_shot_is_sent_again_unchanged_and_timed_from_its_first_sending():
    player, tally = firing_player()
    [shot] = player.unsent
    player.resume(2)
    _, follow = player.unsent
    assert follow.follow.after == 5
    player.receive(PlayResponse(replies=[{"id": follow.id, "follow": {}}]), 3)
    assert player.unsent[-1] == shot

    miss = {"seat": 1, "at": shot.fire.at, "result": "RESULT_MISS"}
    landed = {"match_id": "m", "number": 6, "shot": miss, "clock": {"turn": 0}}
    player.receive(PlayResponse(events=[landed]), 4)
    assert (tally.shots, tally.errors) == (1, {})
    assert tally.latency_ms(50) == pytest.approx(3000, rel=0.01)


@pytest.mark.parametrize("number", [5, 7])
def test_a_repeated_or_skipped_event_is_an_error(number):
    player, tally = firing_player()
    with pytest.raises(Refusal, match="after event 5"):
        player.receive(PlayResponse(events=[{"match_id": "m", "number": number, "shot": {}}]), 2)
    assert tally.errors == {"EVENT_OUT_OF_ORDER": 1}


def test_a_refused_shot_is_an_error():
    player, tally = firing_player()
    player.receive(PlayResponse(replies=[{"match_id": "m", "error": {"code": "ERROR_CODE_TOO_LATE"}}]), 2)
    assert tally.errors == {"TOO_LATE": 1}


def test_a_shot_that_lands_on_another_square_is_an_error():
    player, tally = firing_player()
    elsewhere = "A1" if player.unsent[0].fire.at != "A1" else "A2"
    miss = {"seat": 1, "at": elsewhere, "result": "RESULT_MISS"}
    player.receive(
        PlayResponse(events=[{"match_id": "m", "number": 6, "shot": miss, "clock": {"turn": 0}}]), 2
    )
    assert tally.errors == {"WRONG_SQUARE": 1}
