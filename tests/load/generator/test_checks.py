"""A generated client counts one error for a doctored game, and none for the true one."""

from dataclasses import replace

import pytest

from salvo.load.generator.plan import Plan
from salvo.load.generator.player import GeneratedPlayer
from salvo.load.generator.spectator import Spectator
from salvo.load.generator.tally import LoadTally
from salvo.server.engine.refusal import Refusal
from salvo.server.engine.rules import CLASSIC, RUSSIAN
from salvo.v1.matches_pb2 import PlayResponse

THEIRS, OURS = {"ships": [{"at": "A1-A2"}]}, {"ships": [{"at": "J9-J10"}]}


def true_game():
    """As seat 1 sees it. Events 6 to 10 are the shots."""
    return [
        {"created": {}},
        {"accepted": {}},
        {"fleet_confirmed": {"seat": 0}},
        {"fleet_confirmed": {"seat": 1, "fleet": OURS}},
        {"battle_started": {"first": 0}, "clock": {"turn": 0}},
        {"shot": {"seat": 0, "at": "E5", "result": "RESULT_MISS"}, "clock": {"turn": 1}},
        {"shot": {"seat": 1, "at": "A1", "result": "RESULT_HIT"}, "clock": {"turn": 0}},
        {"shot": {"seat": 0, "at": "J9", "result": "RESULT_HIT"}, "clock": {"turn": 1}},
        {"shot": {"seat": 1, "at": "B7", "result": "RESULT_MISS"}, "clock": {"turn": 0}},
        {"shot": {"seat": 0, "at": "J10", "result": "RESULT_SUNK", "sunk_at": "J9-J10"}},
        {"ended": {"winner": 0, "reason": "REASON_FLEET_SUNK", "fleets": [THEIRS, OURS]}},
    ]


def frame(facts):
    return PlayResponse(events=[{"match_id": "m", "number": n, **fact} for n, fact in enumerate(facts, 1)])


def errors_in(facts, rules=CLASSIC):
    tally = LoadTally()
    player = GeneratedPlayer("guest", Plan(rules, 1, 0), tally)
    player.join("m")
    player.receive(frame(facts), 1)
    assert not player.busy
    return tally.errors


def test_a_true_game_has_no_error():
    assert not errors_in(true_game())


@pytest.mark.parametrize(
    ("number", "part", "change", "error"),
    [
        (6, "shot", {"result": "RESULT_HIT"}, "WRONG_RESULT"),
        (7, "shot", {"result": "RESULT_MISS"}, "WRONG_RESULT"),
        (8, "shot", {"result": "RESULT_MISS"}, "WRONG_RESULT"),
        (8, "shot", {"result": "RESULT_SUNK", "sunk_at": "J9-J10"}, "WRONG_RESULT"),
        (10, "shot", {"result": "RESULT_HIT"}, "WRONG_RESULT"),
        (10, "shot", {"sunk_at": "I10-J10"}, "WRONG_RESULT"),
        (5, "clock", {"turn": 1}, "WRONG_TURN"),
        (6, "clock", {"turn": 0}, "WRONG_TURN"),
        (8, "clock", {"turn": None}, "WRONG_TURN"),
        (9, "shot", {"seat": 0}, "WRONG_TURN"),
        (11, "ended", {"winner": 1}, "WRONG_WINNER"),
        (11, "ended", {"winner": None}, "WRONG_WINNER"),
    ],
)
def test_a_doctored_event_is_one_error(number, part, change, error):
    game = true_game()
    game[number - 1][part] |= change
    assert errors_in(game) == {error: 1}


@pytest.mark.parametrize(("number", "error"), [(7, "WRONG_TURN"), (10, "WRONG_WINNER")])
def test_a_missing_shot_is_noticed_even_if_the_rest_are_renumbered(number, error):
    game = true_game()
    del game[number - 1]
    assert errors_in(game) == {error: 1}


def test_whose_turn_follows_a_hit_depends_on_the_rules():
    assert errors_in(true_game(), RUSSIAN) == {"WRONG_TURN": 1}


@pytest.mark.parametrize(("shots", "errors"), [(2, {}), (3, {"WRONG_SHOT_COUNT": 1})])
def test_a_turn_must_have_as_many_shots_as_the_rules_give(shots, errors):
    *opening, e5, a1, j9, b7, j10, ended = true_game()
    for first in (e5, a1):
        first["shot"]["more"] = True
        del first["clock"]
    j9["clock"] = {"turn": 1, "shots": shots}
    assert errors_in([*opening, e5, j9, a1, b7, j10, ended], replace(CLASSIC, shots=2)) == errors


def test_a_spectator_notices_a_fleet_and_a_gap():
    tally = LoadTally()
    spectator = Spectator("spectator", tally)
    spectator.watch("m")
    gapped = frame(true_game())
    del gapped.events[6]
    with pytest.raises(Refusal, match="after event 6"):
        spectator.receive(gapped, 1)
    assert tally.errors == {"FLEET_SHOWN": 1, "EVENT_OUT_OF_ORDER": 1}
