import asyncio
import itertools
from collections import Counter

import pytest

from salvo.server.engine.clock import FOR_BOTS
from salvo.server.engine.refusal import Refusal
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.competitions.ladders import LadderId, Ladders, SeasonId
from salvo.server.store.competitions.tickets import LAPSE_MS, MOST_VERSIONS, Arrangement, Ticket, Tickets
from salvo.v1 import accounts_pb2, game_pb2
from support.ladder import PEOPLE, Entrant, meet
from support.waiting import until
from support.wire import refused


async def test_two_tickets_become_one_rated_match_in_placement(enter, admin):
    ada, bob = await enter(2)
    await ada.CreatePlayer(name=ada.name, version="v7")
    match = (await bob.GetMatch(match_id=await meet(ada, bob))).match
    assert match.phase == game_pb2.PHASE_PLACEMENT
    assert match.terms.rated
    assert match.terms.competition == f"ladder:classic/bots/{admin.season.number}"
    assert dict(zip(match.players, match.terms.versions, strict=True)) == {ada.name: "v7", bob.name: ""}
    assert await admin.queued() == 0


async def test_a_bot_that_queues_twice_on_two_replicas_has_one_ticket(enter, admin, replicas):
    ada, bob = await enter(2)
    twin = ada.at(replicas[1])
    await asyncio.gather(ada.join("one"), twin.join("one"))
    await twin.join("two")
    assert await admin.queued() == 1
    match_id = await bob.paired()
    assert (await ada.LeaveQueue(request_id="one")).match_id == ""
    assert [(await each.join("two")).match_id for each in (ada, twin)] == [match_id] * 2
    assert await admin.queued() == 0
    (match,) = (await ada.ListMatches(player=ada.name)).matches
    assert set(match.players) == {ada.name, bob.name}


async def test_one_owners_players_do_not_meet(enter, replicas):
    ada, bob = await enter(2)
    await ada.CreatePlayer(name=f"{ada.name}.2")
    second = Entrant(replicas[1], f"{ada.name}.2", ada.token)
    await asyncio.gather(ada.join("a"), second.join("a"))
    match_id = await bob.paired()
    assert {(await each.LeaveQueue(request_id="a")).match_id for each in (ada, second)} == {match_id, ""}


async def test_a_ticket_that_is_cancelled_as_it_is_paired_is_one_or_the_other(enter, admin):
    bots, cancelled = await enter(16, scopes=[accounts_pb2.SCOPE_LOAD]), []

    async def race(bot):
        """Cancels each ticket a little later than the last, until a cancellation comes too late."""
        for attempt in itertools.count():
            for _ in range(1 + attempt**2):
                await bot.join(f"r{attempt}")
            told = (await bot.LeaveQueue(request_id=f"r{attempt}")).match_id
            assert (await bot.LeaveQueue(request_id=f"r{attempt}")).match_id == told
            if told:
                return told
            cancelled.append(bot)

    await admin.UpdateLadder(paused=True, reason="so that the first cancellations are in time")
    racing = asyncio.gather(*map(race, bots))
    await until(lambda: set(cancelled) == set(bots))
    await admin.UpdateLadder(paused=False, reason="go")
    told = await asyncio.wait_for(racing, 30)
    assert list(Counter(told).values()) == [2] * 8
    for bot, match_id in zip(bots, told, strict=True):
        assert [match.id for match in (await bot.ListMatches(player=bot.name)).matches] == [match_id]
    assert await admin.queued() == 0


async def test_a_pass_that_read_a_ticket_before_it_was_cancelled_pairs_no_one(store):
    ladders, tickets = Ladders(store), Tickets(store)
    await ladders.save(await ladders.get(LadderId("salvo", False)))
    ladder = await ladders.get(LadderId("salvo", False))
    for name in "ab":
        await tickets.join(ladder.id, 1, Ticket(StoredPlayer(name, name, False), "r"), 1000)
    read = await tickets.waiting(ladder.id, 1000)
    assert len(read) == 2
    assert await tickets.leave(ladder.id, "a", "r", for_good=True) == ""
    game = Arrangement("0" * 14, SeasonId(ladder.id, 1), FOR_BOTS, ("a", "b"), ("", ""), ("", ""), 1000)
    assert not await tickets.arrange(ladder, game, [(ticket, 8) for ticket in read])
    assert [ticket.player.name for ticket in await tickets.waiting(ladder.id, 999 + LAPSE_MS)] == ["b"]
    assert await tickets.waiting(ladder.id, 1000 + LAPSE_MS) == []


async def test_a_join_that_arrives_after_its_cancellation_is_refused(enter):
    (ada,) = await enter(1)
    await ada.LeaveQueue(request_id="late")
    with refused("BAD_REQUEST"):
        await ada.join("late")


