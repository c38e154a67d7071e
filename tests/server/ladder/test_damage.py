"""One damaged match or record costs the ladder nothing else."""

import time

import pytest

from salvo.server.store import keys
from salvo.server.store.acts import ACTS
from salvo.server.store.competitions.ladders import LadderId
from salvo.server.store.competitions.rulings import RULINGS
from salvo.v1 import ladder_pb2 as pb
from support.ladder import beat, meet
from support.waiting import until

GARBAGE = b"\xff\xfe garbage"
CHECKS, LIVE, RESULTS = (keys.directory(f"ladders:{part}") for part in ("checks", "live", "results"))
DAMAGE = {
    "appended": lambda raw, log: raw.rpush(log, GARBAGE),
    "retyped": lambda raw, log: raw.set(log, GARBAGE),
}


@pytest.mark.parametrize("damage", DAMAGE)
async def test_a_damaged_match_stops_no_standings_checks_or_voiding(enter, admin, raw, damage):
    ada, bob, eve = await enter(3)
    damaged = await meet(ada, bob)
    DAMAGE[damage](raw, keys.log(damaged))
    await beat(ada, eve)
    assert await ada.scores() == {ada.name: (1, 1), eve.name: (1, 0)}
    raw.zadd(CHECKS, {damaged: 0})
    await until(lambda: raw.zscore(CHECKS, damaged) > time.time() * 1000)
    assert (await admin.VoidMatches(player=ada.name, reason="all")).voided == 2
    assert await ada.scores() == {}


async def test_a_damaged_ticket_or_ruling_keeps_no_one_else_waiting(enter, admin, raw):
    ada, bob, eve, joe = await enter(4)
    tickets = LadderId("classic", False).key("tickets")
    await ada.join("waiting")
    raw.hset(tickets, ada.name, GARBAGE)
    await ada.LeaveQueue(request_id="waiting")
    await ada.join("again")
    raw.hset(tickets, ada.name, GARBAGE)
    await beat(bob, eve)
    await beat(ada, joe)

    raw.hset(RULINGS, ada.name, GARBAGE)
    assert len(await bob.scores()) == 4
    assert "damaged" in (await admin.GetRating(player=ada.name)).reason
    await admin.SetEligibility(player=ada.name, eligibility=pb.ELIGIBILITY_ACTIVE, reason="mended")
    await beat(ada, eve)


async def test_a_damaged_arrangement_result_or_act_hides_no_other(enter, admin, raw):
    ada, bob, eve = await enter(3)
    unreadable, sound = await beat(ada, bob), await meet(ada, eve)
    raw.hset(LIVE, sound, GARBAGE + f'"{ada.name}"'.encode())
    await eve.Resign(match_id=sound)
    await until(lambda: not raw.hexists(LIVE, sound) and not raw.hexists(LIVE, unreadable))
    assert not raw.hexists(LadderId("classic", False).key("playing"), ada.name)
    raw.hset(RESULTS, unreadable, GARBAGE)
    raw.rpush(ACTS, GARBAGE)
    assert [result.match_id for result in (await ada.ListResults()).results] == [sound]
    assert (await admin.VoidMatches(player=ada.name, reason="all")).voided == 1
    assert await admin.acts(2) == [(admin.name, "void", ada.name, "all")]


async def test_a_result_follows_its_log_when_the_first_end_was_lost(enter, raw):
    ada, bob = await enter(2)
    match_id = await beat(ada, bob)
    await until(lambda: raw.ttl(keys.log(match_id)) > 0)
    assert await ada.scores() == {ada.name: (1, 1), bob.name: (1, 0)}
    raw.rpop(keys.log(match_id))
    await ada.Resign(match_id=match_id)

    async def agrees():
        return await ada.scores() == {ada.name: (1, 0), bob.name: (1, 1)}

    await until(agrees, 10)
    (result,) = (await ada.ListResults()).results
    assert result.players[result.winner] == bob.name
    (rival,) = (await ada.ListHeadToHead(player=ada.name)).records
    assert (rival.wins, rival.losses) == (0, 1)
