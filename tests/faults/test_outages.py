"""Replicas and stores that stop in mid-game. Nobody loses on time, and no bot hears of it."""

import asyncio
import signal
import time
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from faults.crew import PATIENT, battle, shot_time
from faults.service import Service
from grpc_health.v1 import health_pb2, health_pb2_grpc

from support.command import running
from support.waiting import until
from support.wire import CLASSIC, Wire, squares

pytestmark = pytest.mark.usefixtures("no_warnings")

GAMES = 4
SHOT_MS = 3000


@asynccontextmanager
async def in_mid_game(service, time_control):
    """Every match waits for the first player's fourth shot. After the block, they must all be played out."""
    ada, bob = await service.crews(hold_at=3)
    async with bob.runner():
        playing = asyncio.create_task(ada.challenge(bob, GAMES, time_control))
        await ada.holding(GAMES)
        yield ada
        ada.release()
        records = await playing
    for crew in (ada, bob):
        await crew.check_played_out(records)
        assert len(crew.bots) == len(records) == GAMES


async def overdue(ada):
    """A condition that comes true once every running clock has run out, unless the clocks are stopped."""
    last = max([await ada.time_left(match_id) for match_id in await ada.holding(GAMES)]) + time.monotonic()
    return lambda: time.monotonic() > last


async def check_credit(ada):
    assert len(dict(ada.held)) == GAMES
    for match_id in dict(ada.held):
        longest = max(await ada.events(match_id), key=lambda event: event.charged_ms + event.credited_ms)
        assert longest.charged_ms <= SHOT_MS < longest.charged_ms + longest.credited_ms


async def every_replica_is_down(stack, folder):
    service = await Service.start(stack, folder, replicas=2)
    async with in_mid_game(service, shot_time(SHOT_MS)) as ada:
        all_overdue = await overdue(ada)
        for replica in service.replicas:
            replica.process.kill()
        ada.release()
        await until(all_overdue)
        await service.restart(service.replicas[1])
    await check_credit(ada)


async def the_store_is_down(stack, folder):
    service = await Service.start(stack, folder, replicas=1)
    async with in_mid_game(service, shot_time(SHOT_MS)) as ada:
        all_overdue = await overdue(ada)
        service.kill_store()
        ada.release()
        await until(all_overdue)
        await service.start_store()
    await check_credit(ada)


async def a_replica_is_frozen_and_later_woken(stack, folder):
    service = await Service.start(stack, folder, replicas=2)
    frozen = service.replicas[0]
    async with in_mid_game(service, shot_time(SHOT_MS)) as ada:
        frozen.process.send_signal(signal.SIGSTOP)
    await check_credit(ada)
    # It wakes with every match cached as overdue, and with the fourth shots waiting in its sockets.
    logs = {match_id: await ada.events(match_id) for match_id in dict(ada.held)}
    frozen.process.send_signal(signal.SIGCONT)
    woken = await ada.twin(stack, frozen.address)
    for crew in (woken, ada):
        assert {match_id: await crew.events(match_id) for match_id in logs} == logs


async def test_an_outage_longer_than_a_shots_time_is_credited(tmp_path):
    async def run(scenario):
        async with AsyncExitStack() as stack:
            await scenario(stack, tmp_path / scenario.__name__)

    async with asyncio.TaskGroup() as tasks:  # Each is mostly waiting, so they share the wait.
        for scenario in (every_replica_is_down, the_store_is_down, a_replica_is_frozen_and_later_woken):
            tasks.create_task(run(scenario))


async def test_matches_leave_a_killed_replica_and_then_one_that_is_asked_to_stop(stack, tmp_path):
    service = await Service.start(stack, tmp_path / "data", replicas=3)
    killed, stopped, _ = service.replicas
    channel = await stack.enter_async_context(Wire(stopped.address).channel)
    health = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
    assert (await health.read()).status == health_pb2.HealthCheckResponse.SERVING
    async with in_mid_game(service, PATIENT) as ada:
        killed.process.kill()
        ada.hold_at = 6
        await ada.holding(GAMES)
        assert ada.client._replicas.current == 1
        ada.release()
        stopped.process.terminate()
        while (await health.read()).status != health_pb2.HealthCheckResponse.NOT_SERVING:
            pass
        health.cancel()
    assert await asyncio.to_thread(stopped.process.wait, 30) == 0
    assert "Traceback" not in stopped.log.read_text()


async def test_play_and_watch_go_on_across_a_restart(stack, tmp_path):
    service = await Service.start(stack, tmp_path / "data", replicas=1)
    person, bob = await service.crews(hold_at=0)
    match_id, person, bob = await battle(person, bob)
    bob.release()
    targets = squares(*CLASSIC)
    identity = "--server", service.address, "--token", person.client.token
    async with bob.runner():
        game = stack.enter_context(running("play", *identity))
        watch = stack.enter_context(running("watch", match_id, "--server", service.address))
        game.type("\n".join(targets[:3]))
        await until(lambda: all(f"at {targets[2]}" in shown.text for shown in (game, watch)))
        service.replicas[0].process.kill()
        game.type("\n".join([*targets[3:], "quit"]))
        await service.restart(service.replicas[0])
        assert [await asyncio.to_thread(shown.status) for shown in (game, watch)] == [0, 0]
    for shown, fires in ((game, "You fire"), (watch, f"{person.name} fires")):
        assert [shown.text.count(f"{fires} at {square}") for square in targets] == [1] * len(targets)
        assert "the whole fleet is sunk" in shown.text