async def test_a_new_bot_on_a_busy_ladder_plays_at_once_against_varied_opponents(enter, admin, record):
    new, *others = await enter(6)
    for winner, loser in itertools.permutations(others, 2):
        await record(winner.name, loser.name, 5)
    await admin.standings()
    opponents = []
    for turn in "abc":
        await admin.UpdateLadder(paused=True, reason="so that one pass sees them all")
        await asyncio.gather(*(bot.join(turn) for bot in (new, *others)))
        await admin.UpdateLadder(paused=False, reason="go")
        match = (await new.GetMatch(match_id=await new.paired(turn))).match
        opponents += set(match.players) - {new.name}
    assert len(set(opponents)) > 1


async def test_a_slow_bot_takes_no_games_from_others(enter):
    slow, *others = await enter(9)
    matches = [(await slow.GetMatch(match_id=await meet(slow, other))).match for other in others]
    assert sum(match.players[match.terms.first] == slow.name for match in matches) == 4
    assert "8 live games" in (await slow.join("ninth")).notice
    await meet(*others[:2])
    await slow.Resign(match_id=matches[0].id)
    assert await others[2].paired() == await slow.paired("ninth")


async def test_house_bots_fill_in_for_a_person_and_meet_each_other(enter, admin, replicas):
    streams = []
    for name in ("house:hunter", "house:random", "house:sonar", "house:absent"):
        await admin.CreatePlayer(name=name)
        if name != "house:absent":
            streams.append(Entrant(replicas[0], name, admin.token).play())
            await streams[-1].ask(attend={"client_id": "thehouse"})
    (person,) = await enter(1, **PEOPLE)
    try:
        match = (await person.GetMatch(match_id=await person.paired())).match
        for stream in streams[:2]:
            await stream.read_until(lambda stream=stream: set(stream.assigned) - {match.id})
    finally:
        for stream in streams:
            stream.call.cancel()
    (opponent,) = set(match.players) - {person.name}
    assert opponent in ("house:hunter", "house:random")
    assert match.terms.time_control.shot_ms == 60_000
    await person.Resign(match_id=match.id)
    assert await person.scores(ladder=PEOPLE) == {opponent: (1, 1), person.name: (1, 0)}
    assert await person.scores() == {}


async def test_a_paused_ladder_keeps_its_tickets(enter, admin):
    ada, bob = await enter(2)
    await admin.UpdateLadder(paused=True, reason="lunch")
    for bot in (ada, bob, ada):
        assert (await bot.join("r")).notice == "The ladder is paused."
    assert (await admin.UpdateLadder(paused=True, reason="lunch")).ladder.queued == 2
    await admin.UpdateLadder(paused=False, reason="back")
    assert await ada.paired("r") == await bob.paired("r")
    assert await admin.acts(2) == [
        (admin.name, "resume", "classic/bots", "back"),
        (admin.name, "pause", "classic/bots", "lunch"),
    ]


async def test_a_player_has_a_bounded_number_of_versions_in_a_season(store):
    def join(version, season=1):
        return Tickets(store).join(
            LadderId("russian", False), season, Ticket(StoredPlayer("v", "v", False, version), "r"), 0
        )

    await asyncio.gather(*(join(str(number)) for number in range(MOST_VERSIONS)))
    with pytest.raises(Refusal, match="at most 100 versions"):
        await join("more")
    await join("7")
    await join("more", season=2)


async def test_bad_requests_name_their_fault(enter, admin):
    (ada,) = await enter(1)
    for who, rpc, fields, code in [
        (ada, "JoinQueue", {}, "BAD_REQUEST"),
        (ada, "JoinQueue", {"request_id": "r" * 65}, "BAD_REQUEST"),
        (ada, "JoinQueue", {"request_id": "r", "rules": "chess"}, "UNKNOWN_RULES"),
        (ada, "ListStandings", {"ladder": {"kind": 9}}, "BAD_REQUEST"),
        (ada, "ListStandings", {"season": 5000}, "NOT_FOUND"),
        (ada, "ListStandings", {"page_size": 1001}, "BAD_REQUEST"),
        (ada, "ListResults", {"page_token": "-1"}, "BAD_REQUEST"),
        (ada, "GetRating", {"player": "nobody"}, "NOT_FOUND"),
        (ada, "UpdateLadder", {"paused": True, "reason": "mine"}, "FORBIDDEN"),
        (admin, "UpdateLadder", {"paused": True}, "BAD_REQUEST"),
        (admin, "UpdateLadder", {"time_control": {"shot_ms": 1}, "reason": "r"}, "BAD_REQUEST"),
        (admin, "OpenSeason", {"name": "=1+1", "reason": "r"}, "BAD_NAME"),
        (admin, "SetEligibility", {"player": ada.name, "reason": "r"}, "BAD_REQUEST"),
        (admin, "VoidMatches", {"reason": "r"}, "BAD_REQUEST"),
        (admin, "VoidMatches", {"match_id": "0" * 14, "reason": "r"}, "NOT_FOUND"),
    ]:
        with refused(code):
            await getattr(who, rpc)(**fields)
