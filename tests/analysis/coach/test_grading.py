import json
import pickle
from dataclasses import replace
from random import Random
from statistics import fmean, stdev

import pytest

from salvo._analysis.coach import Mistake, grade, turns
from salvo._analysis.odds import odds
from salvo.load.bench.coach import house_games
from salvo.server.engine.commands import Resign
from salvo.server.engine.events import Result
from salvo.server.engine.records.reader import read_record
from salvo.server.engine.records.record import match_record, record_of
from salvo.server.engine.rules import CLASSIC, SALVO, VOLLEY, ShipClass
from support.engine import AUTO_SHOT, EngineMatch, cells, random_rules, ships

SMALL = replace(CLASSIC, name="small", width=6, height=6, fleet=CLASSIC.fleet[1:3] + CLASSIC.fleet[4:])


def resigned(game):
    """The grade of the game as a file would tell it, once seat 1 has given up."""
    game.do(Resign(1))
    return grade(read_record(json.loads(json.dumps(match_record(game.match)))))


def last_shot(rules, squares):
    graded = resigned(EngineMatch(rules).in_battle().after(*squares.split()))
    return [each for each in graded.shots if each.shot.seat == 0][-1]


def test_the_first_shot_is_graded_by_the_published_odds_of_the_empty_sea():
    corner = last_shot(CLASSIC, "A1")
    assert (corner.chance, corner.best_chance) == pytest.approx((0.08, 0.2136), abs=1e-5)
    assert corner.exact and corner.best_at in cells("E5 E6 F5 F6")
    assert corner.reason == "the ships afloat had more room elsewhere: A1 had 8% and E5 had 21%"


def test_a_near_miss_of_the_likeliest_square_is_no_mistake():
    near = last_shot(CLASSIC, "D4")
    assert near.chance < near.best_chance
    assert (near.cost, near.mistake, near.reason) == (0, None, "")


def test_a_difference_within_the_error_costs_nothing(monkeypatch):
    monkeypatch.setattr(turns, "odds", lambda known, effort: odds(known)._replace(exact=False, error=0.07))
    corner = last_shot(CLASSIC, "A1")
    assert (corner.cost, corner.mistake) == (0, None)


def test_odds_too_rough_to_judge_by_give_no_accuracy(monkeypatch):
    monkeypatch.setattr(turns, "odds", lambda known, effort: odds(known)._replace(exact=False, error=0.5))
    (record,) = house_games(("random", "random"), SMALL, 1, 1)
    graded = grade(record)
    assert [seat.accuracy for seat in graded.seats] == [None, None]
    assert graded.verdict().startswith("The odds were too rough")


@pytest.mark.parametrize(
    ("rules", "squares", "mistake", "reason"),
    [
        (CLASSIC, "A2 B1 A1", Mistake.NO_FIT, "no ship afloat fits at A1;"),
        (SALVO, "B2 C3", Mistake.NO_FIT, "no ship afloat fits at C3;"),
        (SALVO, "B2 C2 D3", Mistake.NO_FIT, "D3 touches a sunk ship"),
        (CLASSIC, "J4 A9", Mistake.LEFT_HIT, "the hit at J4 was left for 1 shot:"),
        (CLASSIC, "J4 A9 I4 C9 E9 G9", Mistake.LEFT_HIT, "the hit at J4 was left for 3 shots:"),
        (CLASSIC, "G1 G2", Mistake.POOR_FOLLOW_UP, "the ship hit at G1 was unlikely to lie this way:"),
    ],
)
def test_a_mistake_has_its_reason(rules, squares, mistake, reason):
    graded = last_shot(rules, squares)
    assert graded.mistake is mistake
    assert graded.reason.startswith(reason)
    assert (graded.cost == 1) == (mistake is Mistake.NO_FIT)


def test_a_volley_is_judged_on_what_was_known_before_it():
    game = EngineMatch(VOLLEY).in_battle()
    game.volley("C5 A1 E5 F6 E6")
    hit, corner, *middle = resigned(game).shots
    assert hit.shot.result is Result.HIT
    assert corner.chance == pytest.approx(0.08, abs=1e-5)
    assert corner.mistake is Mistake.POOR_SEARCH
    assert corner.reason.endswith("had 21%, but was not in the volley")
    assert [each.cost for each in middle] == [0, 0, 0]


