"""The configuration in deploy/, in a real nginx."""

import asyncio
import re
import shutil
import ssl
import subprocess
from pathlib import Path
from typing import NamedTuple

import aiohttp
import grpc
import pytest
from faults.crew import Crew, battle
from grpc_status import rpc_status

from salvo._child import child_process
from salvo._wire.statuses import refusal_of
from salvo.load.stores.node import free_port
from salvo.sdk import Client, Code, Refusal
from salvo.sdk._connection.channel import SILENCE_SECONDS, open_channel, tls_credentials
from salvo.server.api.grpc.handlers import _abort
from salvo.server.engine.cell import Cell
from salvo.server.engine.fleet import Fault, IllegalFleet
from salvo.server.local import LocalReplica
from salvo.v1 import matches_pb2 as pb
from salvo.v1.matches_pb2_grpc import MatchServiceStub
from support.waiting import until

SHIPPED = (Path(__file__).parents[2] / "deploy/nginx.conf").read_text()
BARE = """server {
    listen 443 ssl http2; ssl_certificate /etc/salvo/tls.crt; ssl_certificate_key /etc/salvo/tls.key;
    location / { grpc_pass 127.0.0.1:50051; }
}"""
# The two timeouts stand in for nginx's defaults of a minute.
AROUND = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {}
http {
    log_format calls '$uri';
    access_log calls.log calls;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    grpc_read_timeout 3s; client_body_timeout 3s;
    include salvo.conf;
}
"""
SELF_SIGN = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout tls.key -out tls.crt "
    "-subj /CN=salvo -addext subjectAltName=IP:127.0.0.1"
)


class Proxy(NamedTuple):
    client: Client
    channel: grpc.aio.Channel


@pytest.fixture
def nginx(stack, tmp_path):
    async def start(replica, configuration=SHIPPED, address=None, site=None):
        address = address or f"127.0.0.1:{free_port()}"
        subprocess.run(SELF_SIGN.split(), cwd=tmp_path, check=True, capture_output=True)
        ours = configuration.replace("listen 443", f"listen {address}").replace("/etc/salvo", str(tmp_path))
        ours = ours.replace("127.0.0.1:8051;", f"{site or replica};")
        (tmp_path / "salvo.conf").write_text(ours.replace("127.0.0.1:50051;", f"{replica};"))
        (tmp_path / "nginx.conf").write_text(AROUND)
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        stack.enter_context(
            child_process([program, "-p", str(tmp_path), "-c", "nginx.conf", "-e", "error.log"])
        )
        await until((tmp_path / "nginx.pid").exists)
        return Proxy(
            await stack.enter_async_context(Client(address, ca_file=tmp_path / "tls.crt")),
            await stack.enter_async_context(
                open_channel(address, tls_credentials(True, tmp_path / "tls.crt"))
            ),
        )

    return start


async def test_idle_streams_stay_open(nginx, server, ada, bob, tmp_path):
    client = (await nginx(server.address)).client
    match_id, first, second = await battle(ada, bob)
    client.token, client.player = first.client.token, first.name
    thinking = Crew(client, hold_at=0)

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


async def test_a_play_stream_outlasts_a_mebibyte(nginx, server, ada):
    channel = (await nginx(server.address)).channel
    call = MatchServiceStub(channel).Play(metadata=[("authorization", f"Bearer {ada.client.token}")])
    for number in range(1, 13):
        shot = pb.Command(id=number, fire=pb.FireRequest(match_id="m" * 100_000, at="A1"))
        await call.write(pb.PlayRequest(commands=[shot]))
        while not (replies := (await call.read()).replies):
            pass
        assert [reply.id for reply in replies] == [number]
    call.cancel()


async def test_a_stranger_is_not_taken_for_the_replicas_own_machine(nginx, server):
    with pytest.raises(Refusal, match="FORBIDDEN"):
        await (await nginx(server.address)).client.create_account("through-nginx", scopes=["admin"])


async def test_the_site_and_its_socket_work_under_a_path(nginx, stack, store_url, tmp_path):
    address, site = (f"127.0.0.1:{free_port()}" for _ in range(2))
    flags = "--registration", "open", "--web", site, "--web-url", f"https://{address}/salvo"
    replica = stack.enter_context(LocalReplica(*flags, redis=store_url))
    over_grpc = (await nginx(replica.address, address=address, site=site)).client
    client = await stack.enter_async_context(Client(f"wss://{address}/salvo/", ca_file=tmp_path / "tls.crt"))
    client.player = "behind-nginx"
    await client.create_account(client.player)
    ada, bob = Crew(client), await Crew.sign_up(stack, replica.address)
    async with bob.runner():
        (record,) = await ada.challenge(bob)
    await ada.check_played_out([record])
    over_grpc.token = client.token
    assert (await over_grpc.get_account()).name == client.player

    trust = aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=tmp_path / "tls.crt"))
    browser = await stack.enter_async_context(
        aiohttp.ClientSession(f"https://{address}", connector=trust, raise_for_status=True)
    )
    for page in ("/", "/salvo/account", f"/salvo/matches/{record['id']}"):
        links = re.findall(r'(?:href|src)="(/[^"]*)"', await (await browser.get(page)).text())
        assert links and all(link.startswith("/salvo/") for link in links)
        for file in (link for link in links if "/static/" in link):
            assert await (await browser.get(file)).read()


SEA = tuple(Cell(row, column) for row in range(26) for column in range(26))
LONG_REFUSALS = {
    "ascii": Refusal(Code.BAD_REQUEST, f"Start {'x' * 1600} end.", 2),
    "escaped": Refusal(Code.BAD_NAME, f"Start {'Маша🚢%' * 5000} end."),
    "faults": IllegalFleet([Fault("overlap", f"Start {'y' * 400} end.", SEA)] * 7),
}


@pytest.mark.parametrize("sent", LONG_REFUSALS.values(), ids=LONG_REFUSALS)
async def test_a_long_refusal_fits_nginxs_default_buffer_and_agrees_with_its_details(nginx, stack, sent):
    async def refuse(_, context):
        await _abort(context, sent)

    methods = {"Fire": grpc.unary_unary_rpc_method_handler(refuse)}
    replica = grpc.aio.server(
        handlers=[grpc.method_handlers_generic_handler("salvo.v1.MatchService", methods)]
    )
    address = f"127.0.0.1:{replica.add_insecure_port('127.0.0.1:0')}"
    await replica.start()
    stack.push_async_callback(replica.stop, None)
    call = MatchServiceStub((await nginx(address, BARE)).channel).Fire(pb.FireRequest())
    with pytest.raises(grpc.aio.AioRpcError) as failed:
        await call
    heard = refusal_of(failed.value)
    assert (type(heard), heard.code, heard.retry_after) == (type(sent), sent.code, sent.retry_after)
    assert heard.message.startswith("Start ") and heard.message.endswith(" end.")
    assert (await rpc_status.aio.from_call(call)).message.startswith(f"{sent.code}: Start ")
