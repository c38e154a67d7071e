import re
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
import redis
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from salvo._wire.statuses import status_of
from salvo.server.engine.refusal import Code
from salvo.server.local import LocalReplica
from salvo.server.store.local.private import private_store
from support.waiting import wait_until
from support.wire import Wire, battle, placing, play_out, refused


def serve(*flags):
    command = [sys.executable, "-m", "salvo.cli", "serve", "--no-house", *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


async def test_matches_and_tokens_outlive_a_restart(tmp_path):
    with LocalReplica(data_dir=tmp_path, house=False) as replica:
        match_id, first, second = await battle(
            await Wire.new(replica.address), await Wire.new(replica.address)
        )
    assert replica.process.returncode == 0
    with LocalReplica(data_dir=tmp_path, house=False) as replica:
        first, second = first.at(replica.address), second.at(replica.address)
        await play_out(match_id, first, second)
        assert (await first.events(match_id))[-1].HasField("ended")


async def test_a_match_that_has_expired_leaves_no_key_behind(tmp_path):
    with (
        private_store(tmp_path) as url,
        LocalReplica("--keep-matches", "1s", redis=url, house=False) as replica,
    ):
        store = redis.Redis.from_url(url)
        ada, bob = await Wire.new(replica.address), await Wire.new(replica.address)
        before = set(store.keys())
        stream = bob.play()
        await stream.ask(attend={"client_id": "abcdefgh"})
        await play_out(*await battle(ada, bob))
        await ada.Resign(match_id=await placing(ada, bob, private=True))
        await ada.Cancel(match_id=(await ada.Challenge()).match.id)
        assert set(store.keys()) > before
        stream.call.cancel()
        await ada.GetAccount()
        wait_until(lambda: set(store.keys()) == before)


async def test_health_and_reflection_are_served(ada):
    answer = await health_pb2_grpc.HealthStub(ada.channel).Check(health_pb2.HealthCheckRequest())
    assert answer.status == health_pb2.HealthCheckResponse.SERVING
    asked = [reflection_pb2.ServerReflectionRequest(list_services="")]
    listed = (
        await reflection_pb2_grpc.ServerReflectionStub(ada.channel).ServerReflectionInfo(iter(asked)).read()
    )
    assert "salvo.v1.MatchService" in [service.name for service in listed.list_services_response.service]


async def test_metrics_count_matches_shots_refusals_and_latency(store_url):
    with LocalReplica(redis=store_url, house=False) as replica:
        match_id, first, second = await battle(
            await Wire.new(replica.address), await Wire.new(replica.address)
        )
        with refused("NOT_YOUR_TURN"):
            await second.Fire(match_id=match_id, at="A1")
        await play_out(match_id, first, second)
        lines = (
            build_opener(ProxyHandler({})).open(f"http://{replica.metrics_address}/metrics").read().decode()
        )
    assert {
        'salvo_matches_ended_total{reason="fleet_sunk",rules="classic"} 1.0',
        'salvo_refusals_total{code="NOT_YOUR_TURN"} 1.0',
        'salvo_rpc_duration_seconds_count{rpc="Fire"} 34.0',
        "salvo_shots_total 33.0",
    } <= set(lines.splitlines())


def test_the_error_catalogue_gives_each_code_its_real_status():
    proto = (Path(__file__).parents[3] / "proto/salvo/v1/errors.proto").read_text()
    documented = re.findall(r"// ([A-Z_]+)\. [^=]*?ERROR_CODE_(\w+) =", proto.partition("enum ErrorCode")[2])
    assert {code: status for status, code in documented} == {code: status_of(code).name for code in Code}


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        (["--listen", "nonsense"], 2, "--listen: 'nonsense' is not HOST:PORT"),
        (["--redis", "http://user:hunter2@x"], 2, "URL is not understood"),
        (["--redis", "unix://:hunter2@/no/such.sock"], 3, "Cannot use the store at unix:///no/such.sock"),
    ],
)
def test_a_server_that_cannot_start_says_why(flags, status, cause):
    done = serve(*flags)
    assert (done.returncode, cause in done.stderr) == (status, True), done.stderr
    assert "Traceback" not in done.stderr
    assert "hunter2" not in done.stderr


def test_a_port_in_use_is_never_shared(server, store_url):
    done = serve("--listen", server.address, "--redis", store_url)
    assert (done.returncode, "Cannot listen" in done.stderr) == (2, True), done.stderr
