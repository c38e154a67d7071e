import time

import pytest

from salvo.server.engine.clock import FOR_BOTS
from salvo.server.engine.refusal import Refusal
from salvo.server.ladder.seasons import closed, current, opened
from salvo.server.store.competitions.ladders import Ladder, LadderId
from support.ladder import beat, meet
from support.waiting import until

SPRING = opened(Ladder(LadderId("classic", False), FOR_BOTS), "spring", 0, 0, now=100)


def dates(ladder):
    return [season[1:] for season in ladder.seasons]


async def test_a_result_lands_in_the_season_in_which_its_match_was_paired(enter, admin):
    ada, bob, eve = await enter(3)
    running = await meet(ada, bob)
    await admin.OpenSeason(name=f"after-{admin.season.name}", reason="a new term")
    await ada.CreatePlayer(name=ada.name, version="new")
    await beat(eve, ada)
    await bob.Resign(match_id=running)
    assert await bob.scores() == {eve.name: (1, 1), ada.name: (1, 0)}
    past = await bob.standings(season=admin.season.number)
    assert [(row.name, row.version, row.games) for row in past] == [(ada.name, "", 1), (bob.name, "", 1)]


async def test_tickets_wait_between_seasons_and_a_season_opens_and_closes_by_date(enter, admin):
    ada, bob = await enter(2)
    name, now = f"after-{admin.season.name}", int(time.time() * 1000)
    assert (await admin.CloseSeason(reason="over")).season.closes_ms
    assert (await ada.join("r")).notice == "No season is open."
    await admin.OpenSeason(name=name, opens_ms=4_102_444_800_000, reason="a slip")
    assert "opens on 2100-01-01 at 00:00 UTC" in (await bob.join("r")).notice
    season = (await admin.OpenSeason(name=name, opens_ms=now + 300, reason="soon")).season
    match = (await bob.GetMatch(match_id=await ada.paired("r"))).match
    assert match.created_ms >= season.opens_ms
    assert match.terms.competition.endswith(f"/{admin.season.number + 1}")

    async def over():
        return (await ada.join("next")).notice

    await admin.CloseSeason(closes_ms=int(time.time() * 1000) + 100, reason="short")
    assert await until(over) == "No season is open."
    acts = [act[1] for act in await admin.acts(4)]
    assert acts == ["close_season", "open_season", "open_season", "close_season"]


def test_a_season_closes_the_one_before_it_and_can_be_moved_until_it_opens():
    ladder = opened(SPRING, "summer", 500, 900, now=200)
    assert dates(ladder) == [("spring", 100, 500), ("summer", 500, 900)]
    names = [season and season.name for season in (current(ladder, now) for now in (99, 499, 500, 900))]
    assert names == [None, "spring", "summer", None]
    assert dates(opened(ladder, "summer", 700, 0, now=300)) == [("spring", 100, 700), ("summer", 700, 0)]
    assert opened(ladder, "summer", 500, 900, now=600) == ladder


def test_closing_again_changes_nothing():
    ladder = closed(SPRING, 0, now=200)
    assert dates(closed(ladder, 0, now=300)) == [("spring", 100, 200)]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda: opened(SPRING, "b", 500, 400, 200), "after it opens"),
        (lambda: opened(SPRING, "b", -1, 0, 200), "milliseconds"),
        (lambda: opened(SPRING, "spring", 0, 900, 200), "exists"),
        (lambda: opened(closed(SPRING, 0, 200), "spring", 0, 0, 300), "another name"),
        (lambda: opened(opened(SPRING, "b", 500, 0, 200), "c", 0, 0, 300), "set to open later"),
        (lambda: closed(opened(SPRING, "b", 500, 0, 200), 600, 300), "opens before"),
        (lambda: closed(closed(SPRING, 0, 200), 900, 300), "no open season"),
    ],
)
def test_a_calendar_that_makes_no_sense_is_refused(change, fault):
    with pytest.raises(Refusal, match=fault):
        change()
