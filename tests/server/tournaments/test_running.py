"""Tournaments played on real replicas."""

import asyncio
import time
from contextlib import AsyncExitStack
from itertools import combinations

import pytest

from salvo.sdk import Bot, Client, Runner
from salvo.server.local import LocalReplica
from salvo.server.store import keys
from salvo.server.store.redis.connection import Store
from salvo.v1 import tournaments_pb2 as pb
from support.access import call
from support.cup import KNOCKOUT, ROUND_ROBIN, SWISS, Cup, attending
from support.stores import client_of
from support.waiting import until
from support.wire import Wire


@pytest.fixture
def own_store(new_store):
    """With no replica that the test has not started."""
    with new_store() as url:
        yield url


class FirstOpen(Bot):
    def fire(self, view):
        return view.open_cells[0]


async def test_house_and_sdk_bots_play_all_three_formats_to_their_ends_at_once(server):
    await asyncio.gather(
        play_to_the_end(server, ROUND_ROBIN, games=1, series=3, byes=3),
        play_to_the_end(server, SWISS, games=2, series=2, byes=2),
        play_to_the_end(server, KNOCKOUT, games=1, series=2, byes=1),
    )


async def play_to_the_end(server, format, games, series, byes):
    ada = await Wire.new(server.address)
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(Client(server.address, ada.token))
        await stack.enter_async_context(Runner(client, FirstOpen))
        cup = await Cup.open(server.address, format, ["house:hunter", "house:random"], games=games)
        await cup.Enter(by=ada)
        await cup.Start()
        tournament = await cup.over()
    table, pairings = await cup.table(), await cup.pairings()
    played = [pairing for pairing in pairings if pairing.players[1]]
    assert (len(played), len(pairings) - len(played)) == (series, byes)
    assert len({frozenset(pairing.players) for pairing in pairings}) == len(pairings)
    assert tournament.winner == table[0].name
    assert sum(line.points for line in table) == series + byes
    for pairing in played:
        logs = [await ada.events(match_id) for match_id in pairing.match_ids]
        winners = [events[-1].ended.winner for events in logs]
        assert [winners.count(0), winners.count(1)] == pairing.wins
        assert {events[0].created.round for events in logs} == {pairing.round}
        assert len({events[4].battle_started.first for events in logs}) == len(logs) == games


async def test_a_start_time_begins_it_and_no_shows_forfeit(server):
    here, away, gone = await attending(server.address), *[await Wire.new(server.address) for _ in "12"]
    other = await Wire.new(server.address)
    starts_ms = int(time.time() * 1000) + 3000
    terms = {"games": 3, "starts_ms": starts_ms, "no_show_ms": 1000}
    cup = await Cup.open(server.address, SWISS, rounds=1, **terms)
    for player in (away, gone, here, other):
        await cup.Enter(by=player)
    empty = Cup(cup.organiser)
    await empty.create(format=SWISS, starts_ms=int(time.time() * 1000) + 1500)
    assert (await cup.over()).winner == here.name
    assert time.time() * 1000 >= starts_ms + 1000
    assert [(it.wins, it.winner, it.no_shows, it.match_ids) for it in await cup.pairings()] == [
        ([0, 3], here.name, [away.name], []),
        ([0, 0], "", [gone.name, other.name], []),
    ]
    assert [line.points for line in await cup.table()] == [1, 0, 0, 0]
    assert (await empty.over()).phase == pb.TOURNAMENT_PHASE_CANCELLED


async def test_a_voided_game_is_played_again_with_the_same_first_shot(server):
    ada, bob = await attending(server.address), await attending(server.address)
    cup = await Cup.open(server.address, KNOCKOUT, [ada, bob])
    await cup.Start()
    voided = await cup.game(0, 0)
    await call(cup.organiser, "VoidMatches", match_id=voided, reason="The lights went out.")
    again = await cup.game(0, 1)
    await ada.Resign(match_id=again)
    assert (await cup.over()).winner == bob.name
    assert (await cup.pairings())[0].wins == [0, 1]
    assert (await ada.events(voided))[0].created.first == (await ada.events(again))[0].created.first


