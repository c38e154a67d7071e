"""Whole tournaments played out on the pure functions, with results drawn at random."""

from collections import Counter
from itertools import combinations
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from salvo.server.engine.clock import FOR_BOTS
from salvo.server.tournaments import corrections, pairing, progress
from salvo.server.tournaments.series import MOST_FURTHER_GAMES, VOID, Series, score
from salvo.server.tournaments.table import table
from salvo.server.tournaments.tournament import Format, Stage, Terms, Tournament

quick = settings(max_examples=30, derandomize=True, deadline=None)
seeds = st.integers(0, 2**32)


def entered(format, entrants, games=1, rounds=0):
    terms = Terms("cup", format, "classic", FOR_BOTS, games, rounds, 0, 1000)
    return progress.started(Tournament(terms, 0, entrants=tuple(f"p{seed}" for seed in range(entrants))))


def played_out(tournament, winner, leavers=lambda: ()):
    tournament, schedule = progress.moved_on(tournament, ())
    while tournament.stage is Stage.RUNNING:
        tournament = tournament._replace(left=(*tournament.left, *leavers()))
        finished = []
        for series in schedule[-1]:
            while not tournament.terms.score(series).finished:
                series = progress.called(series, series.players, tournament.left, 1, late=False)
                series = series.after(str(winner(series))) if series.playing else series
            finished.append(series)
        tournament, schedule = progress.moved_on(tournament, (*schedule[:-1], tuple(finished)))
    return tournament, schedule


def by_chance(seed):
    rng = Random(seed)
    return lambda _: rng.randrange(2)


def by_seed(series):
    return series.players.index(min(series.players))


def meetings(schedule):
    return [tuple(sorted(series.players)) for pairings in schedule for series in pairings]


def everyone_plays_once_a_round(schedule, entrants):
    return all(sorted(seed for it in each for seed in it.players) == [*range(entrants)] for each in schedule)


@quick
@given(st.integers(2, 20), st.integers(1, 4), seeds)
def test_in_a_round_robin_everyone_meets_once(entrants, games, seed):
    tournament, schedule = played_out(entered(Format.ROUND_ROBIN, entrants, games), by_chance(seed))
    byes = [(each,) for each in range(entrants)] if entrants % 2 else []
    assert sorted(meetings(schedule)) == sorted([*combinations(range(entrants), 2), *byes])
    assert everyone_plays_once_a_round(schedule, entrants)
    lines = table(tournament, schedule)
    assert sum(line.points for line in lines) == len(meetings(schedule))
    assert {line.wins + line.losses for line in lines} == {games * (entrants - 1)}
    opened = Counter(it.players[it.opener] for each in schedule for it in each if len(it.players) == 2)
    assert all(abs(opened[each] - (entrants - 1) / 2) <= 2 for each in range(entrants))


@settings(quick, max_examples=100)
@given(st.integers(2, 26), st.integers(1, 2), seeds)
def test_the_longest_swiss_has_no_repeat_and_no_second_bye(entrants, games, seed):
    _, schedule = played_out(entered(Format.SWISS, entrants, games, rounds=20), by_chance(seed))
    assert len(schedule) == (entrants + 1) // 2
    assert len(set(meetings(schedule))) == len(meetings(schedule))
    assert everyone_plays_once_a_round(schedule, entrants)


@quick
@given(st.integers(2, 16), st.sampled_from(Format), seeds)
def test_a_tournament_ends_without_repeats_whoever_leaves(entrants, format, seed):
    rng = Random(seed)
    tournament, schedule = played_out(
        entered(format, entrants, 2), by_chance(seed), lambda: rng.sample(range(entrants), rng.randrange(3))
    )
    assert tournament.stage is Stage.FINISHED
    pairs = [pair for pair in meetings(schedule) if len(pair) == 2]
    assert len(set(pairs)) == len(pairs)


@quick
@given(st.integers(2, 20), st.integers(1, 19), st.integers(1, 5))
def test_a_round_robin_that_has_grown_still_pairs_everyone_once(founders, played, late):
    rounds = [pairing.round_robin(founders, index) for index in range(min(played, founders - 1))]
    rounds += pairing.catching_up(founders + late, [pair for pairs in rounds for pair in pairs])
    met = [pair for pairs in rounds for pair in pairs if len(pair) == 2]
    assert sorted(met) == list(combinations(range(founders + late), 2))
    assert all(max(Counter(seed for pair in pairs for seed in pair).values()) == 1 for pairs in rounds)


@quick
@given(st.integers(2, 16), st.sampled_from(Format), seeds)
def test_the_disqualified_come_last_with_nothing_and_undoing_it_restores_all(entrants, format, seed):
    before, played = played_out(entered(format, entrants, 2), by_chance(seed))
    cheat = Random(seed).choice(before.entrants)
    after, annulled = progress.moved_on(*corrections.disqualified(before, played, cheat, undo=False))
    last = table(after, annulled)[-1]
    assert (f"p{last.seed}", last.points, last.wins, last.losses) == (cheat, 0, 0, 0)
    assert after.stage is Stage.FINISHED and after.winner != cheat
    undone = progress.moved_on(*corrections.disqualified(after, annulled, cheat, undo=True))
    assert undone == (before._replace(corrected=True), played)


