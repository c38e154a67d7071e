"""A replica in this process, so that a fault can be planted in the handling of one command."""

import pytest

from salvo._wire.errors import decode_refusal
from support.in_process import replica_in_process
from support.wire import Wire, battle, refused


@pytest.fixture
async def address(store_url):
    async with replica_in_process(store_url) as address:
        yield address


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
