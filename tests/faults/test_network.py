"""What stands between a client and its replicas: a proxy, and a name with several addresses."""

import asyncio
import shutil
import socket
import struct

import grpc
from faults.crew import battle

from salvo._child import child_process
from salvo.sdk._connection.channel import SILENCE_SECONDS
from support.waiting import until

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {{}}
http {{
    log_format calls '$uri';
    access_log calls.log calls;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port} http2;
        location / {{ grpc_pass {replica}; grpc_read_timeout 3s; }}
    }}
}}
"""


async def test_idle_streams_stay_open_behind_nginx(stack, server, ada, bob, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "nginx.conf").write_text(NGINX.format(port=port, replica=server.address))
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    stack.enter_context(child_process([nginx, "-p", str(tmp_path), "-c", "nginx.conf", "-e", "error.log"]))
    await until((tmp_path / "nginx.pid").exists)
    match_id, first, second = await battle(ada, bob)
    thinking = await first.twin(stack, f"127.0.0.1:{port}", hold_at=0)

    async def watch():
        return [update async for update in thinking.client.follow(match_id)]

    async with second.runner(), thinking.runner():
        watching = asyncio.create_task(watch())
        await thinking.holding()
        # The bot thinks for longer than the SDK bears silence, which is longer than the proxy does.
        await first.clock_falls_to(match_id, await first.time_left(match_id) - SILENCE_SECONDS - 0.5)
        # The SDK would hide a cut by resuming, but nginx logs every call that ends.
        assert (tmp_path / "calls.log").read_text() == ""
        thinking.release()
        assert (await watching)[-1].event.fact.reason == "fleet_sunk"
    await until(lambda: (tmp_path / "calls.log").read_text().count("MatchService/") == 2)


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


async def test_a_client_skips_a_dead_address_of_a_name_and_learns_of_new_ones(
    stack, relay, ada, bob, monkeypatch
):
    port = int(relay.address.rpartition(":")[2])
    dead = stack.enter_context(socket.socket())
    dead.bind(("127.0.0.2", port))
    loop = asyncio.get_running_loop()
    names = NameServer("127.0.0.2", "127.0.0.1")
    transport, _ = await loop.create_datagram_endpoint(lambda: names, local_addr=("127.0.0.1", 0))
    stack.callback(transport.close)
    resolver, open_channel = (
        f"dns://127.0.0.1:{transport.get_extra_info('sockname')[1]}/",
        grpc.aio.insecure_channel,
    )

    def ask_our_name_server(target, options):
        return open_channel(target.replace("dns:///", resolver), [*options, ("grpc.enable_http_proxy", 0)])

    monkeypatch.setattr(grpc.aio, "insecure_channel", ask_our_name_server)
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
