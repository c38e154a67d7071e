"""The fit, against seeded simulations whose true ratings are known."""

from random import Random

import choix
import numpy as np
import pytest

from salvo._analysis import ratings
from salvo._analysis.ratings import fit
from salvo.server.ladder.pairing import Seeker, pair


def league(rng, entries, games, *, reach=None, per_owner=1, spread=200):
    """Entry 0 is the anchor, well below the field. With `reach`, entries meet it or their neighbours."""
    truth = np.concatenate([[1500], np.sort(rng.normal(1700, spread, entries - 1))])
    one = rng.integers(1, entries, size=games)
    if reach is None:
        other = rng.integers(entries, size=games)
    else:
        other = np.clip(one + rng.integers(-reach, reach + 1, size=games), 1, entries - 1)
        other[rng.random(games) < 0.1] = 0
    won = rng.random(games) < chance(truth[one] - truth[other])
    owners = ["house", *(f"owner{entry // per_owner}" for entry in range(entries - 1))]
    return truth, owners, np.where(won, one, other), np.where(won, other, one)


def chance(lead):
    return 1 / (1 + 10 ** (-lead / 400))


def fit_games(owners, winners, losers, anchor=0):
    return fit(owners, winners, losers, np.ones(len(winners)), anchor)


def fit_rows(owners, rows, anchor=0):
    return fit(owners, *zip(*rows, strict=True), anchor)


def as_expected(truth, one, other, games):
    wins = round(games * chance(truth[one] - truth[other]))
    return [(one, other, wins), (other, one, games - wins)]


@pytest.mark.parametrize(
    ("runs", "entries", "games", "shape"),
    [
        (150, 12, 150, {}),
        (150, 12, 1500, {}),
        (100, 8, 20_000, {}),
        (100, 25, 10_000, {"per_owner": 6}),
        (60, 60, 6000, {"reach": 4}),
    ],
    ids=["few games", "a class", "far past the limits", "many versions", "neighbours"],
)
def test_intervals_cover_the_truth_about_95_times_in_100(runs, entries, games, shape):
    rng, covered = np.random.default_rng(1), []
    for _ in range(runs):
        truth, *results = league(rng, entries, games, **shape)
        rated = fit_games(*results)
        covered.append(((rated.low <= truth) & (truth <= rated.high))[1:])
    assert 0.925 < np.mean(covered) < 0.975


def test_intervals_cover_the_truth_when_the_ratings_choose_the_games():
    rng, covered = Random(1), []
    for _ in range(20):
        truth = np.array([1500, 700, 1800, *(rng.gauss(1600, 250) for _ in range(20))])
        owners = ["house"] * 3 + [f"owner{entry}" for entry in range(20)]
        winners, losers, recent = [], [], [()] * len(truth)
        for played in range(60):
            if played % 3 == 0:
                rated = fit_games(owners, winners, losers)
            lines = zip(owners, rated.rating, (rated.high - rated.low) / 4, recent, strict=True)
            everyone = [Seeker(str(n), *line[:3], 1000, line[3], 0) for n, line in enumerate(lines)]
            for game in pair(everyone[3:], everyone[:3], rng):
                one, other = (int(seeker.name) for seeker in game)
                if rng.random() > chance(truth[one] - truth[other]):
                    one, other = other, one
                winners.append(one)
                losers.append(other)
                recent[one], recent[other] = (str(other), *recent[one][:7]), (str(one), *recent[other][:7])
        covered.append(((rated.low <= truth) & (truth <= rated.high))[3:])
    # One ladder's errors go together, so twenty ladders measure the rate only to a few points.
    assert 0.9 < np.mean(covered) < 0.99


@pytest.mark.parametrize("anchor", [0, None])
@pytest.mark.parametrize("rows", [25, 199])
def test_sharing_rows_in_a_large_ladder_hardly_changes_the_intervals(monkeypatch, rows, anchor):
    _, *results = league(np.random.default_rng(5), 200, 20_000, reach=20)
    exact = fit_games(*results, anchor)
    monkeypatch.setattr(ratings, "_ROWS", rows)
    shared = fit_games(*results, anchor)
    change = (shared.high - shared.low)[1:] / (exact.high - exact.low)[1:]
    assert change == pytest.approx(1, abs=0.15)


def test_without_an_anchor_ratings_and_intervals_are_about_the_mean():
    rng, covered = np.random.default_rng(2), []
    for _ in range(100):
        truth, *results = league(rng, 10, 500)
        rated, truth = fit_games(*results, anchor=None), truth - truth.mean() + 1500
        assert rated.rating.mean() == pytest.approx(1500)
        covered.append((rated.low <= truth) & (truth <= rated.high))
    assert 0.925 < np.mean(covered) < 0.975