def test_swiss_pairs_halves_of_equal_points_and_rests_the_lowest_without_a_bye():
    assert pairing.swiss(dict.fromkeys(range(7), 0), []) == [(0, 3), (1, 4), (2, 5), (6,)]
    points = {0: 1, 1: 0, 2: 0, 3: 1, 4: 0}
    assert pairing.swiss(points, [(0, 2), (4,)]) == [(0, 3), (1, 4), (2,)]
    assert pairing.swiss({0: 1, 1: 0}, [(0, 1)]) == []


def test_the_bracket_has_standard_seeding_and_the_best_get_the_byes():
    assert pairing.bracket(8) == [(0, 7), (3, 4), (1, 6), (2, 5)]
    assert pairing.bracket(6) == [(0,), (3, 4), (1,), (2, 5)]


@quick
@given(st.integers(2, 70), st.integers(1, 4), seeds)
def test_a_knockout_leaves_one_entrant_and_keeps_the_best_seeds_apart(entrants, games, seed):
    tournament, schedule = played_out(entered(Format.SINGLE_ELIMINATION, entrants, games), by_chance(seed))
    assert [f"p{line.seed}" for line in table(tournament, schedule) if not line.out] == [tournament.winner]
    _, schedule = played_out(entered(Format.SINGLE_ELIMINATION, entrants), by_seed)
    for pairings in schedule[1:]:
        assert {sum(series.players) for series in pairings} == {2 * len(pairings) - 1}


@pytest.mark.parametrize(
    ("games", "knockout", "marks", "forfeited", "wins", "points"),
    [
        (3, False, "00", (), (2, 0), None),
        (3, True, "00", (), (2, 0), (1, 0)),
        (2, False, "01", (), (1, 1), (0.5, 0.5)),
        (2, True, "010", (), (2, 1), None),
        (2, True, "0111", (), (1, 3), (0, 1)),
        (2, True, "01" * 3, (), (3, 3), None),
        (2, True, "01" * 3 + "0", (), (4, 3), (1, 0)),
        (1, True, VOID, (), (0, 0), None),
        (5, False, "000", (0,), (3, 2), (1, 0)),
        (4, True, "00", (0,), (2, 4), (0, 1)),
        (3, False, "", (0, 1), (0, 0), (0, 0)),
        (3, False, "1", (0, 1), (0, 1), (0, 1)),
        (3, True, "", (0, 1), (0, 0), (0, 1)),
    ],
)
def test_the_score_of_a_series(games, knockout, marks, forfeited, wins, points):
    found = score(Series((5, 2), games=marks, forfeited=forfeited), games, knockout=knockout)
    assert (found.wins, found.points if found.finished else None) == (wins, points)


@quick
@given(st.integers(1, 9), seeds)
def test_a_knockout_series_is_bounded_and_its_first_shot_alternates(games, seed):
    rng, series, firsts = Random(seed), Series((0, 1), opener=1), []
    while not score(series, games, knockout=True).finished:
        mark = rng.choice(["0", "1", VOID])
        firsts += [] if mark == VOID else [series.first()]
        series = series.after(mark)
    assert firsts == ([1, 0] * 10)[: len(firsts)]
    assert len(firsts) <= games + MOST_FURTHER_GAMES


def test_turning_up_once_is_enough_and_only_the_late_forfeit():
    waiting = progress.called(Series((4, 7)), [4], [], now=10, late=True)
    assert progress.called(waiting, [], [], now=20, late=False) == waiting
    assert progress.called(waiting, [7], [], now=20, late=True).playing
    assert progress.called(waiting, [], [], now=20, late=True).forfeited == (1,)


@pytest.mark.parametrize(
    ("format", "results", "order"),
    [
        # 1 is level with 0, and 2 with 3, but 1 and 2 took their points from stronger opponents.
        (
            Format.ROUND_ROBIN,
            {"01": "1", "02": "0", "03": "0", "12": "1", "13": "0", "23": "1"},
            [1, 0, 2, 3],
        ),
        # All who lost have no points, but 3 lost to the leader.
        (Format.SWISS, {"03": "0", "12": "0", "01": "0"}, [0, 1, 3, 2]),
        (Format.SWISS, {"02": "001", "13": "000"}, [1, 0, 2, 3]),
        (Format.SWISS, {"02": "1", "13": "1"}, [2, 3, 0, 1]),
    ],
)
def test_tie_breaks(format, results, order):
    schedule = tuple((Series(tuple(map(int, pair)), games=marks),) for pair, marks in results.items())
    tournament = entered(format, 4, games=len(schedule[0][0].games))
    assert [line.seed for line in table(tournament, schedule)] == order
