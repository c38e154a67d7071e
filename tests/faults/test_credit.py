"""One replica's trouble credits its own seats, and stops no other clock."""

import asyncio
import signal
import subprocess
import sys
from contextlib import AsyncExitStack

import redis
from faults.service import Service
from faults.stalling import CLOCK, SHOT_MS, waiting_to_fire

from salvo.server.store import keys
from salvo.v1 import game_pb2
from support.waiting import until
from support.wire import Wire


async def heard_and_waiting(stack, service, replica, *, stream):
    """A match whose first shot is due, from a seat that the store knows to be on this replica."""
    match_id, first, second = await waiting_to_fire(stack, replica, stream=stream)
    with redis.Redis.from_url(service.url) as store:
        how = b"stream" if stream else b"call"
        await until(
            lambda: how in b"".join(visits := store.hvals(keys.visits(match_id))) and len(visits) == 2
        )
    return match_id, first, second


async def one_replica_ends(stack, folder, number):
    service = await Service.start(stack, folder, replicas=2)
    well, sick = service.replicas
    places = [(replica, stream) for replica in (well, sick) for stream in (True, False)]
    games = await asyncio.gather(
        *(heard_and_waiting(stack, service, it, stream=stream) for it, stream in places)
    )
    sick.process.send_signal(number)
    for match_id, _, second in games[:2]:
        ended = (await second.wait_for(match_id, "ended"))[-1]
        assert ended.ended.reason == game_pb2.REASON_TIMEOUT
        assert ended.credited_ms < 1000  # The outage may date from just before the seat was heard.
    for match_id, first, _ in games[2:]:
        moved = first.at(well.address)
        stack.push_async_callback(moved.channel.close)
        ended = (await moved.wait_for(match_id, "ended"))[-1]
        assert ended.charged_ms == SHOT_MS
        assert 5000 < ended.credited_ms < 7500


async def test_a_replica_that_is_killed_frozen_or_stopped_credits_its_own_seats_alone(tmp_path):
    async def run(number):
        async with AsyncExitStack() as stack:
            await one_replica_ends(stack, tmp_path / number.name, number)

    async with asyncio.TaskGroup() as tasks:  # Each is mostly waiting, so they share the wait.
        for number in (signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM):
            tasks.create_task(run(number))


async def test_replicas_that_never_served_credit_nobody(stack, tmp_path):
    service = await Service.start(stack, tmp_path / "data", replicas=3)
    well, killed, stopped = service.replicas
    command = [sys.executable, "-m", "salvo.cli", "serve", "--redis", service.url, "--metrics", "127.0.0.1:0"]
    taken = await asyncio.to_thread(subprocess.run, [*command, "--listen", well.address], capture_output=True)
    assert b"Cannot listen" in taken.stderr
    with redis.Redis.from_url(service.url) as store:
        assert store.hlen(keys.BEATS) == 3
    ada, bob = [await Wire.new(well.address) for _ in range(2)]
    killed.process.kill()
    stopped.process.terminate()
    # Bob is never heard, so he would have the benefit of any doubt.
    match_id = (await ada.Challenge(opponent=bob.name, time_control=CLOCK)).match.id

    async def run_for_two_seconds():
        with redis.Redis.from_url(service.url) as store:
            seconds, micros = store.time()
        answer = await ada.GetMatch(match_id=match_id)
        elapsed = seconds * 1000 + micros // 1000 - answer.match.created_ms
        assert answer.match.terms.answer_ms - answer.clock.left_ms >= elapsed - 50
        return elapsed > 2000

    await until(run_for_two_seconds)
