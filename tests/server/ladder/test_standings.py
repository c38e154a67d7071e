import asyncio
import json

from salvo.server.ladder.fitting import fitted
from salvo.server.store.competitions.ladders import LADDERS, LadderId, SeasonId
from salvo.server.store.competitions.tables import (
    MOST_POINTS,
    RatedVersion,
    RatingRow,
    StandingsTable,
    StandingsTables,
)
from salvo.v1 import game_pb2
from support.ladder import beat, meet
from support.waiting import until
from support.wire import CLASSIC, battle, fleet, play_out, refused


async def test_a_game_shows_everywhere_as_soon_as_it_ends(enter, admin):
    ada, bob = await enter(2)
    match_id = await meet(ada, bob)
    for bot in (ada, bob):
        await bot.ConfirmFleet(match_id=match_id, fleet=fleet(*CLASSIC))
    match = (await ada.GetMatch(match_id=match_id)).match
    winner, loser = (ada, bob) if match.players[0] == ada.name else (bob, ada)
    await play_out(match_id, winner, loser)
    rows = await loser.standings()
    assert [(row.rank, row.name, row.games, row.wins) for row in rows] == [
        (1, winner.name, 1, 1),
        (2, loser.name, 1, 0),
    ]
    assert rows[0].low < rows[0].rating < rows[0].high
    (result,) = (await ada.ListResults(player=bob.name.upper())).results
    assert (result.match_id, result.players[result.winner]) == (match_id, winner.name)
    assert (result.season, result.reason) == (admin.season.number, game_pb2.REASON_FLEET_SUNK)
    (against,) = (await loser.ListHeadToHead()).records
    assert (against.opponent, against.wins, against.losses) == (winner.name, 0, 1)


async def test_a_challenge_is_unrated(enter):
    ada, bob = await enter(2)
    match_id, *_ = await battle(ada, bob)
    await bob.Resign(match_id=match_id)
    assert await bob.standings() == []


async def test_each_version_has_its_rating_and_the_standings_show_the_current_one(enter):
    ada, bob, eve = await enter(3)
    await ada.CreatePlayer(name=ada.name, version="v1")
    await beat(ada, bob)
    await ada.standings()
    await ada.CreatePlayer(name=ada.name, version="v2")
    await beat(eve, ada)
    (shown,) = [row for row in await bob.standings() if row.name == ada.name]
    page = await bob.GetRating(player=ada.name)
    assert page.versions[0] == shown
    assert [(row.version, row.wins, bool(row.rank)) for row in page.versions] == [
        ("v2", 0, True),
        ("v1", 1, False),
    ]
    assert [point.standing.version for point in page.history] == ["v1", "v2"]


async def test_beating_a_weak_bot_thousands_of_times_does_not_lift_a_rating(admin, record):
    await record("strong", "house:hunter", 30)
    await record("house:hunter", "strong", 20)
    await record("house:hunter", "weak", 20)
    await record("strong", "weak", 50)
    before = {row.name: row for row in await admin.standings()}
    await record("strong", "weak", 2000)
    after = {row.name: row for row in await admin.standings()}
    assert after["strong"].games == 2100
    assert (after["strong"].rating, after["strong"].low) == (before["strong"].rating, before["strong"].low)
    assert after["house:hunter"].rating == 1500


async def test_a_large_ladder_catches_up_and_every_list_pages(enter, record):
    ada, bob = await enter(2)
    names = [f"bot{number:03}" for number in range(210)]
    await asyncio.gather(*(record(ada.name, name) for name in names[1:]))
    await ada.standings()
    await record(ada.name, names[0])

    async def everything(rpc, field):
        found, token = [], ""
        while True:
            page = await getattr(bob, rpc)(
                page_size=100, page_token=token, **({} if field == "standings" else {"player": ada.name})
            )
            found += getattr(page, field)
            if not (token := page.next_page_token):
                return found

    async def caught_up():
        return (await bob.standings())[0].games == 210

    await until(caught_up)
    rows = await everything("ListStandings", "standings")
    assert [row.rank for row in rows] == list(range(1, 212))
    assert rows == list((await bob.ListStandings(page_size=1000)).standings)
    assert [row.low for row in rows] == sorted((row.low for row in rows), reverse=True)
    assert [each.opponent for each in await everything("ListHeadToHead", "records")] == names
    assert [each.players[1] for each in await everything("ListResults", "results")] == [
        names[0],
        *names[:0:-1],
    ]


async def test_a_history_stays_bounded_and_keeps_both_ends(store):
    season, tables = SeasonId(LadderId("salvo", True), 1), StandingsTables(store)
    rows = [RatingRow("ada", "", 1500, 1400, 1600, games, 0, True) for games in range(500)]
    await tables.publish(season, StandingsTable(1, 1, rows[-1:]), rows)
    games = [row.games for _, row in await tables.history(season, "ada")]
    assert len(games) <= MOST_POINTS
    assert (games[0], games[-1], games) == (0, 499, sorted(games))


def test_a_pair_that_a_scan_returns_twice_counts_once():
    entries = [RatedVersion(name, "", name, 1) for name in "ab"]
    assert [row.games for row in fitted(entries, [b"0 1 3", b"", b"1 0 1 0 1 3"])] == [4, 4]


async def test_a_newer_format_is_refused(admin, raw):
    raw.hset(LADDERS, "russian/people", json.dumps([2]))
    try:
        with refused("NEWER_FORMAT"):
            await admin.ListLadders()
    finally:
        raw.hdel(LADDERS, "russian/people")