def test_the_anchor_is_exactly_1500_and_an_entry_without_games_has_the_prior():
    rated = fit_rows(["ann", "house", "bob"], [(0, 1, 30), (1, 0, 10)], anchor=1)
    assert rated.rating[1] == rated.low[1] == rated.high[1] == 1500
    assert rated.rating[0] == pytest.approx(1500 + 400 * np.log10(3), abs=3)
    assert (rated.rating[2], round(rated.low[2])) == (1500, 520)


def test_an_anchor_without_games_changes_nothing():
    owners, rows = ["house", "ann", "bob"], [(1, 2, 7), (2, 1, 3)]
    assert list(fit_rows(owners, rows).rating) == list(fit_rows(owners, rows, anchor=None).rating)
    assert list(fit(owners, [], [], [], 0).rating) == [1500] * 3
    assert len(fit([], [], [], [], None).rating) == 0


def test_the_order_and_grouping_of_results_make_no_difference():
    rng = np.random.default_rng(3)
    _, owners, winners, losers = league(rng, 20, 9000, per_owner=3)
    order = rng.permutation(len(winners))
    rows, counts = np.unique([winners, losers], axis=1, return_counts=True)
    rated = fit_games(owners, winners, losers)
    for again in (fit_games(owners, winners[order], losers[order]), fit(owners, *rows, counts, 0)):
        assert np.array_equal([again.rating, again.low, again.high], [rated.rating, rated.low, rated.high])


def test_below_the_limits_the_fit_is_that_of_choix():
    _, owners, winners, losers = league(np.random.default_rng(4), 15, 600)
    elo = 400 / np.log(10)
    games = [game for game in zip(winners, losers, strict=True) if game[0] != game[1]]
    theirs = choix.opt_pairwise(15, games, alpha=(elo / 500) ** 2 / 2, tol=1e-9)
    ours = fit_games(owners, winners, losers).rating
    assert ours == pytest.approx(1500 + elo * (theirs - theirs[0]), abs=0.01)


@pytest.mark.parametrize("accomplices", [1, 40])
def test_thrown_games_buy_little_however_many_players_throw_them(accomplices):
    """Ten equals meet 100 times each. The accomplices earn the same rating, and then lose to entry 1."""
    owners = ["house", *(f"owner{entry}" for entry in range(9)), *["friend"] * accomplices]
    truth = [1500] * len(owners)
    honest = [row for one in range(len(owners)) for other in range(min(one, 10)) if other != 1 or one < 10
              for row in as_expected(truth, one, other, 100)]  # fmt: skip
    thrown = [(1, friend, 10_000) for friend in range(10, len(owners))]
    before, after = fit_rows(owners, honest), fit_rows(owners, honest + thrown)
    assert 0 < after.rating[1] - before.rating[1] < 40
    assert after.low[1] - before.low[1] < 40


def test_games_between_one_owners_entries_count_for_nothing_unless_it_is_the_house():
    rated = fit_rows(["house", "house", "ann", "ann"], [(1, 0, 50), (2, 3, 50)])
    assert rated.rating[1] > 2000
    assert list(rated.rating[2:]) == [1500, 1500]


@pytest.mark.parametrize("weak_owner", ["house", "bob"])
@pytest.mark.parametrize("other_games", [[], [(1, 0, 20), (0, 1, 20)]], ids=["alone", "with other games"])
def test_beating_a_weak_bot_thousands_of_times_lifts_nothing(weak_owner, other_games):
    def after(wins):
        rows = [(0, 2, 99), (2, 0, 1), (1, 2, wins), *other_games]
        rated = fit_rows(["house", "ann", weak_owner], rows)
        return rated.rating[1], rated.low[1]

    assert after(50_000) == pytest.approx(after(200), abs=0.01)


def test_a_lone_entrant_is_ranked_among_the_house_bots():
    truth = [1500, 600, 1750, 1850, 1800]
    rows = [row for bot in range(4) for row in as_expected(truth, 4, bot, 1500)]
    rated = fit_rows([*["house"] * 4, "ann"], rows)
    assert list(np.argsort(rated.low)) == list(np.argsort(truth))
    assert rated.rating[2] < rated.low[4] < 1800 < rated.high[4] < rated.rating[3]


def test_a_long_chain_of_clean_sweeps_keeps_its_order():
    rated = fit_rows([f"owner{n}" for n in range(200)], [(n + 1, n, 10**6) for n in range(199)])
    assert np.isfinite([rated.low, rated.high]).all()
    assert (np.diff(rated.rating) > 0).all()
