"""From the challenge to the first turn."""

import hashlib

import pytest

from salvo.server.engine.cell import Cell
from salvo.server.engine.commands import Accept, ConfirmFleet, Expire, Fire, Resign, Void, Withdraw
from salvo.server.engine.events import Accepted, BattleStarted, FleetConfirmed, Withdrawal, Withdrawn
from salvo.server.engine.fleet import legal_fleet
from salvo.server.engine.match import Phase
from salvo.server.engine.rules import CLASSIC
from salvo.server.engine.view import view_event
from support.engine import FIVE_SHIPS, EngineMatch, ships

OTHER_FLEET = ships("A1-E1 A2-D2 A3-C3 A4-C4 A5-B5")


def test_only_the_challenged_player_accepts():
    table = EngineMatch(CLASSIC)
    assert table.refusal(Accept("ada")).code == table.refusal(Accept("eve")).code == "FORBIDDEN"
    assert table.refusal(ConfirmFleet(0, FIVE_SHIPS)).code == "WRONG_PHASE"
    assert table.do(Accept("bob")) == [Accepted(("ada", "bob"))]
    assert table.do(Accept("bob")) == []
    assert table.refusal(Withdraw(0)).code == "WRONG_PHASE"


def test_an_invitation_goes_to_whoever_accepts_first():
    table = EngineMatch(CLASSIC, players=("ada", ""))
    assert table.do(Accept("eve")) == [Accepted(("ada", "eve"))]
    assert table.refusal(Accept("bob")).code == "FORBIDDEN"


@pytest.mark.parametrize(
    ("command", "reason"), [(Withdraw(0), "cancelled"), (Withdraw(1), "declined"), (Void(), "cancelled")]
)
def test_a_withdrawn_challenge_stays_closed(command, reason):
    table = EngineMatch(CLASSIC)
    assert table.do(command) == [Withdrawn(reason)]
    assert table.do(command) == []
    assert table.refusal(Accept("bob")).code == "MATCH_OVER"


def test_an_unanswered_challenge_expires():
    table = EngineMatch(CLASSIC)
    table.now = table.match.terms.answer_ms
    assert table.refusal(Accept("bob")).code == "TOO_LATE"
    assert table.do(Expire()) == [Withdrawn(Withdrawal.EXPIRED)]


@pytest.mark.parametrize("early", [0, 1])
def test_seats_place_in_either_order_and_firing_starts_once_both_have(early):
    table = EngineMatch(CLASSIC).accepted()
    assert [type(fact) for fact in table.do(ConfirmFleet(early, FIVE_SHIPS))] == [FleetConfirmed]
    assert table.refusal(Fire(early, (Cell(0, 0),))).code == "WRONG_PHASE"
    assert [type(fact) for fact in table.do(ConfirmFleet(1 - early, FIVE_SHIPS))] == [
        FleetConfirmed,
        BattleStarted,
    ]
    assert table.do(ConfirmFleet(0, FIVE_SHIPS)) == table.do(ConfirmFleet(1, FIVE_SHIPS)) == []


def test_an_illegal_fleet_can_be_mended_but_a_confirmed_one_is_final():
    table = EngineMatch(CLASSIC).accepted()
    assert table.refusal(ConfirmFleet(0, FIVE_SHIPS[1:])).code == "ILLEGAL_FLEET"
    table.do(ConfirmFleet(0, FIVE_SHIPS))
    assert table.refusal(ConfirmFleet(0, OTHER_FLEET)).code == "FLEET_IS_FINAL"


def test_a_seat_that_is_late_gets_a_random_layout_and_is_told_which():
    table = EngineMatch(CLASSIC).accepted()
    table.do(ConfirmFleet(0, FIVE_SHIPS))
    table.now = 29_999
    assert table.do(Expire()) == []
    table.now = 30_000
    assert table.refusal(ConfirmFleet(1, FIVE_SHIPS)).code == "TOO_LATE"
    placed, started = table.do(Expire())
    assert (placed.seat, placed.automatic, started) == (1, True, BattleStarted(0))
    assert view_event(table.log[-2], 1).fact.fleet == legal_fleet(CLASSIC, placed.fleet)
    assert view_event(table.log[-2], 0).fact.fleet == ()
    assert table.refusal(ConfirmFleet(1, FIVE_SHIPS)).code == "TOO_LATE"


def test_two_late_seats_get_layouts_of_their_own():
    table = EngineMatch(CLASSIC).accepted()
    zero, one, _ = table.run_out_of_time()
    assert zero.fleet != one.fleet
    assert table.match.phase is Phase.BATTLE


def test_the_first_seat_is_drawn_unless_the_terms_name_it_as_in_a_rematch():
    def firsts(first):
        return [EngineMatch(CLASSIC, first=first, seed=seed).in_battle().match.turn for seed in range(100)]

    assert 35 < sum(firsts(None)) < 65
    assert (set(firsts(0)), set(firsts(1))) == ({0}, {1})


def test_a_seat_may_resign_before_the_battle():
    table = EngineMatch(CLASSIC).accepted()
    table.do(ConfirmFleet(0, FIVE_SHIPS))
    (ended,) = table.do(Resign(1))
    assert (ended.winner, ended.fleets) == (0, (legal_fleet(CLASSIC, FIVE_SHIPS), ()))


def test_a_commitment_is_a_salted_hash_of_the_fleet():
    zero, one = (side.placed for side in EngineMatch(CLASSIC).in_battle().match.sides)
    fleet = "battleship J3-J6,carrier F1-J1,cruiser A5-C5,destroyer B2-C2,submarine A6-C6"
    assert one.commitment == hashlib.sha256(f"salvo-fleet-1\nm1\n1\n{one.salt}\n{fleet}".encode()).hexdigest()
    assert zero.salt != one.salt


def test_a_late_seat_takes_the_layout_that_was_drawn_beforehand():
    table = EngineMatch(CLASSIC).accepted()
    table.do(ConfirmFleet(0, FIVE_SHIPS))
    table.now, layout = table.match.deadline(()), legal_fleet(CLASSIC, OTHER_FLEET)
    confirmed, _ = table.do(Expire(layouts=(layout,)))
    assert (confirmed.seat, confirmed.fleet, confirmed.automatic) == (1, layout, True)