def test_a_volley_is_not_blamed_for_having_more_shots_than_there_are_good_squares():
    rules = replace(SMALL, fleet=(ShipClass("destroyer", 2),), shots=3)
    game = EngineMatch(rules).in_battle([ships("A1-B1")] * 2)
    for squares in ("A1 D4 C3", "D4 C3 E5", "F6 A2 B1"):
        game.volley(squares)
    assert [(each.chance, each.cost) for each in grade(record_of(game.match)).shots[-3:]] == [
        (0, 0),
        (0.5, 0),
        (0.5, 0),
    ]


def test_automatic_shots_are_not_the_players():
    game = EngineMatch(CLASSIC, AUTO_SHOT).in_battle()
    game.fire("J4")
    game.run_out_of_time()
    game.run_out_of_time()
    graded = resigned(game)
    chosen, _, automatic = graded.shots
    assert automatic.chance < automatic.best_chance / 2
    assert (automatic.cost, automatic.mistake) == (0, None)
    assert [seat.accuracy for seat in graded.seats] == [pytest.approx(100 * (1 - chosen.cost)), None]


def test_a_game_without_shots_has_a_grade():
    graded = resigned(EngineMatch(CLASSIC).accepted())
    assert graded.as_json()["seats"] == [{"luck": 0, "accuracy": None}] * 2
    assert graded.verdict().startswith("The game ended before a fleet was sunk.")


def test_unfinished_and_impossible_games_are_refused():
    game = EngineMatch(CLASSIC).in_battle().after("A1")
    with pytest.raises(ValueError, match="unfinished"):
        grade(record_of(game.match))
    game.do(Resign(0))
    record = record_of(game.match)
    with pytest.raises(ValueError, match="shot 1: A1 is given as hit"):
        grade(record._replace(shots=(record.shots[0]._replace(result=Result.HIT), *record.shots[1:])))


@pytest.mark.parametrize("seed", range(6))
def test_a_grade_adds_up_under_any_rules(seed):
    (record,) = house_games(("hunter", "random"), random_rules(Random(seed), longest_side=6), 1, seed)
    graded = pickle.loads(pickle.dumps(grade(record)))
    told = json.loads(json.dumps(graded.as_json(), allow_nan=False))
    assert [shot["at"] for shot in told["shots"]] == [str(shot.cell) for shot in record.shots]
    assert all(0 <= shot["chance"] <= shot["best_chance"] <= 1 for shot in told["shots"])
    for number, seat in enumerate(graded.seats):
        chances = sum(shot["chance"] for shot in told["shots"] if shot["seat"] == number)
        assert seat.luck == pytest.approx(seat.hits - chances)
        assert 0 <= seat.accuracy <= 100 if seat.shots else seat.accuracy is None
    zero, one = graded.seats
    assert len(graded.running) == len(record.shots) + 1
    assert (graded.split.lead, graded.split.luck) == pytest.approx(
        (zero.hits - one.hits, zero.luck - one.luck)
    )
    assert graded.split.play * (one.wasted - zero.wasted) >= 0


def test_luck_averages_zero_and_accuracy_orders_the_house_bots():
    seats = {
        bot: [seat for record in house_games((bot, bot), SMALL, 12, seed) for seat in grade(record).seats]
        for seed, bot in enumerate(["random", "hunter", "density"])
    }
    random, hunter, density = (fmean(seat.accuracy for seat in each) for each in seats.values())
    assert random + 10 < hunter < density - 2
    for luck in ([seat.luck for seat in each] for each in seats.values()):
        assert abs(fmean(luck)) < 3 * stdev(luck) / len(luck) ** 0.5


def test_play_decides_a_game_between_unequal_bots():
    games = [grade(record) for record in house_games(("density", "random"), SMALL, 6, 1)]
    assert fmean(game.split.play for game in games) > fmean(game.split.lead for game in games) / 2 > 0
    assert sum(game.verdict().startswith("Play decided it.") for game in games) >= 4
