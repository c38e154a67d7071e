import asyncio

import pytest

from salvo._wire.game import decode_fleet
from salvo.server.engine.fleet import legal_fleet
from salvo.server.engine.rules import PRESETS
from salvo.v1 import game_pb2
from support.wire import CLASSIC, TEN_SHIPS, battle, fleet, kinds, placing, play_out, refused


async def test_a_whole_match_across_two_replicas_reaches_a_spectator_in_order(ada, bob, eve):
    match_id, first, second = await battle(ada, bob)

    async def watch():
        return [event async for message in eve.Follow(match_id=match_id) for event in message.events]

    events, _ = await asyncio.gather(watch(), play_out(match_id, first, second))
    assert [event.number for event in events] == list(range(1, 5 + 33 + 2))
    assert [event.HasField("clock") for event in events[-3:]] == [True, False, False]
    ended = events[-1].ended
    assert [ada, bob][ended.winner] is first
    assert (ended.reason, sorted(ended.ships_sunk)) == (game_pb2.REASON_FLEET_SUNK, [0, 5])
    assert [ship.at for ship in ended.fleets[0].ships] == list(CLASSIC)


async def test_fleets_confirmed_at_once_on_two_replicas_start_one_battle(ada, bob):
    for _ in range(10):
        match_id = await placing(ada, bob)
        await asyncio.gather(
            *(seat.ConfirmFleet(match_id=match_id, fleet=fleet(*CLASSIC)) for seat in (ada, bob))
        )
        assert kinds(await ada.events(match_id))[2:] == [
            "fleet_confirmed",
            "fleet_confirmed",
            "battle_started",
        ]


@pytest.mark.parametrize("rules", PRESETS)
async def test_a_drawn_fleet_is_legal_and_can_be_confirmed(ada, bob, rules):
    match_id = await placing(ada, bob, rules=rules)
    drawn, other = [(await ada.DrawFleet(match_id=match_id)).fleet for _ in range(2)]
    assert legal_fleet(PRESETS[rules], decode_fleet(drawn)) != decode_fleet(other)
    for _ in range(2):
        await ada.ConfirmFleet(match_id=match_id, fleet=drawn)
    with refused("FLEET_IS_FINAL"):
        await ada.ConfirmFleet(match_id=match_id, fleet=other)


async def test_an_illegal_fleet_is_refused_with_its_faults_and_squares(ada, bob):
    match_id = await placing(ada, bob, rules="salvo")
    with refused("ILLEGAL_FLEET") as seen:
        await ada.ConfirmFleet(match_id=match_id, fleet=fleet(*TEN_SHIPS[:-2], "E2"))
    faults = {fault.kind: {str(cell) for cell in fault.cells} for fault in seen[0].faults}
    assert faults.keys() == {"touching", "missing"}
    assert {"D1", "E2"} <= faults["touching"]
    with refused("ILLEGAL_FLEET") as seen:
        await ada.ConfirmFleet(match_id=match_id, fleet=fleet("A1-B2"))
    assert {fault.kind for fault in seen[0].faults} == {"not_straight", "missing"}
    with refused("BAD_SQUARE"):
        await ada.ConfirmFleet(match_id=match_id, fleet=fleet("north"))


async def test_refused_shots_change_nothing(ada, bob, eve):
    match_id, first, second = await battle(ada, bob)
    await first.Fire(match_id=match_id, at="д 5")
    await second.Fire(match_id=match_id, at="J10")
    for player, at, code in [
        (second, "A1", "NOT_YOUR_TURN"),
        (first, "E5", "ALREADY_FIRED"),
        (first, "K1", "OFF_THE_SEA"),
        (first, "\x1b[2J", "BAD_SQUARE"),
        (eve, "A1", "FORBIDDEN"),
    ]:
        with refused(code):
            await player.Fire(match_id=match_id, at=at)
    with refused("NOT_FOUND"):
        await first.Fire(match_id="no{such}", at="A1")
    assert [event.shot.at for event in (await eve.events(match_id))[5:]] == ["E5", "J10"]


async def test_a_shot_sent_again_gets_its_first_answer_on_any_replica(server, second_server, ada, bob):
    match_id, first, second = await battle(ada, bob)
    answer = await first.at(server.address).Fire(match_id=match_id, at="A1", shot_number=1)
    await second.Fire(match_id=match_id, at="J10")
    assert await first.at(second_server.address).Fire(match_id=match_id, at="A1", shot_number=1) == answer
    with refused("WRONG_SHOT_NUMBER"):
        await first.Fire(match_id=match_id, at="A2", shot_number=1)
    with refused("ALREADY_FIRED"):
        await first.Fire(match_id=match_id, at="A1", shot_number=2)
    assert kinds(await ada.events(match_id)).count("shot") == 2


async def test_a_seat_that_reconnects_after_its_miss_gets_no_extra_turn(second_server, ada, bob):
    match_id, first, _ = await battle(ada, bob, TEN_SHIPS, rules="russian")
    hit = (await first.Fire(match_id=match_id, at="A1")).event
    miss = (await first.Fire(match_id=match_id, at="J10")).event
    assert (hit.clock.turn, hit.clock.shot_number, miss.clock.turn) == (hit.shot.seat, 2, 1 - hit.shot.seat)
    with refused("NOT_YOUR_TURN"):
        await first.at(second_server.address).Fire(match_id=match_id, at="B1")


async def test_only_the_seat_itself_sees_its_fleet(ada, bob, eve):
    match_id, _, _ = await battle(ada, bob)
    for viewer, own in ((ada, [True, False]), (bob, [False, True]), (eve, [False, False])):
        placed = [event.fleet_confirmed for event in (await viewer.events(match_id))[2:4]]
        assert [bool(fact.fleet.ships) for fact in placed] == [bool(fact.salt) for fact in placed] == own


async def test_the_bytes_sent_do_not_depend_on_where_unhit_ships_lie(ada, bob, eve):
    async def sent_while_ada_has(ships):
        while True:
            match_id = await placing(ada, bob)
            feeds = [viewer.play() for viewer in (bob, eve)]
            for feed in feeds:
                await feed.ask(follow={"match_id": match_id})
            await ada.ConfirmFleet(match_id=match_id, fleet=fleet(*ships))
            await bob.ConfirmFleet(match_id=match_id, fleet=fleet(*CLASSIC))
            if (await ada.events(match_id))[-1].battle_started.first == 1:
                break
        for bobs, adas in (("A9", "J1"), ("J10", "J2"), ("B9", "J3"), ("A1", "J4")):
            await bob.Fire(match_id=match_id, at=bobs)
            await ada.Fire(match_id=match_id, at=adas)
        sent = []
        for viewer, feed in zip((bob, eve), feeds, strict=True):
            await feed.read_until(lambda feed=feed: len(feed.events) == 13)
            sent += [*feed.events, *await viewer.events(match_id)]
        for event in sent:
            event.match_id, event.time_ms, event.charged_ms, event.credited_ms = "", 0, 0, 0
            event.clock.left_ms = 0
            if event.HasField("fleet_confirmed"):
                event.fleet_confirmed.commitment = "x" * len(event.fleet_confirmed.commitment)
                if event.fleet_confirmed.seat == 1:
                    event.fleet_confirmed.salt = ""
        return [event.SerializeToString() for event in sent]

    moved = ("A1-E1", "G2-G5", "H7-J7", "C3-C5", "A9-B9")
    assert await sent_while_ada_has(CLASSIC) == await sent_while_ada_has(moved)
