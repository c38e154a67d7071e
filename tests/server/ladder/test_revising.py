"""Voiding one season, seeing the effect first, and undoing it."""

from salvo.server.engine.events import Reason
from salvo.server.store.competitions.ladders import LadderId, SeasonId
from salvo.server.store.competitions.results import Conduct, RatedResult, Results
from support.ladder import beat, meet
from support.wire import refused


async def revised(admin, **fields):
    """How many matches changed, which a dry run must have foretold."""
    foretold = await admin.ReviseResults(**fields, dry_run=True)
    done = await admin.ReviseResults(**fields, reason="a test")
    assert done.matches == foretold.matches
    return done.matches


async def test_voiding_one_season_leaves_the_others_and_their_live_games(enter, admin, record):
    ada, cheat = await enter(2)
    await record(cheat.name, ada.name, 3)
    autumn, live = await admin.standings(), await meet(ada, cheat)
    spring = (await admin.OpenSeason(name=f"after-{admin.season.name}", reason="a new term")).season
    await beat(cheat, ada)
    await meet(ada, cheat)
    assert await revised(admin, player=cheat.name, season=spring.number) == 2
    assert await admin.standings() == []
    assert await admin.standings(season=admin.season.number) == autumn
    await cheat.Resign(match_id=live)
    assert (await admin.scores(season=admin.season.number))[ada.name] == (4, 1)
    assert (await admin.acts(1))[0][1:3] == ("void", f"{cheat.name} ladder:classic/bots/{spring.number}")


async def test_a_dry_run_foretells_the_places_and_an_undoing_brings_them_back(enter, admin, record):
    ada, bob, cheat = await enter(3)
    await record(cheat.name, ada.name, 12)
    await record(ada.name, bob.name, 6)
    await admin.CloseSeason(reason="graded")
    before = await ada.standings(), await ada.ListHeadToHead(), await ada.ListResults()
    acts = await admin.acts(1)
    [effect] = (await admin.ReviseResults(player=cheat.name, dry_run=True)).seasons
    assert (effect.season.name, effect.closed, effect.results) == (admin.season.name, True, 12)
    moves = [(move.player, move.place_before, move.place_after) for move in effect.moves]
    assert moves == [(cheat.name, 1, 0), (ada.name, 2, 1), (bob.name, 3, 2)]
    assert (await ada.standings(), await admin.acts(1)) == (before[0], acts)

    await admin.VoidMatches(player=cheat.name, reason="cheating")
    assert [(row.name, row.place) for row in await ada.standings()] == [(ada.name, 1), (bob.name, 2)]
    assert [await revised(admin, player=cheat.name, undo=True) for _ in range(2)] == [12, 0]
    assert (await ada.standings(), await ada.ListHeadToHead(), await ada.ListResults()) == before
    assert await admin.acts(1) == [(admin.name, "undo_void", cheat.name, "a test")]


async def test_an_undoing_leaves_what_is_void_on_other_grounds(enter, admin):
    ada, bob, eve = await enter(3)
    thrown, _, _ = await beat(ada, bob), await beat(ada, bob), await beat(ada, eve)
    assert await revised(admin, match_id=thrown) == 1
    assert [await revised(admin, player=each.name) for each in (ada, eve)] == [2, 0]
    assert await revised(admin, player=ada.name, undo=True) == 1
    assert await revised(admin, player=eve.name, undo=True) == 1
    assert await revised(admin, match_id=thrown, undo=True) == 1
    assert (await admin.scores())[ada.name] == (3, 3)


async def test_a_result_that_never_counted_can_be_restored_but_not_a_stopped_match(enter, admin, store):
    ada, bob = await enter(2)
    live = await meet(ada, bob)
    assert await revised(admin, match_id=live) == 1
    with refused("NOT_FOUND"):
        await admin.ReviseResults(match_id=live, undo=True, reason="a test")

    results, season = Results(store), SeasonId(LadderId("classic", False), admin.season.number)
    names = ada.name, bob.name
    await results.void_ahead("early")
    await results.record(
        RatedResult("early", season, names, ("", ""), 0, 0, Reason.RESIGNED, 1), names, 1, Conduct(""), 1
    )
    assert await revised(admin, player=ada.name, undo=True) == 1
    assert await admin.scores() == {ada.name: (1, 1), bob.name: (1, 0)}
