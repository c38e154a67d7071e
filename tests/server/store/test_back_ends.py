"""One scenario on each of the six kinds of store. `make test-stores` runs all of tests/server on them."""

import asyncio
import secrets
import subprocess
from contextlib import ExitStack

import pytest

from salvo.server.local import LocalReplica
from salvo.v1 import game_pb2
from support.stores import BACK_ENDS, back_end
from support.waiting import until
from support.wire import Wire, battle, kinds, play_out

PASSWORD = "hunter2/@?#"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    pem = tmp_path_factory.mktemp("tls") / "store.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout - -subj /CN=store"
    command = ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    pem.write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    return pem


@pytest.mark.parametrize("name", BACK_ENDS)
async def test_matches_are_played_timed_assigned_listed_and_forgotten(name, tmp_path, certificate):
    """Redis has TLS and a password, and Valkey has neither, so that each shape is seen both ways."""
    locks = {"password": PASSWORD, "tls": certificate} if name.startswith("redis") else {}
    with back_end(name, tmp_path, **locks) as store, ExitStack() as stack:

        def keys():
            return {key for primary in store.primaries() for key in primary.scan_iter()}

        replicas = [LocalReplica("--keep-matches", "1h", redis=store.url, house=False) for _ in range(2)]
        await asyncio.gather(*(asyncio.to_thread(stack.enter_context, replica) for replica in replicas))
        ada, bob = [await Wire.new(replica.address) for replica in replicas]
        before = keys()
        stream = bob.play()
        await stream.ask(attend={"client_id": secrets.token_hex(8)})

        played, first, second = await battle(ada, bob)
        await stream.read_until(lambda: played in stream.assigned)
        watching = asyncio.create_task(second.wait_for(played, "ended"))
        store.flush_scripts()
        await play_out(played, first, second)
        events = await watching
        assert (kinds(events).count("shot"), events[-1].ended.reason) == (33, game_pb2.REASON_FLEET_SUNK)

        timed, _, _ = await battle(ada, bob, time_control={"shot_ms": 50, "reserve_ms": 0})
        assert (await ada.wait_for(timed, "ended"))[-1].ended.reason == game_pb2.REASON_TIMEOUT

        async def listed():
            pages = [await bob.ListMatches(player=player, ended=True) for player in (ada.name, bob.name, "")]
            return all([match.id for match in page.matches] == [timed, played] for page in pages)

        def kept_for_ever():
            return {key for each in store.primaries() for key in each.scan_iter() if each.ttl(key) == -1}

        await until(listed)
        stream.call.cancel()
        await until(lambda: kept_for_ever() <= before)
        assert keys() > before
        assert not any("hunter2" in replica.log.read_text() for replica in replicas)


@pytest.mark.parametrize("name", ["redis-single", "valkey-sentinel"])
async def test_a_wrong_password_or_certificate_is_named_but_not_shown(name, tmp_path, certificate, connect):
    with back_end(name, tmp_path, password="hunter2", tls=certificate) as store:
        right = await connect(store.url)
        wrong = await connect(store.url.replace("hunter2@", "hunter23@"))
        distrustful = await connect(store.url.partition("ssl_ca_certs")[0])
        await until(right.up.is_set)
        await until(lambda: "invalid username-password" in wrong.trouble)
        await until(lambda: "certificate verify failed" in distrustful.trouble)
        for each in (wrong, distrustful):
            assert not each.up.is_set()
            assert "hunter2" not in each.trouble + each.topology.shown
