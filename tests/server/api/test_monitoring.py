import asyncio
import json
import math
import re
import signal
from importlib.metadata import version
from pathlib import Path
from unittest.mock import ANY

import pytest
import redis
from prometheus_client.metrics import MetricWrapperBase
from typer.testing import CliRunner

from salvo.cli.main import app
from salvo.server import metrics, probes
from salvo.server.engine.refusal import Code
from salvo.server.local import LocalReplica
from salvo.server.store import keys
from support.metrics import metrics_of, probe
from support.stores import back_end
from support.waiting import until, wait_until
from support.wire import Wire, battle, fleet, placing, refused

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/monitoring.md").read_text()


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with back_end("redis-single", tmp_path_factory.mktemp("watched")) as store:
        yield store


@pytest.fixture(scope="module")
def replica(store):
    with LocalReplica("--log-level", "debug", redis=store.url, house=False) as replica:
        yield replica


def status(replica, *flags):
    done = CliRunner().invoke(app, ["admin", "status", "--server", replica.address, *flags])
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout) if "--json" in flags else done.stdout


def test_the_page_lists_every_metric_with_its_type_and_labels():
    suffixes = {"counter": "_total", "info": "_info"}
    defined = {
        (it._name + suffixes.get(it._type, ""), it._type, ",".join(it._labelnames))
        for it in vars(metrics).values()
        if isinstance(it, MetricWrapperBase)
    }
    rows = re.findall(r"^\| `(salvo_\w+)(?:\{(.*)\})?` \| (\w+)", PAGE, re.MULTILINE)
    assert {(name, kind, labels) for name, labels, kind in rows} == defined


def test_every_alert_has_a_runbook_entry():
    rules = (ROOT / "deploy/observability/alerts.yaml").read_text()
    alerts = re.findall(r"- alert: (\w+)", rules)
    assert alerts == re.findall(r"^### (\w+)$", PAGE, re.MULTILINE)
    assert re.findall(r"runbook: docs/monitoring.md#(\w+)", rules) == [alert.lower() for alert in alerts]


def test_a_stuck_event_loop_fails_both_probes(monkeypatch):
    unwatched = probes.Probes()
    with unwatched.served("127.0.0.1:0") as address:
        assert probe(address, "/healthz") == (200, "ok")
        assert probe(address, "/readyz") == (503, "starting")
        assert probe(address, "/ready")[0] == 404
        unwatched.unready = None
        monkeypatch.setattr(probes, "_STUCK_SECONDS", 0)
        assert probe(address, "/healthz") == probe(address, "/readyz") == (503, "the event loop is stuck")


def test_counters_are_there_before_they_first_count(replica):
    samples = metrics_of(replica)
    assert {f'salvo_refusals_total{{code="{code}"}}' for code in Code} <= samples.keys()
    assert samples['salvo_matches_ended_total{reason="voided",rules="russian"}'] == 0


async def test_a_resumed_match_shows_in_the_metrics(replica):
    match_id, first, _ = await battle(await Wire.new(replica.address), await Wire.new(replica.address))
    before, stream = metrics_of(replica), first.play()
    await stream.ask(follow={"match_id": match_id})
    await stream.ask(follow={"match_id": match_id, "after": 2})
    await until(lambda: metrics_of(replica)["salvo_live_matches"] == 1)
    after = metrics_of(replica)
    assert after["salvo_resumes_total"] - before["salvo_resumes_total"] == 1
    assert (after["salvo_replica_matches"], after["salvo_streams"]) == (1, 1)

    async def reported():
        seen = await asyncio.to_thread(status, replica, "--json")
        return [(it["streams"], it["matches"]) for it in seen["replicas"]] == [(1, 1)]

    await until(reported)
    await first.Resign(match_id=match_id)
    stream.call.cancel()


