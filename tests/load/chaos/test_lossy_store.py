"""The `moves` check catches the loss that docs/store.md allows when a store replica is not waited for.

A failover first promotes one store replica, and only then moves the other. The tests take those steps
themselves, and fire in between, as happens when a frozen primary wakes at that moment.
"""

import pytest

from salvo.load.chaos.checker import check_match
from salvo.load.chaos.history import History
from salvo.server.local import LocalReplica
from salvo.server.store import keys
from salvo.v1.events_pb2 import Event
from support.stores import back_end
from support.waiting import until
from support.wire import Wire, battle, refused


@pytest.fixture
async def failing_over(request, tmp_path):
    """A match, the seat to fire, and the promoted store replica, which the old primary no longer feeds."""
    with back_end("redis-sentinel", tmp_path) as store:
        for sentinel in store.sentinels:
            sentinel.kill()
        primary, promoted, _ = store.nodes
        url = f"redis://127.0.0.1:{primary.port}"
        with LocalReplica("--wait-replicas", str(request.param), redis=url, house=False) as replica:
            match_id, first, _ = await battle(
                await Wire.new(replica.address), await Wire.new(replica.address)
            )
            before = await first.events(match_id)
            await until(lambda: promoted.client.llen(keys.log(match_id)) == len(before))
            promoted.ask("REPLICAOF", "NO", "ONE")
            yield match_id, first, promoted.client


@pytest.mark.parametrize("failing_over", [1], indirect=True)
async def test_waiting_for_one_of_two_acknowledges_a_shot_that_the_new_primary_lacks(failing_over):
    match_id, first, new_primary = failing_over
    acknowledged = (await first.Fire(match_id=match_id, at="J10")).event
    history = History(acknowledged.shot.seat)
    history.see(acknowledged)
    log = [Event.FromString(stored) for stored in new_primary.lrange(keys.log(match_id), 0, -1)]
    verdict = {violation.check: violation.what for violation in check_match(match_id, log, [history])}
    assert "shot at J10 was acknowledged, and is not in the log" in verdict["moves"]


@pytest.mark.parametrize("failing_over", [2], indirect=True)
async def test_waiting_for_both_does_not_acknowledge_it(failing_over):
    match_id, first, _ = failing_over
    with refused("UNAVAILABLE"):
        await first.Fire(match_id=match_id, at="J10")
