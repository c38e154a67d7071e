"""--connection-age: streams move to a replica that came later, and their clients see no error."""

import asyncio
import json

from salvo.sdk import Client
from salvo.server.local import LocalReplica
from salvo.server.store.local.private import private_store
from support.balancer import balancer
from support.command import salvo
from support.metrics import metrics_of
from support.waiting import until


def port_of(replica):
    return replica.address.rpartition(":")[2]


async def test_a_spectator_moves_to_a_new_replica_and_misses_nothing(tmp_path):
    with (
        private_store(tmp_path) as url,
        LocalReplica("--connection-age", "1s", redis=url, house=False) as old,
        LocalReplica(redis=url, house=False) as new,
        balancer(port_of(old)) as service,
    ):
        async with Client(service.address) as ada, Client(service.address) as bob:
            await ada.create_account("ada")
            await bob.create_account("bob")
            match = await bob.accept((await ada.challenge("bob")).id)
            seen = []

            async def watch():
                async for update in ada.follow(match.id):
                    seen.append(update.event)

            watching = asyncio.create_task(watch())
            await until(lambda: seen)
            service.ports = [port_of(new)]
            await until(lambda: metrics_of(new)["salvo_streams"] == 1)
            await bob.resign(match.id)
            await watching
            assert seen == [update.event for update in await ada.get_match(match.id)]


def test_matches_play_on_while_their_connections_age_out():
    with LocalReplica("--connection-age", "1s", house=False) as replica:
        done = salvo("load", "--server", replica.address, "--matches", 10, "--seconds", 5, "--json")
    report = json.loads(done.stdout)
    assert report["reconnects"] and report["matches_finished"] and not report["errors"]
