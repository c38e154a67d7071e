import pytest
from structlog.testing import capture_logs

from salvo.server.local import LocalReplica
from salvo.server.store import keys
from salvo.server.store.format import STORE_FORMAT
from salvo.server.store.local.binary import StoreMissing
from salvo.server.store.redis import checks
from salvo.server.store.redis.checks import check_store
from salvo.server.store.redis.topology import Topology
from support.command import salvo
from support.stores import back_end
from support.waiting import until
from support.wire import Wire, battle, play_out


@pytest.fixture
def single(tmp_path):
    with back_end("redis-single", tmp_path) as store:
        yield store


async def warnings(store):
    with capture_logs() as lines:
        await check_store(store)
    return [(line["primary"], line["cause"]) for line in lines if "primary" in line]


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("appendonly", "no"),
        ("appendfsync", "everysec"),
        ("no-appendfsync-on-rewrite", "yes"),
        ("maxmemory-policy", "volatile-lru"),
    ],
)
async def test_a_weak_setting_is_named(single, connect, setting, value):
    store = await connect(single.url)
    assert await warnings(store) == []
    single.primaries()[0].config_set(setting, value)
    ((_, cause),) = await warnings(store)
    assert cause.startswith(f"{setting} is {value}.")


async def test_every_primary_of_a_cluster_is_checked_from_one_plain_address(tmp_path, connect):
    with back_end("valkey-cluster", tmp_path) as cluster:
        for node in cluster.nodes:
            node.client.config_set("appendfsync", "no")
        found = await warnings(await connect(f"redis://127.0.0.1:{cluster.nodes[0].port}"))
    assert {primary for primary, _ in found} == {f"127.0.0.1:{node.port}" for node in cluster.nodes}


async def test_replicas_call_for_waiting_and_only_a_primary_is_used(tmp_path, connect):
    with back_end("valkey-sentinel", tmp_path) as store:
        ((_, cause),) = await warnings(await connect(store.url))
        assert "--wait-replicas" in cause
        assert len(await warnings(await connect(store.url, 1))) == 1
        assert await warnings(await connect(store.url, 2)) == []
        replica = await connect(f"redis://127.0.0.1:{store.nodes[1].port}")
        sentinel = await connect(f"redis://127.0.0.1:{store.sentinels[0].port}")
        await until(lambda: "is a replica" in replica.trouble and "is a sentinel" in sentinel.trouble)


async def test_a_user_without_dangerous_commands_is_warned_and_served(single):
    single.nodes[0].ask(
        "ACL", "SETUSER", "salvo", "on", ">pw", "~salvo:*", "&salvo:*", "+@all", "-@dangerous"
    )
    with LocalReplica(redis=single.url.replace("//", "//salvo:pw@"), house=False) as replica:
        await play_out(*await battle(await Wire.new(replica.address), await Wire.new(replica.address)))
        assert "does not show its settings" in replica.log.read_text()


async def test_a_store_older_than_the_oldest_supported_is_refused(single, connect, monkeypatch):
    monkeypatch.setattr(checks, "OLDEST_MAJOR_VERSION", 99)
    with pytest.raises(StoreMissing, match=r"is Redis \d+\.\d+.*Redis 99\.0 or newer"):
        await check_store(await connect(single.url))


@pytest.mark.parametrize(
    ("version", "status", "cause"), [(STORE_FORMAT + 1, 2, "Upgrade"), ("x", 3, "damaged")]
)
def test_a_newer_or_damaged_format_is_refused_and_left_alone(single, version, status, cause):
    (primary,) = single.primaries()
    primary.hset(keys.META, "format", version)
    done = salvo("serve", "--listen", "127.0.0.1:0", "--redis", single.url, status=status)
    assert cause in done.stderr
    assert (primary.keys(), primary.hkeys(keys.META)) == ([keys.META], [b"format"])


def test_a_running_replica_stops_when_the_format_is_raised(single):
    (primary,) = single.primaries()
    with LocalReplica(redis=single.url) as replica:
        primary.hset(keys.META, "format", STORE_FORMAT + 1)
        assert replica.process.wait(30) == 2
        log = replica.log.read_text()
    assert f"format {STORE_FORMAT + 1}" in log and "Upgrade" in log and "Traceback" not in log, log


@pytest.mark.parametrize(
    "url",
    [
        "redis://:a/hunter2@host",
        "redis://user:1/hunter2@host",
        "redis://user:1?hunter2@host",
        "redis://:a#hunter2@host",
        "redis+sentinel://user:1/hunter2@host/name",
        "unix://:a/hunter2@/run/redis.sock",
        "redis://:hunter2@one,two",
        "redis://:hunter2@host:99999",
        "redis://:hunter2@host?ssl_ca_certs=ca.pem",
        "redis://:hunter2@host?db=x",
        "redis+sentinel://:hunter2@host",
    ],
)
def test_a_faulty_url_is_refused_without_its_password(url):
    with pytest.raises(ValueError, match="URL") as refusal:
        Topology(url)
    assert "hunter2" not in str(refusal.value)


def test_an_at_sign_in_an_option_is_not_taken_for_a_login():
    url = "redis+sentinel://one,two/name?sentinel_password=a@hunter2"
    assert Topology(url).shown == "redis+sentinel://one,two/name"


async def test_a_sentinel_user_needs_one_command_which_counts_as_dangerous(tmp_path, connect):
    with back_end("redis-sentinel", tmp_path) as store:
        for node in store.sentinels:
            node.ask("ACL", "SETUSER", "tame", "on", ">pw", "+@all", "-@dangerous")
            node.ask("ACL", "SETUSER", "least", "on", ">pw", "+sentinel|get-master-addr-by-name")
        tame = await connect(f"{store.url}?sentinel_username=tame&sentinel_password=pw")
        least = await connect(f"{store.url}?sentinel_username=least&sentinel_password=pw")
        await until(lambda: "sentinel|get-master-addr-by-name" in tame.trouble)
        await until(least.up.is_set)


async def test_a_policy_that_evicts_any_key_is_said_to_delete_tokens_and_does(single, connect):
    (primary,) = single.primaries()
    with LocalReplica(redis=single.url, house=False) as replica:
        await Wire.new(replica.address)
    lasting = {key for key in primary.scan_iter() if primary.ttl(key) == -1}
    assert any(b"token" in key for key in lasting)
    for policy, left in (("volatile-lru", lasting), ("allkeys-lru", set())):
        primary.config_set("maxmemory-policy", policy, "maxmemory", 1)
        await until(lambda left=left: set(primary.keys()) == left)
        ((_, cause),) = await warnings(await connect(single.url))
        assert ("tokens" in cause) == (not left)
