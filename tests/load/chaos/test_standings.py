"""The check of promise 5 passes honest tables, and names each fault that is planted in them."""

from types import SimpleNamespace

import pytest

from salvo.load.chaos.standings import Published, PublishedTournament, check_published, game_of
from salvo.v1 import tournaments_pb2 as pb
from salvo.v1.events_pb2 import Event
from salvo.v1.ladder_pb2 import RatedResult, Standing


def game(winner, **terms):
    return game_of([Event(created={"players": ["ann", "bob"], **terms}), Event(ended={"winner": winner})])


@pytest.fixture
def run():
    """Ann leads Bob 2-1 on the ladder, beat him 2-0 in the cup, and lost an unrated challenge."""
    rated = {"r1": 0, "r2": 1, "r3": 0}
    games = {match_id: game(winner, rated=True) for match_id, winner in rated.items()}
    games |= {match_id: game(0, competition="tournament:cup") for match_id in ("t1", "t2")}
    games["challenge"] = game(1)
    results = [RatedResult(match_id=id, players=["ann", "bob"], winner=seat) for id, seat in rated.items()]
    standings = [Standing(name="ann", games=3, wins=2), Standing(name="bob", games=3, wins=1)]
    cup = pb.Tournament(terms={"name": "cup"}, phase=pb.TOURNAMENT_PHASE_FINISHED, winner="ann")
    entrants = [pb.Entrant(name="ann", wins=2), pb.Entrant(name="bob", losses=2)]
    series = pb.Pairing(players=["ann", "bob"], wins=[2, 0], match_ids=["t1", "t2"])

    def verdict():
        published = Published(results, standings, [PublishedTournament(cup, entrants, [series])])
        return [violation.what for violation in check_published(games, published)]

    return SimpleNamespace(**locals())


def test_honest_tables_pass(run):
    assert run.verdict() == []


def test_a_lost_result_is_caught(run):
    del run.results[1]
    assert run.verdict() == ["it lists match r2 0 times"]


def test_a_doubled_result_is_caught(run):
    run.results.append(run.results[0])
    assert run.verdict() == ["it lists match r1 2 times"]


@pytest.mark.parametrize("match_id", ["unheard-of", "challenge"])
def test_a_result_without_its_rated_match_is_caught(run, match_id):
    run.results.append(RatedResult(match_id=match_id, players=["ann", "bob"], winner=1))
    assert run.verdict() == [f"it lists match {match_id}, which is no finished match of its own"]


def test_a_result_with_the_wrong_winner_is_caught(run):
    run.results[0].winner = 1
    assert run.verdict() == ["it has bob beating ann in match r1, and the log does not"]


@pytest.mark.parametrize("wins", [1, 3], ids=["lost", "doubled"])
def test_a_game_miscounted_in_the_standings_alone_is_caught(run, wins):
    run.standings[0] = Standing(name="ann", games=wins + 1, wins=wins)
    assert run.verdict() == [f"its table has ann at {wins}-1, and the logs at 2-1"]


def test_a_player_missing_from_the_standings_is_caught(run):
    run.standings.pop()
    assert run.verdict() == ["its table has bob at 0-0, and the logs at 1-2"]


@pytest.mark.parametrize("wins", [1, 3], ids=["lost", "doubled"])
def test_a_miscounted_series_is_caught(run, wins):
    run.series.wins[0] = run.entrants[0].wins = wins
    assert run.verdict() == [
        f"ann v bob stands at [{wins}, 0], and its logs at [2, 0]",
        f"its table has ann at {wins}-0, and the logs at 2-0",
    ]


def test_a_tournament_game_in_no_series_is_caught(run):
    run.games["t3"] = run.games["t1"]
    assert "it lists match t3 0 times" in run.verdict()


def test_an_unfinished_tournament_is_caught(run):
    run.cup.phase = pb.TOURNAMENT_PHASE_RUNNING
    assert run.verdict() == ["it did not finish with a winner"]
