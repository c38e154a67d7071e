"""A match goes on, with each acknowledged shot in its log once, whatever happens to the store."""

import asyncio
import signal

import grpc
import pytest

from salvo.server.local import LocalReplica
from salvo.server.store import keys
from salvo.v1 import game_pb2
from support.stores import back_end
from support.waiting import until
from support.wire import CLASSIC, EMPTY_WATER, Wire, battle, fleet, placing, play_out, refused, squares

SHOTS = [at for pair in zip(squares(*CLASSIC), EMPTY_WATER, strict=False) for at in pair][:-1]


async def answered(call, **request):
    async def attempt():
        try:
            return [await call(**request)]
        except grpc.aio.AioRpcError as error:
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                raise

    return (await until(attempt, 90))[0]


class Duel:
    """A classic match, played shot by shot, that sends again whatever gets no answer."""

    async def begin(self, replica):
        self.id, *self.seats = await battle(await Wire.new(replica.address), await Wire.new(replica.address))
        self.acknowledged = []
        return self

    @property
    def slot(self):
        return keys.SLOTS[keys.partition_of_match(self.id)]

    async def fire(self, count):
        for index in range(len(self.acknowledged), len(SHOTS))[:count]:
            shot = {"match_id": self.id, "at": SHOTS[index], "shot_number": index // 2 + 1}
            event = (await answered(self.seats[index % 2].Fire, **shot)).event
            self.acknowledged.append((event.time_ms, event.shot))

    async def finish(self):
        await self.fire(len(SHOTS))
        events = (await answered(self.seats[0].GetMatch, match_id=self.id)).events
        assert [
            (event.time_ms, event.shot) for event in events if event.HasField("shot")
        ] == self.acknowledged
        assert events[-1].ended.reason == game_pb2.REASON_FLEET_SUNK


@pytest.mark.parametrize(
    ("name", "options"),
    [("valkey-sentinel", {}), ("redis-cluster", {"replicas": 2})],
    ids=["sentinel", "cluster"],
)
async def test_a_failover_loses_no_acknowledged_shot(name, options, tmp_path):
    with (
        back_end(name, tmp_path, **options) as store,
        LocalReplica("--wait-replicas", "1", redis=store.url, house=False) as replica,
    ):
        duel = await Duel().begin(replica)
        await duel.fire(10)
        shard = [bool(each.keys(f"*log:{duel.id}")) for each in store.primaries()].index(True)
        deposed = store.primaries()[shard]
        firing = asyncio.create_task(duel.fire(10))
        await asyncio.to_thread(store.kill_primary, shard)
        await firing
        await duel.finish()
        await until(lambda: store.primaries()[shard] is not deposed)


async def test_a_match_moves_with_its_slot(tmp_path):
    with back_end("valkey-cluster", tmp_path) as store, LocalReplica(redis=store.url, house=False) as replica:
        duel = await Duel().begin(replica)

        def shard():
            return [bool(each.keys(f"*log:{duel.id}")) for each in store.primaries()].index(True)

        before = shard()
        for slot in dict.fromkeys([duel.slot, keys.SLOTS[keys.DIRECTORY]]):
            await asyncio.gather(duel.fire(10), asyncio.to_thread(store.migrate_slot, slot))
        await duel.finish()
        assert shard() != before


async def test_nothing_is_acknowledged_or_shown_without_the_replicas_asked_for(tmp_path):
    with (
        back_end("redis-sentinel", tmp_path) as store,
        LocalReplica("--wait-replicas", "2", redis=store.url, house=False) as replica,
    ):
        duel = await Duel().begin(replica)
        store.nodes[-1].process.send_signal(signal.SIGSTOP)
        with refused("UNAVAILABLE"):
            await duel.seats[0].Fire(match_id=duel.id, at=SHOTS[0], shot_number=1)
        with refused("UNAVAILABLE"):
            await duel.seats[1].GetMatch(match_id=duel.id)
        assert "--wait-replicas is 2, but 1 confirmed" in replica.log.read_text()
        store.thaw()
        await duel.finish()


@pytest.mark.parametrize(("name", "wait"), [("redis-single", "0"), ("valkey-sentinel", "1")])
async def test_a_full_store_refuses_new_things_and_lets_matches_finish(name, wait, tmp_path):
    with (
        back_end(name, tmp_path) as store,
        LocalReplica("--wait-replicas", wait, redis=store.url, house=False) as replica,
    ):
        ada, bob = await Wire.new(replica.address), await Wire.new(replica.address)
        match_id, first, second = await battle(ada, bob)
        unplaced = await placing(ada, bob)
        (primary,) = store.primaries()
        primary.config_set("maxmemory", 1)
        logs = set(primary.keys("*:log:*"))
        with refused("STORE_FULL"):
            await ada.Challenge(opponent=bob.name)
        with refused("STORE_FULL"):
            await ada.CreateAccount(name="latecomer")
        assert set(primary.keys("*:log:*")) == logs

        primary.client_kill_filter(_type="pubsub")  # A replica must be able to come back to a full store.
        await until(lambda: "store unreachable" in replica.log.read_text())
        await answered(ada.ConfirmFleet, match_id=unplaced, fleet=fleet(*CLASSIC))
        await play_out(match_id, first, second)
        assert (await ada.events(match_id))[-1].HasField("ended")

        primary.config_set("maxmemory", 0)
        await ada.CreateAccount(name="latecomer")
