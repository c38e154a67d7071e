"""The replica is so tight that a flood owes it minutes, and a move that waited for one would never land."""

import asyncio

import pytest

from salvo.server.local import LocalReplica
from salvo.v1 import accounts_pb2
from salvo.v1 import matches_pb2 as pb
from support.wire import CLASSIC, EMPTY_WATER, Wire, battle, fleet, kinds, placing, refused

STREAMS = 4
LONG_WORK = [pb.Command(id=tag, draw_fleet={}) for tag in range(1, 1000)]


@pytest.fixture(scope="module")
def tight(store_url):
    flags = ("--account-commands", "20", "--account-streams", str(STREAMS))
    with LocalReplica(*flags, redis=store_url, house=False) as replica:
        yield replica.address


async def withdraw_challenges(sender, opponent, count):
    async def one():
        match_id = (await sender.Challenge(opponent=opponent.name)).match.id
        await sender.Cancel(match_id=match_id)

    for _ in range(count // 10):
        await asyncio.gather(*(one() for _ in range(10)))


async def test_challenges_received_spend_nothing_of_a_players(tight, ada, bob, eve):
    match_id, bot, _ = await battle(ada, bob)
    stream = bot.at(tight).play()
    await stream.ask(attend={"client_id": "thebot123"})
    await withdraw_challenges(eve, bot, 60)
    await stream.read_until(lambda: len(stream.assigned) > 30)
    offers = set(stream.assigned) - {match_id}
    await stream.send(*(pb.Command(id=1, follow={"match_id": offer}) for offer in offers))
    await stream.read_until(lambda: len(stream.replies) > len(offers))
    await bot.at(tight).DrawFleet()
    assert (await stream.ask(fire={"match_id": match_id, "at": "A1"})).HasField("fire")


@pytest.mark.parametrize("scope", [accounts_pb2.SCOPE_READ, accounts_pb2.SCOPE_PLAY])
async def test_an_accounts_spectators_do_not_hold_up_its_bot(tight, ada, bob, eve, scope):
    match_id, bot, rival = await battle(ada, bob)
    watched = await placing(eve, rival)
    watcher = Wire(tight, bot.name, (await bot.CreateToken(scopes=[scope])).token)
    await rival.at(tight).GetMatch(match_id=watched)
    streams = [watcher.play() for _ in range(STREAMS if scope == accounts_pb2.SCOPE_READ else STREAMS - 1)]
    for stream in streams:
        await stream.send()
    for stream in streams:
        await stream.send(*[pb.Command(id=1, follow={"match_id": watched})] * 1000)
    await streams[0].read_until(lambda: streams[0].replies)

    bot = bot.at(tight)
    await bot.Fire(match_id=match_id, at="A1")
    await rival.Fire(match_id=match_id, at="A1")
    stream = bot.play()
    assert (await stream.ask(follow={"match_id": match_id})).HasField("follow")
    assert (await stream.ask(fire={"match_id": match_id, "at": "B1"})).HasField("fire")


async def test_a_shot_overtakes_work_that_waits_but_not_its_own_matchs_follow(tight, ada, bob):
    match_id, bot, _ = await battle(ada, bob)
    stream = bot.at(tight).play()
    await stream.send(*LONG_WORK, pb.Command(id=1000, follow={"match_id": match_id}))
    shot = await stream.ask(fire={"match_id": match_id, "at": "A1"})
    assert [reply.id for reply in stream.replies if reply.id >= 1000] == [1000, shot.id]
    assert kinds(stream.events)[-1] == "shot"


async def test_refused_shots_are_paid_for_and_the_wait_behind_them_is_credited(tight, ada, bob):
    match_id, bot, _ = await battle(ada, bob)
    stream = bot.at(tight).play()
    astray = [pb.Command(fire={"match_id": match_id, "at": "nowhere"})] * 55
    await stream.send(*astray, pb.Command(id=1, fire={"match_id": match_id, "at": "A1"}))
    await stream.read_until(lambda: len(stream.replies) == 56)
    assert stream.replies[-1].fire.event.credited_ms >= 400


async def test_a_player_keeps_a_share_that_its_accounts_other_players_cannot_spend(tight, ada, bob):
    await ada.CreatePlayer(name=f"{ada.name}-1")
    match_id, first, _ = await battle(ada, bob)
    if first is bob:
        await bob.Fire(match_id=match_id, at=EMPTY_WATER[0])
    sibling = Wire(tight, f"{ada.name}-1", ada.token).play()
    await sibling.send(*[pb.Command(confirm_fleet={"match_id": match_id, "fleet": fleet(*CLASSIC)})] * 1000)
    await sibling.read_until(lambda: len(sibling.replies) > 10)
    stream = ada.at(tight).play()
    astray = pb.Command(fire={"match_id": match_id, "at": "nowhere"})
    await stream.send(astray, pb.Command(id=1, fire={"match_id": match_id, "at": "A1"}))
    await stream.read_until(lambda: len(stream.replies) == 2)
    assert stream.replies[-1].HasField("fire")
    assert len(sibling.replies) < 1000


async def test_a_client_that_closes_its_side_gets_the_answers_that_had_to_wait(tight, ada):
    stream = ada.at(tight).play()
    await stream.send(*LONG_WORK[:12])
    await stream.call.done_writing()
    assert len([reply async for frame in stream.call for reply in frame.replies]) == 12


async def test_an_account_cannot_keep_challenging_a_player_in_vain(second_server, ada, bob, eve):
    last = await placing(eve, ada)
    await eve.Resign(match_id=last)
    kept = (await eve.Challenge(opponent=ada.name, request_id="kept")).match.id
    await withdraw_challenges(eve, ada, 100)
    await eve.CreatePlayer(name=f"{eve.name}-1")
    with refused("LIMIT_REACHED") as seen:
        await Wire(second_server.address, f"{eve.name}-1", eve.token).Challenge(opponent=ada.name)
    assert 0 < seen[0].retry_after <= 60
    assert (await eve.Challenge(opponent=ada.name, request_id="kept")).match.id == kept
    await eve.Rematch(match_id=last)
    await eve.Challenge(opponent=bob.name)
    await bob.Challenge(opponent=ada.name)
