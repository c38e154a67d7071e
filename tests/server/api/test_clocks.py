"""Deadlines fire with no client connected: these tests only poll."""

from salvo.v1 import game_pb2
from support.waiting import until
from support.wire import CLASSIC, battle, fleet, kinds, placing, refused


async def events_once(player, match_id, kind):
    async def arrived():
        events = await player.events(match_id)
        return kind in kinds(events) and events

    return await until(arrived)


async def test_a_seat_that_places_nothing_is_told_its_random_layout(ada, bob):
    match_id = await placing(ada, bob, time_control={"placement_ms": 100})
    placed = (await events_once(bob, match_id, "battle_started"))[3].fleet_confirmed
    assert (placed.seat, placed.automatic, len(placed.fleet.ships)) == (1, True, 5)
    with refused("TOO_LATE"):
        await bob.ConfirmFleet(match_id=match_id, fleet=fleet(*CLASSIC))


async def test_a_seat_out_of_time_forfeits_once(ada, bob):
    match_id, first, second = await battle(ada, bob, time_control={"shot_ms": 50, "reserve_ms": 100})
    events = await events_once(ada, match_id, "ended")
    assert kinds(events)[5:] == ["ended"]
    assert (events[-1].ended.reason, events[-1].charged_ms) == (game_pb2.REASON_TIMEOUT, 150)
    assert [ada, bob][events[-1].ended.winner] is second
    with refused("MATCH_OVER"):
        await first.Fire(match_id=match_id, at="A1")


async def test_the_third_automatic_shot_in_a_row_loses(ada, bob):
    control = {"shot_ms": 50, "reserve_ms": 0, "policy": game_pb2.TIMEOUT_POLICY_AUTO_SHOT}
    match_id, first, second = await battle(ada, bob, time_control=control)
    events = await events_once(ada, match_id, "ended")
    assert [event.shot.automatic for event in events[5:-1]] == [True] * 5
    assert [ada, bob][events[-1].ended.winner] is second
    with refused("TOO_LATE"):
        await first.Fire(match_id=match_id, at="A1", shot_number=1)


async def test_an_overrun_comes_out_of_the_reserve_and_the_event_says_so(ada, bob):
    match_id, first, second = await battle(ada, bob, time_control={"shot_ms": 50, "reserve_ms": 60_000})

    async def overrun():
        return (await first.GetMatch(match_id=match_id)).clock.left_ms < 59_900

    await until(overrun)
    slow = (await first.Fire(match_id=match_id, at="A1")).event
    reserve = 60_000 - (slow.charged_ms - 50)
    assert slow.clock.reserve_ms[slow.shot.seat] == reserve < 59_900
    assert (await second.Fire(match_id=match_id, at="A1")).event.clock.left_ms == 50 + reserve
