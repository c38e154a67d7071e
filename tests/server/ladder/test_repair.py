import json

from salvo.server.engine.events import Reason
from salvo.server.store.competitions.ladders import LadderId, SeasonId
from salvo.server.store.competitions.results import Conduct, RatedResult, Results
from salvo.server.store.competitions.rulings import RULINGS
from salvo.v1 import game_pb2
from salvo.v1 import ladder_pb2 as pb
from support.ladder import beat, meet
from support.wire import battle, refused


async def test_a_bot_that_crashes_on_every_game_is_benched_and_comes_back(enter, admin, raw):
    crasher, *others = await enter(6)
    for other in others:
        last = await beat(other, crasher)
    page = await admin.GetRating(player=crasher.name)
    assert page.eligibility == pb.ELIGIBILITY_BENCHED
    assert f"5 rated games in a row. In the last, {last}, it resigned early" in page.reason
    with refused("BENCHED") as refusals:
        await crasher.join("again")
    assert page.reason in refusals[0].message
    assert "benched until" in refusals[0].message
    assert 0 < refusals[0].retry_after <= 60
    assert await admin.acts(1) == [("salvo", "bench", crasher.name, page.reason)]
    assert crasher.name in await admin.scores()

    await crasher.CreatePlayer(name=crasher.name, version="mended")
    await meet(crasher, others[0])
    ruling = json.loads(raw.hget(RULINGS, crasher.name)) | {"version": "mended"}
    raw.hset(RULINGS, crasher.name, json.dumps(ruling | {"until_ms": ruling["until_ms"] - 60_000}))
    await meet(crasher, others[1])


async def test_a_bot_that_keeps_losing_on_time_is_benched(enter, admin, raw):
    slow, *others = await enter(6)
    await admin.UpdateLadder(
        time_control={"placement_ms": 100, "shot_ms": 50, "reserve_ms": 0}, reason="quick"
    )
    # No one fires, and the slow bot is owed every first shot.
    raw.hset(LadderId("classic", False).key("habits"), slow.name, -10)
    for match_id in [await meet(slow, other) for other in others]:
        await slow.wait_for(match_id, "ended")
    assert "lost on time" in (await admin.GetRating(player=slow.name)).reason
    with refused("BENCHED"):
        await slow.join("again")


async def test_a_game_played_out_ends_a_run_of_forfeits_and_benchings_grow(store, raw):
    results, season = Results(store), SeasonId(LadderId("salvo", False), 1)
    numbers = iter(range(100))

    async def lose(ending, times):
        for _ in range(times):
            result = RatedResult(
                f"run{next(numbers)}", season, ("w", "Flaky"), ("", ""), 0, 0, Reason.TIMEOUT, 1
            )
            await results.record(result, ("w", "Flaky"), 1, Conduct(ending, "late"), 1000)
        return json.loads(raw.hget(RULINGS, "flaky") or "{}").get("until_ms")

    assert [await lose("forfeit", 4), await lose("played", 1), await lose("forfeit", 4)] == [None] * 3
    assert [await lose("forfeit", 1), await lose("forfeit", 5)] == [61_000, 121_000]


async def test_a_banned_player_leaves_the_queue_and_the_standings_until_readmitted(enter, admin):
    ada, bob, eve, joe = await enter(4)
    await beat(ada, bob)
    await ada.join("waiting")
    await admin.SetEligibility(player=ada.name, eligibility=pb.ELIGIBILITY_BANNED, reason="cheating")
    await meet(eve, joe)
    with refused("BENCHED") as refusals:
        await ada.join("waiting")
    assert "banned" in refusals[0].message
    assert "cheating" in refusals[0].message
    assert not refusals[0].retry_after
    assert [(row.rank, row.name) for row in await bob.standings()] == [(1, bob.name)]
    await admin.SetEligibility(player=ada.name, eligibility=pb.ELIGIBILITY_ACTIVE, reason="appeal")
    assert list(await bob.scores()) == [ada.name, bob.name]
    await meet(ada, eve)
    assert await admin.acts(2) == [
        (admin.name, "readmit", ada.name, "appeal"),
        (admin.name, "ban", ada.name, "cheating"),
    ]


async def test_a_voided_match_is_as_if_never_played(enter, admin):
    ada, bob, eve = await enter(3)
    await beat(ada, bob)
    before = await bob.standings(), await bob.ListHeadToHead()
    match_id = await beat(bob, eve)
    assert [(await admin.VoidMatches(match_id=match_id, reason="thrown")).voided for _ in range(2)] == [1, 0]
    assert (await bob.standings(), await bob.ListHeadToHead()) == before
    assert [result.voided for result in (await bob.ListResults()).results] == [True, False]
    assert (await admin.acts(2))[0] == (admin.name, "void", match_id, "thrown") != (await admin.acts(2))[1]


async def test_a_result_that_comes_after_its_voiding_is_not_counted(admin, store):
    results, season = Results(store), SeasonId(LadderId("classic", False), admin.season.number)
    result = RatedResult("ahead", season, ("a", "b"), ("", ""), 0, 0, Reason.RESIGNED, 1)
    assert await results.void_ahead("ahead")
    assert await results.record(result, "ab", 1, Conduct(""), 1)
    assert not await results.void_ahead("ahead")
    assert await admin.standings() == []
    assert await results.head_to_head(season, "a") == {}


async def test_voiding_a_player_stops_its_games_and_takes_out_all_its_results(enter, admin, record):
    ada, bob, cheat = await enter(3)
    await record(ada.name, bob.name, 3)
    before = await bob.standings()
    await record(cheat.name, bob.name, 250)
    await record(ada.name, cheat.name, 5)
    await admin.OpenSeason(name=f"after-{admin.season.name}", reason="a new term")
    await beat(cheat, ada)
    live = await meet(cheat, bob)
    assert (await admin.VoidMatches(player=cheat.name, reason="cheating")).voided == 257
    assert (await bob.events(live))[-1].ended.reason == game_pb2.REASON_VOIDED
    assert await bob.standings() == []
    assert await bob.standings(season=admin.season.number) == before
    assert (await admin.VoidMatches(player=cheat.name, reason="cheating")).voided == 0


async def test_an_unrated_match_can_be_voided_only_while_it_is_live(enter, admin):
    ada, bob = await enter(2)
    (live, *_), (over, *_) = await battle(ada, bob), await battle(ada, bob)
    await bob.Resign(match_id=over)
    assert [(await admin.VoidMatches(match_id=live, reason="stuck")).voided for _ in range(2)] == [1, 0]
    with refused("MATCH_OVER"):
        await admin.VoidMatches(match_id=over, reason="late")
