"""The stated error rates, by simulation. Each case is a way in which real games depend on one another."""

from random import Random

import pytest

from salvo.sdk._arena.series import SERIES_GAMES
from salvo.sdk._arena.verdict import ERROR_RATE, MOST_GAMES, SequentialTest, elo, fixed_estimate

PAIRS = SERIES_GAMES // 2


def independent(rng, rate=0.5):
    return [rng.random() < rate for _ in range(SERIES_GAMES)]


def first_shot_matters(rng):
    return [rng.random() < rate for rate in (0.7, 0.3) * PAIRS]


def one_bot_learns_the_other(rng):
    return independent(rng, rng.choice((0.2, 0.8)))


def sequential(series, most=MOST_GAMES):
    test, games = SequentialTest(), 0
    while games < most and not test.settled:
        test.add(sum(series()))
        games += SERIES_GAMES
    return test.estimate(), games


# Whole runs are long, so the second case trades their length for enough of them to measure a rate.
@pytest.mark.parametrize(
    ("series", "runs", "most"), [(independent, 100, MOST_GAMES), (one_bot_learns_the_other, 300, 1000)]
)
def test_the_sequential_test_rarely_calls_equal_bots_different(series, runs, most):
    rng = Random(1)
    verdicts = [sequential(lambda: series(rng), most)[0].verdict for _ in range(runs)]
    assert runs - verdicts.count("undecided") <= ERROR_RATE * runs


@pytest.mark.parametrize(("rate", "verdict", "typical"), [(0.55, "first", 2000), (0.1, "second", 200)])
def test_the_sequential_test_finds_a_real_difference_early(rate, verdict, typical):
    rng = Random(2)
    results = [sequential(lambda: independent(rng, rate)) for _ in range(20)]
    assert {estimate.verdict for estimate, _ in results} == {verdict}
    assert sum(estimate.low <= rate <= estimate.high for estimate, _ in results) >= 19
    assert sorted(games for _, games in results)[10] <= typical


@pytest.mark.parametrize(("series", "count"), [(independent, 1), (independent, 10), (first_shot_matters, 3)])
def test_a_fixed_run_rarely_calls_equal_bots_different(series, count):
    rng, runs = Random(3), 1000
    estimates = [fixed_estimate([won for _ in range(count) for won in series(rng)]) for _ in range(runs)]
    assert sum(estimate.verdict != "undecided" for estimate in estimates) <= ERROR_RATE * runs


def test_a_fixed_run_stays_near_its_error_rate_when_whole_series_swing():
    rng, runs = Random(4), 1000
    games = ([won for _ in range(20) for won in one_bot_learns_the_other(rng)] for _ in range(runs))
    assert sum(fixed_estimate(won).verdict != "undecided" for won in games) <= 1.5 * ERROR_RATE * runs


def test_luck_that_cancels_within_pairs_narrows_the_interval():
    split, swept = fixed_estimate([1, 0] * 200), fixed_estimate([1, 1, 0, 0] * 100)
    assert swept.low < 0.45 < 0.49 < split.low < 0.5


def test_one_game_decides_nothing_and_fifty_straight_wins_do():
    assert fixed_estimate([1]).verdict == "undecided"
    assert fixed_estimate([1] * 50).verdict == "first"


def test_elo():
    assert (elo(0), elo(0.5), elo(10 / 11), elo(1)) == (None, 0, pytest.approx(400), None)
