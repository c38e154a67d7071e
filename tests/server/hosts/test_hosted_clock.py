import asyncio

from salvo.v1 import game_pb2
from support.metrics import metrics_of
from support.waiting import until
from support.wire import CLASSIC, battle, fleet, kinds, placing, refused

SECOND_A_SHOT = {"shot_ms": 1000, "reserve_ms": 500}


async def bot_to_fire(ada, bot, control):
    match_id, first, _ = await battle(ada, bot, time_control=control)
    if first is ada:
        await ada.Fire(match_id=match_id, at="J10")
    return match_id


async def test_a_hosted_seat_is_charged_its_thinking_however_late_its_shot(hosting, ada, bot):
    match_id = await bot_to_fire(ada, bot, SECOND_A_SHOT)

    async def overdue():
        found = await ada.GetMatch(match_id=match_id)
        return found.clock.left_ms == 0

    await until(overdue)
    outage_credit = metrics_of(hosting)["salvo_credited_seconds_total"]
    stream = bot.play()
    shot = (await stream.ask(fire={"match_id": match_id, "at": "A1", "thought_ms": 1200})).fire.event
    stream.call.cancel()
    assert metrics_of(hosting)["salvo_credited_seconds_total"] == outage_credit
    assert (shot.charged_ms, list(shot.clock.reserve_ms)) == (1200, [500, 300])
    assert shot.credited_ms >= 300
    assert (await ada.Fire(match_id=match_id, at="A1", thought_ms=99_000)).event.charged_ms < 1500
    await ada.Resign(match_id=match_id)


async def test_a_bot_that_is_reported_out_of_time_forfeits(ada, bot):
    match_id = await bot_to_fire(ada, bot, SECOND_A_SHOT)
    with refused("TOO_LATE"):
        await bot.Fire(match_id=match_id, shot_number=1, thought_ms=9000)
    last = (await ada.events(match_id))[-1]
    assert (last.ended.winner, last.ended.reason, last.charged_ms) == (0, game_pb2.REASON_TIMEOUT, 1500)


async def test_a_report_of_time_out_fires_one_automatic_shot_however_often_it_is_sent(ada, bot):
    match_id = await bot_to_fire(ada, bot, {"policy": game_pb2.TIMEOUT_POLICY_AUTO_SHOT})
    report = {"match_id": match_id, "at": "A1", "shot_number": 1, "thought_ms": 999_000}
    assert (await bot.Fire(**report)).event.shot.automatic
    await ada.Fire(match_id=match_id, at="A1")
    with refused("TOO_LATE"):
        await bot.Fire(**report)
    assert sum(event.shot.automatic for event in await ada.events(match_id)) == 1
    await ada.Resign(match_id=match_id)


async def test_placement_runs_out_for_the_opponent_alone(ada, bot):
    match_id = await placing(ada, bot, time_control={"placement_ms": 100})
    await ada.wait_for(match_id, "fleet_confirmed")
    await bot.ConfirmFleet(match_id=match_id, fleet=fleet(*CLASSIC), thought_ms=7)
    drawn, own, started = (await ada.events(match_id))[2:]
    assert (drawn.fleet_confirmed.seat, drawn.fleet_confirmed.automatic) == (0, True)
    assert (own.fleet_confirmed.automatic, own.charged_ms) == (False, 7)
    assert started.HasField("battle_started")
    await ada.Resign(match_id=match_id)


async def test_a_bot_that_places_too_slowly_gets_a_random_fleet_and_its_opponent_does_not(ada, bot):
    match_id = await placing(ada, bot)
    await bot.ConfirmFleet(match_id=match_id, thought_ms=999_000)
    (placed,) = (event.fleet_confirmed for event in (await ada.events(match_id))[2:])
    assert (placed.seat, placed.automatic) == (1, True)
    await ada.Resign(match_id=match_id)


async def test_a_silent_host_voids_the_match_and_a_silent_opponent_loses_it(ada, bot):
    control = {"shot_ms": 1000, "reserve_ms": 0}
    abandoned, stalled = await bot_to_fire(ada, bot, control), await bot_to_fire(ada, bot, control)
    await bot.Fire(match_id=stalled, at="A1")
    void, lost = await asyncio.gather(ada.wait_for(abandoned, "ended"), ada.wait_for(stalled, "ended"))
    assert (void[-1].ended.reason, void[-1].ended.HasField("winner")) == (game_pb2.REASON_VOIDED, False)
    assert void[-1].time_ms - void[-2].time_ms >= 3000
    assert (kinds(lost)[-1], lost[-1].ended.winner) == ("ended", 1)
