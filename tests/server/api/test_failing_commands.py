"""A replica in this process, so that a fault can be planted in the handling of one command."""

import asyncio

import pytest

from salvo._wire.errors import decode_refusal
from salvo.server.api.grpc.listener import Listener
from salvo.server.api.services import Services
from salvo.server.replica import Replica
from salvo.server.settings import Settings
from salvo.server.store.redis.connection import Store
from support.wire import Wire, battle, refused


@pytest.fixture
async def address(store_url):
    settings = Settings(listen="127.0.0.1:0")
    store = Store(store_url, settings.wait_replicas)
    running = [asyncio.create_task(store.keep_connected())]
    await store.up.wait()
    replica = Replica(settings, store, ())
    await replica.open_store()
    running.append(asyncio.create_task(replica.run()))
    await replica.clock.beating.wait()
    listener = Listener(replica, Services(replica))
    address, _ = listener.bind()
    await listener.start()
    yield address
    await listener.stop()
    for task in running:
        task.cancel()
    await asyncio.wait(running)


def broken(*_):
    raise IndexError


async def test_a_command_that_fails_is_answered_and_its_stream_goes_on(address, monkeypatch):
    match_id, first, second = await battle(await Wire.new(address), await Wire.new(address))
    for name in ("play_commands.fire_response", "play_commands.fleet_of", "calls.matches.fire_response"):
        monkeypatch.setattr(f"salvo.server.api.{name}", broken)
    stream, shot = first.play(), {"match_id": match_id, "at": "A1"}
    failed = [await stream.ask(fire=shot), await stream.ask(confirm_fleet={"match_id": match_id})]
    with refused("INTERNAL"):
        await second.Fire(**shot)
    monkeypatch.setattr("salvo.server.matches.seats.fire", broken)
    failed.append(await stream.ask(fire=shot))
    assert [decode_refusal(reply.error).code for reply in failed] == ["INTERNAL"] * 3
    assert (await stream.ask(resign={"match_id": match_id})).HasField("resign")