async def test_leaving_forfeits_the_games_not_begun(server):
    ada, bob = await attending(server.address), await attending(server.address)
    cup = await Cup.open(server.address, ROUND_ROBIN, [ada, bob], games=4)
    await cup.Start()
    match_id = await cup.game(0, 0)
    await cup.Leave(by=ada)
    await bob.Resign(match_id=match_id)
    await cup.over()
    assert [(it.name, it.wins, it.out) for it in await cup.table()] == [
        (bob.name, 3, False),
        (ada.name, 1, True),
    ]


async def test_cancelling_stops_the_live_games(server):
    ada, bob = await attending(server.address), await attending(server.address)
    cup = await Cup.open(server.address, SWISS, [ada, bob], time_control={"placement_ms": 3_600_000})
    await cup.Start()
    match_id = await cup.game(0, 0)
    await cup.Cancel(reason="Wrong rules.")
    assert not (await ada.wait_for(match_id, "ended"))[-1].ended.HasField("winner")
    assert not (await cup.over()).winner


async def test_it_goes_on_after_every_replica_has_restarted_and_outlives_the_logs(own_store):
    async with AsyncExitStack() as stack:

        async def replicas(count):
            fresh = [LocalReplica("--keep-matches", "1s", redis=own_store, house=False) for _ in range(count)]
            return await asyncio.gather(*(asyncio.to_thread(stack.enter_context, it) for it in fresh))

        (before,) = await replicas(1)
        players = [await attending(before.address) for _ in range(3)]
        players.append(await Wire.new(before.address))
        terms = {"no_show_ms": 3000, "time_control": {"placement_ms": 3_600_000}}
        cup = await Cup.open(before.address, ROUND_ROBIN, players, **terms)
        half_done = await Cup.open(before.address, KNOCKOUT, players[:2], **terms)
        await half_done.Start()
        unmade = await half_done.game(0, 0)
        await cup.Start()
        live, started = await cup.game(1, 0), time.monotonic()
        before.process.kill()
        await erase_log(own_store, unmade)  # As if the replica had died just before making this match.

        after = await replicas(2)
        cup.organiser = half_done.organiser = cup.organiser.at(after[0].address)
        # The last player stays away for longer than a no-show may, but the outage takes most of that.
        await until(lambda: time.monotonic() > started + 4.5)
        players = [player.at(after[number % 2].address) for number, player in enumerate(players)]
        streams = [player.play() for player in players]
        for stream in streams:
            await stream.ask(attend={"client_id": "attending"})
        assert await cup.game(1, 0) == live
        await players[0].Resign(match_id=await half_done.game(0, 0))
        assert (await half_done.over()).winner == players[1].name
        by_name = {player.name: seed for seed, player in enumerate(players)}
        for place in range(6):
            await until(lambda place=place: reached(cup, place), 60)
            worse = max(by_name[name] for name in (await cup.pairings())[place].players)
            await players[worse].Resign(match_id=await cup.game(place, 0))
        assert (await cup.over()).winner == players[0].name
        with client_of(own_store) as raw:
            await until(lambda: not raw.exists(keys.log(live)), 60)
        pairings = await cup.pairings()
        assert {tuple(it.players) for it in pairings} == set(combinations(by_name, 2))
        assert [(it.wins, len(it.match_ids), it.no_shows) for it in pairings] == [([1, 0], 1, [])] * 6
        assert [line.points for line in await cup.table()] == [3, 2, 1, 0]


async def erase_log(url, match_id):
    store = Store(url)
    holding = asyncio.create_task(store.keep_connected())
    await store.up.wait()
    assert await store.call(keys.partition_of_match(match_id), "DEL", keys.log(match_id)) == 1
    holding.cancel()
    await asyncio.wait([holding])


async def reached(cup, place):
    return len(await cup.pairings()) > place
