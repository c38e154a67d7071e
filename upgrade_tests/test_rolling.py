"""Old and new replicas on one store."""

import asyncio

from faults.crew import Crew, collect
from faults.service import Service

from salvo.v1 import accounts_pb2
from support.club import SLOW, Club
from support.compatible import within
from support.cup import ROUND_ROBIN, Cup
from support.ladder import Entrant
from support.waiting import until


async def test_an_old_and_a_new_replica_say_the_same_and_finish_each_others_work(mixed):
    old, new = (replica.address for replica in mixed.replicas)
    club = await Club.found(old, new)

    async def agree():  # A replica keeps standings for a moment, so it may lag.
        return within(await club.as_seen_at(old), await club.as_seen_at(new))

    await until(agree)
    await club.play_on(new, old)
    for replica in mixed.replicas:
        assert "Traceback" not in replica.log.read_text()


async def test_bots_play_a_match_the_ladder_and_a_tournament_through_a_rolling_upgrade(
    stack, tmp_path, old, new
):
    service = await Service.start(stack, tmp_path / "data", [old.python] * 2)
    one, other = (replica.address for replica in service.replicas)
    # Each knows one address, so that half-way through the two seats of every match are on different versions.
    ada, bob = await Crew.sign_up(stack, one, hold_at=3), await Crew.sign_up(stack, other)
    organiser = await Entrant.new(one, scopes=[accounts_pb2.SCOPE_ADMIN])
    await organiser.UpdateLadder(time_control=SLOW, reason="No hurry.")
    cup = await Cup.open(other, ROUND_ROBIN, [ada, bob], games=2, time_control=SLOW)

    async def rated_games(runner):
        return [record async for record in runner.ladder(games=2)]

    async with ada.runner() as adas, bob.runner() as bobs:
        playing = asyncio.gather(collect(adas, bob), rated_games(adas), rated_games(bobs))
        await cup.Start()
        for place, replica in enumerate(service.replicas):
            await ada.holding(3)
            replica.process.terminate()
            ada.hold_at += 5  # So that shots are in flight as the replica goes.
            service.replicas[place] = await service.restart(replica, new.python)
            assert replica.process.returncode == 0
        ada.release()
        challenged, rated, rated_for_bob = await playing
        cup.organiser = cup.organiser.at(other)
        await cup.over()

    await ada.check_played_out(challenged + rated)
    await bob.check_played_out(rated_for_bob)
    assert len(ada.bots) == len(bob.bots) == 5  # No bot lost its match and had to be made again.
    (pairing,) = await cup.pairings()
    assert (pairing.wins, pairing.no_shows) == ([1, 1], [])
    winners = [record["players"][record["winner"]] for record in rated]

    async def counted_once():
        scores = await organiser.at(one).scores()
        return scores == {name: (2, winners.count(name)) for name in (ada.name, bob.name)}

    await until(counted_once)
    for replica in service.replicas:
        assert "Traceback" not in replica.log.read_text()
