"""A name with several addresses, and peers that fall silent with their connections open."""

import asyncio
import socket
import struct
import time

import grpc
import pytest

from salvo.load.chaos.relay import Relay
from salvo.sdk import Client
from salvo.sdk._connection.channel import SILENCE_SECONDS
from salvo.server.api.grpc import listener
from support.waiting import until


class NameServer(asyncio.DatagramProtocol):
    """Answers every question for an IPv4 address with `hosts`, and any other with nothing."""

    def __init__(self, *hosts):
        self.hosts = hosts

    def connection_made(self, transport):
        self.transport = transport

    def datagram_received(self, query, asker):
        question = query[12 : query.index(0, 12) + 5]
        hosts = self.hosts if question[-4:-2] == b"\0\1" else ()
        records = [struct.pack("!HHHIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(host) for host in hosts]
        header = query[:2] + struct.pack("!5H", 0x8180, 1, len(records), 0, 0)
        self.transport.sendto(b"".join([header, question, *records]), asker)


@pytest.fixture
async def names(stack, monkeypatch):
    """The name server that every new channel asks."""
    loop = asyncio.get_running_loop()
    transport, names = await loop.create_datagram_endpoint(NameServer, local_addr=("127.0.0.1", 0))
    stack.callback(transport.close)
    resolver, open_channel = (
        f"dns://127.0.0.1:{transport.get_extra_info('sockname')[1]}/",
        grpc.aio.insecure_channel,
    )

    def ask_our_name_server(target, options):
        return open_channel(target.replace("dns:///", resolver), [*options, ("grpc.enable_http_proxy", 0)])

    monkeypatch.setattr(grpc.aio, "insecure_channel", ask_our_name_server)
    return names


async def test_a_client_skips_a_dead_address_of_a_name_and_learns_of_new_ones(stack, relay, ada, bob, names):
    port = int(relay.address.rpartition(":")[2])
    dead = stack.enter_context(socket.socket())
    dead.bind(("127.0.0.2", port))
    names.hosts = "127.0.0.2", "127.0.0.1"
    named = await ada.twin(stack, f"replicas.salvo.test:{port}", hold_at=3)
    async with bob.runner():
        playing = asyncio.create_task(named.challenge(bob))
        await named.holding()
        moved = await asyncio.start_server(relay._join, "127.0.0.3", port)
        stack.callback(moved.close)
        names.hosts = "127.0.0.2", "127.0.0.3"
        relay.close()
        named.release()
        await named.check_played_out(await playing)


async def test_plain_calls_leave_a_frozen_replica_of_a_name_once_and_for_all(stack, relay, ada, names):
    port = int(relay.address.rpartition(":")[2])
    other = Relay()
    other.target_port = relay.target_port
    stack.callback((await asyncio.start_server(other._join, "127.0.0.2", port)).close)
    stack.callback(other.cut)
    names.hosts = "127.0.0.1", "127.0.0.2"
    client = await stack.enter_async_context(Client(f"replicas.salvo.test:{port}", ada.client.token))

    async def uses_both():
        await asyncio.gather(client.get_account(), client.get_account())
        return relay.connections and other.connections

    await until(uses_both)
    await uses_both()
    relay.lose_answers()
    relay._server.close()
    # As for a frozen process, the kernel still takes connections, and nothing answers on them.
    stack.enter_context(socket.create_server(("127.0.0.1", port)))
    stalls = 0
    for _ in range(6):
        began = time.monotonic()
        await client.get_account()
        stalls += time.monotonic() - began > SILENCE_SECONDS / 2
    assert stalls == 1


async def test_a_replica_hangs_up_on_a_client_that_answers_no_ping(stack):
    hurried = {
        name: value // 100 if name.endswith("_ms") else value for name, value in listener._OPTIONS.items()
    }
    server = grpc.aio.server(options=list(hurried.items()))
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    stack.push_async_callback(server.stop, None)
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    stack.callback(writer.close)
    settings, settings_taken = b"\0\0\0\4\0\0\0\0\0", b"\0\0\0\4\1\0\0\0\0"
    writer.write(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + settings + settings_taken)
    ping = b"\0\0\x08\6\0\0\0\0\0"
    assert ping in await asyncio.wait_for(reader.read(), 10)