async def test_a_refusal_is_logged_with_its_match_and_player_and_no_more(replica):
    ada = await Wire.new(replica.address)
    match_id = await placing(ada, await Wire.new(replica.address))
    with refused("ILLEGAL_FLEET"):
        await ada.ConfirmFleet(match_id=match_id, fleet=fleet("A1-A5"))
    stream = ada.play()
    await stream.ask(fire={"match_id": match_id, "at": "A1", "shot_number": 1})
    await stream.ask(resign={"match_id": ada.token})
    await stream.ask(resign={"match_id": match_id})
    stream.call.cancel()
    lines = [json.loads(line) for line in replica.log.read_text().splitlines() if ada.name in line]
    common = {"event": "refused", "level": "debug", "player": ada.name, "timestamp": ANY}
    assert [line for line in lines if line["event"] == "refused"] == [
        {**common, "rpc": "ConfirmFleet", "match": match_id, "code": "ILLEGAL_FLEET"},
        {**common, "rpc": "Play", "match": match_id, "code": "WRONG_PHASE"},
        {**common, "rpc": "Play", "code": "NOT_FOUND"},
    ]


def test_status_shows_every_replica_the_store_and_the_backlog(store, replica):
    client, far_off = redis.Redis.from_url(store.url), 1 << 50
    client.config_set("maxmemory", 512 << 20)
    client.zadd(keys.OUTBOX[7], {"7one:1": far_off, "7two:1": far_off})
    client.zadd(keys.DEADLINES[31], {"zone": far_off})
    with LocalReplica(redis=store.url, house=False) as other:
        seen, text = status(replica, "--json"), status(replica)
        gauges = metrics_of(other)
    assert [it["address"] for it in seen["replicas"]] == sorted([replica.address, other.address])
    assert {it["version"] for it in seen["replicas"]} == {version("salvo-arena")}
    assert all(abs(seen["time_ms"] - it["last_beat_ms"]) < 30_000 for it in seen["replicas"])
    assert (seen["live_matches"], seen["backlog"]) == (1, {"outbox": 2, "deadlines": 0})
    (shard,) = seen["store"]["shards"]
    assert 0 < shard["memory_bytes"] < shard["memory_limit_bytes"] == 512 << 20
    assert other.address in text and "2 in the outbox" in text and "of 512 MiB" in text
    assert (gauges["salvo_live_matches"], gauges["salvo_outbox_backlog"]) == (1, 2)
    assert gauges['salvo_store_memory_limit_bytes{shard="0"}'] == 512 << 20


def test_a_store_that_forbids_info_is_shown_without_its_memory(store, replica):
    client = redis.Redis.from_url(store.url)
    client.execute_command("ACL", "SETUSER", "default", "-info")
    try:
        assert "does not show its memory" in status(replica)
    finally:
        client.execute_command("ACL", "SETUSER", "default", "+info")


def test_losing_the_store_fails_readiness_and_not_liveness(store, replica):
    address = replica.metrics_address
    wait_until(lambda: probe(address, "/readyz") == (200, "ok"))
    breaks = metrics_of(replica)["salvo_store_breaks_total"]
    store.nodes[0].kill()
    wait_until(lambda: probe(address, "/readyz") == (503, "the store is unreachable"))
    assert probe(address, "/healthz") == (200, "ok")
    samples = metrics_of(replica)
    assert samples["salvo_store_up"] == 0 and samples["salvo_store_breaks_total"] > breaks
    assert math.isnan(samples["salvo_live_matches"])
    store.nodes[0].start()
    wait_until(lambda: probe(address, "/readyz") == (200, "ok"))
    assert metrics_of(replica)["salvo_store_up"] == 1


async def test_readiness_has_failed_by_the_time_that_a_stopping_replica_ends_its_streams(store):
    with LocalReplica(redis=store.url, house=False) as replica:
        ada = await Wire.new(replica.address)
        stream = ada.play()
        await stream.ask(attend={"client_id": "abcdefgh"})
        assert probe(replica.metrics_address, "/readyz") == (200, "ok")
        # A call whose request never comes keeps the replica in its grace period.
        slow = ada.channel.stream_unary("/salvo.v1.MatchService/ListRules")()
        await ada.ListRules()
        replica.process.send_signal(signal.SIGTERM)
        with refused("UNAVAILABLE"):
            while True:
                await stream.call.read()
        assert probe(replica.metrics_address, "/readyz") == (503, "stopping")
        assert probe(replica.metrics_address, "/healthz") == (200, "ok")
        slow.cancel()
