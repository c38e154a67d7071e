"""A Client with a ws:// address, against a real replica."""

import asyncio
import socket
import subprocess
import sys
from contextlib import AsyncExitStack

import pytest
from faults.crew import FLEET, Crew, battle

from salvo._wire.tokens import id_of
from salvo.load.chaos.relay import Relay
from salvo.sdk import Client, Code, Refusal
from salvo.sdk._connection.addresses import parse_address
from salvo.sdk._connection.client import connection_of
from salvo.sdk._connection.rpcs import Rpcs
from salvo.server.engine.fleet import IllegalFleet


@pytest.fixture
async def stack():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def address(web_server):
    return web_server.web_url.replace("http", "ws", 1)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("a:1", ("", "a:1", "")),
        ("ws://a", ("ws", "a:80", "")),
        ("WSS://a/", ("wss", "a:443", "")),
        ("wss://[::1]:8/Games/salvo/", ("wss", "[::1]:8", "/Games/salvo")),
    ],
)
def test_addresses(text, parts):
    assert parse_address(text) == parts


@pytest.mark.parametrize(
    ("server", "tls", "advice"),
    [
        *(
            (bad, False, "write ws://HOST:PORT")
            for bad in ("https://a", "ws://", "ws://a:0", "ws://a:x", "ws://me@a", "ws://a/?token=b")
        ),
        ("wss://a,ws://b", False, "one way"),
        ("ws://a", True, "Write wss://"),
    ],
)
def test_a_bad_address_is_refused_with_advice(server, tls, advice):
    with pytest.raises(Refusal, match=advice):
        Client(server, tls=tls)


async def test_players_and_a_spectator_resume_after_their_sockets_are_cut(stack, address):
    relay = Relay()
    relay.target_port = int(address.rpartition(":")[2])
    await relay.open()
    stack.callback(relay.close)
    ada, bob = [await Crew.sign_up(stack, f"ws://{relay.address}", hold_at=3) for _ in range(2)]
    match_id, first, _ = await battle(ada, bob)
    seen = []

    async def watch():
        async for update in ada.client.follow(match_id):
            seen.append(update.event)

    async with ada.runner() as runner, bob.runner():
        watching = asyncio.create_task(watch())
        await first.holding()
        relay.cut()
        ada.release()
        bob.release()
        record = await anext(runner.records())
        await watching
    await ada.check_played_out([record])
    assert seen == await ada.events(match_id)


async def test_a_dead_address_is_skipped_and_refusals_arrive_whole(stack, address):
    dead = stack.enter_context(socket.socket())
    dead.bind(("127.0.0.1", 0))
    nowhere = f"ws://127.0.0.1:{dead.getsockname()[1]}"
    ada, bob = [await Crew.sign_up(stack, f"{nowhere},{address}") for _ in range(2)]
    match_id = (await ada.client.challenge(bob.name)).id
    await bob.client.accept(match_id)
    with pytest.raises(IllegalFleet) as refused:
        await ada.client.confirm_fleet(match_id, FLEET[1:])
    assert refused.value.faults
    with pytest.raises(Refusal, match="NOT_FOUND"):
        await anext(ada.client.follow("0" * len(match_id)))
    async with Client(nowhere, patience=0) as client:
        with pytest.raises(Refusal, match="Nothing listens there"):
            await client.list_rules()


async def test_a_refusal_ends_a_stream_as_it_opens_or_later(stack, address):
    ada, bob = [await Crew.sign_up(stack, address) for _ in range(2)]
    match_id, *_ = await battle(ada, bob)
    updates = ada.client.follow(match_id)
    await anext(updates)
    await Rpcs(connection_of(ada.client)).revoke_token(id=id_of(ada.client.token))
    for stream in (updates, ada.client.follow(match_id)):
        with pytest.raises(Refusal) as refused:
            async for _ in stream:
                pass
        assert refused.value.code is Code.UNAUTHENTICATED


async def test_a_wrong_path_port_or_scheme_gets_advice(web_server, address):
    for wrong, advice in [
        (f"{address}/elsewhere", "Check the address and its path"),
        (f"ws://{web_server.address}", "gRPC port"),
        (address.replace("ws", "wss", 1), "Write ws:// if it has no TLS"),
    ]:
        async with Client(wrong, patience=0) as client:
            with pytest.raises(Refusal, match=advice):
                await client.list_rules()


def test_a_grpc_client_does_not_load_aiohttp():
    code = "import sys, salvo.sdk; salvo.sdk.Client('a:1'); sys.exit('aiohttp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
