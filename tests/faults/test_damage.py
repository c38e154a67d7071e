"""Damage in the store stays where it is: the rest plays on, and the operator can void or retry it."""

import asyncio
import signal
from random import Random

import pytest
import redis
from faults.service import Service

from salvo.server.store import keys
from salvo.v1 import events_pb2, game_pb2
from support.access import call
from support.command import salvo
from support.metrics import metrics_of
from support.waiting import until
from support.wire import CLASSIC, EMPTY_WATER, Wire, battle, kinds, play_out, refused, squares

QUICK = game_pb2.TimeControl(shot_ms=1500, reserve_ms=0, policy=game_pb2.TIMEOUT_POLICY_FORFEIT)


class Scene:
    """Two replicas, with two players on the first. The second has nothing cached."""

    async def start(self, stack, folder):
        self.service = await Service.start(stack, folder, replicas=2)
        self.here, self.there = (replica.address for replica in self.service.replicas)
        self.store = stack.enter_context(redis.Redis.from_url(self.service.url))
        self.ada, self.bob = await Wire.new(self.here), await Wire.new(self.here)
        self.admin = await Wire.new(self.there, scopes=["SCOPE_ADMIN"])
        return self

    async def in_battle(self, **terms):
        match_id, first, second = await battle(self.ada, self.bob, **terms)
        for at, miss in zip(squares(*CLASSIC)[:6], EMPTY_WATER, strict=False):
            await first.Fire(match_id=match_id, at=at)
            await second.Fire(match_id=match_id, at=miss)
        return match_id, first, second

    async def aside(self):
        return {it.name: it for it in (await call(self.admin, "GetStatus")).set_aside}

    async def listed(self, name):
        async def found():
            return (await self.aside()).get(name)

        return await until(found)

    def retry(self, name):
        return call(self.admin, "RetrySetAside", name=name, reason="Mended")

    def void(self, match_id):
        return call(self.admin, "VoidMatches", match_id=match_id, reason="Damaged")

    def edit(self, match_id, index, change):
        event = events_pb2.Event.FromString(before := self.store.lindex(keys.log(match_id), index))
        change(event)
        self.store.lset(keys.log(match_id), index, event.SerializeToString())
        return before

    def check_alive(self):
        assert [replica.process.poll() for replica in self.service.replicas] == [None, None]


@pytest.fixture
async def scene(stack, tmp_path):
    return await Scene().start(stack, tmp_path / "data")


def third_seat_first(event):
    event.battle_started.first = 3


def newer_format(event):
    event.created.format = 99


async def test_a_damaged_match_is_set_aside_named_counted_and_voided(scene):
    store, ada = scene.store, scene.ada.at(scene.there)
    damages = {
        "first": lambda it: scene.edit(it, 4, third_seat_first),
        "garbage": lambda it: store.rpush(keys.log(it), b"\xff\xffgarbage"),
        "gap": lambda it: store.lrem(keys.log(it), 1, store.lindex(keys.log(it), 8)),
        "newer": lambda it: scene.edit(it, 0, newer_format),
        "type": lambda it: store.set(keys.log(it), "text"),
    }
    ids = {name: (await scene.in_battle())[0] for name in (*damages, "sound")}
    stream = scene.ada.play()
    for name in ("first", "garbage", "gap", "sound"):
        await stream.ask(follow={"match_id": ids[name]})
    for name, damage in damages.items():
        damage(ids[name])
    assert ids["sound"] in [match.id for match in (await ada.ListMatches()).matches]
    for name in damages:
        with refused("NEWER_FORMAT" if name == "newer" else "INTERNAL"):
            await ada.Fire(match_id=ids[name], at="J1")
        assert (await scene.listed(ids[name])).kind == "match"
        assert ids[name] in scene.service.replicas[1].log.read_text()
    assert [match.id for match in (await ada.ListMatches()).matches] == [ids["sound"]]
    await until(lambda: metrics_of(scene.service.replicas[0])["salvo_set_aside"] == len(damages))
    shown = await asyncio.to_thread(
        salvo, "admin", "status", "--server", scene.there, "--token", scene.admin.token
    )
    assert ids["first"] in shown.stdout and "event 5 is not one that the rules allow" in shown.stdout

    for name in damages:
        await scene.void(ids[name])
    assert await scene.aside() == {}
    for name, kept in (("first", 3), ("garbage", 17), ("gap", 8)):
        events = await ada.events(ids[name])
        assert (len(events), events[-1].ended.reason) == (kept + 1, game_pb2.REASON_VOIDED)
        assert store.ttl(keys.damaged(keys.log(ids[name]))) > 0
    with refused("NOT_FOUND"):
        await ada.GetMatch(match_id=ids["type"])
    await scene.bob.Resign(match_id=ids["sound"])
    await stream.read_until(lambda: kinds(stream.events).count("ended") == 4)
    scene.check_alive()


@pytest.mark.parametrize("found_here", [False, True])
async def test_a_follower_hears_of_a_void_though_its_replica_never_saw_the_match_listed(scene, found_here):
    match_id, _, _ = await scene.in_battle()
    stream, here = scene.ada.play(), scene.service.replicas[0].process
    await stream.ask(follow={"match_id": match_id})
    scene.store.rpush(keys.log(match_id), b"\xff\xffgarbage")
    if found_here:
        with refused("INTERNAL"):
            await scene.ada.GetMatch(match_id=match_id)
        await until(lambda: scene.store.hexists(keys.ASIDE, match_id))
    here.send_signal(signal.SIGSTOP)
    try:
        await scene.void(match_id)
    finally:
        here.send_signal(signal.SIGCONT)
    await stream.read_until(lambda: "ended" in kinds(stream.events))
    assert stream.events[-1].ended.reason == game_pb2.REASON_VOIDED


async def test_a_repaired_match_plays_on_with_the_time_credited(scene):
    match_id, first, _ = await scene.in_battle(time_control=QUICK)
    sound = scene.edit(match_id, 4, third_seat_first)
    with refused("INTERNAL"):
        await first.at(scene.there).GetMatch(match_id=match_id)
    await scene.listed(match_id)
    with refused("WRONG_PHASE"):
        await scene.retry(match_id)
    deadlines = keys.DEADLINES[keys.partition_of_match(match_id)]
    due = events_pb2.Event.FromString(scene.store.lindex(keys.log(match_id), -1)).time_ms + 1500
    await until(
        lambda: scene.store.zscore(deadlines, match_id) > due + 10_000
    )  # It has come due, and been put off.
    scene.store.lset(keys.log(match_id), 4, sound)
    await scene.retry(match_id)
    await until(lambda: metrics_of(scene.service.replicas[0])["salvo_set_aside"] == 0)
    event = (await first.Fire(match_id=match_id, at="J1")).event
    assert event.charged_ms < 1500 < event.charged_ms + event.credited_ms


@pytest.mark.parametrize(
    "shared", [keys.DEADLINES, keys.OUTBOX, keys.FOLLOWERS], ids=["deadlines", "outbox", "followers"]
)
async def test_a_partitions_key_of_the_wrong_type_is_named_and_made_again(scene, shared):
    match_id, first, second = await scene.in_battle(time_control=QUICK)
    watching = asyncio.create_task(second.at(scene.there).wait_for(match_id, "ended"))
    partition = keys.partition_of_match(match_id)
    await until(lambda: b" " in scene.store.hget(keys.FOLLOWERS[partition], match_id))
    scene.store.set(shared[partition], "text")
    await first.Fire(match_id=match_id, at="J1")
    assert (await watching)[-1].ended.reason == game_pb2.REASON_TIMEOUT
    await until(lambda: scene.store.ttl(keys.log(match_id)) > 0)  # Its end has been filed.
    name = shared[partition].decode()
    assert (await scene.listed(name)).kind == "key"
    await scene.retry(name)
    assert await scene.aside() == {}


async def test_a_filing_that_keeps_failing_is_set_aside_until_it_is_retried(scene):
    match_id, first, second = await battle(scene.ada, scene.bob)
    scene.store.set(key := keys.inbox(first.name, first.name, "ended"), "text")
    await play_out(match_id, first, second)
    assert (await scene.listed(match_id)).kind == "filing"
    await until(lambda: not scene.store.exists(keys.OUTBOX[keys.partition_of_match(match_id)]))
    assert key.decode() in scene.service.replicas[0].log.read_text()
    scene.store.delete(key)
    await scene.retry(match_id)
    await until(lambda: scene.store.zcard(key) == 1)


def damage_at_random(store, match_id, rng):
    log, partition = keys.log(match_id), keys.partition_of_match(match_id)
    entry = bytearray(store.lindex(log, index := rng.randrange(store.llen(log))))
    shared = rng.choice([keys.DEADLINES, keys.OUTBOX])[partition]
    match rng.randrange(10):
        case 0:
            store.linsert(log, "BEFORE", bytes(entry), rng.choice([bytes(entry), rng.randbytes(20), b""]))
        case 1:
            store.lset(log, index, bytes(entry[: rng.randrange(len(entry))]))
        case 2:
            store.set(rng.choice([log, shared, keys.visits(match_id), keys.FOLLOWERS[partition]]), "text")
        case 3:
            store.pipeline().zadd(shared, {rng.randbytes(9): 1, f"{match_id}:x": 1}).execute(
                raise_on_error=False
            )
        case _:
            entry[rng.randrange(len(entry))] ^= 1 << rng.randrange(8)
            store.lset(log, index, bytes(entry))


async def test_whatever_is_damaged_other_matches_play_on_and_every_call_is_answered(scene):
    rng, there = Random(12), [player.at(scene.there) for player in (scene.ada, scene.bob)]
    scene.store.hset(keys.BEATS, mapping={b"\xff": 1, "abc": "x"})
    scene.store.hset(keys.ASIDE, "x", '{"name": "x", "kind": "key", "cause": "", "time_ms": "x"}')
    for _ in range(3):
        sound, first, second = await battle(*there)
        stream = first.play()
        await stream.ask(follow={"match_id": sound})
        victims = [it[0] for it in await asyncio.gather(*(scene.in_battle() for _ in range(15)))]
        for match_id in victims:
            damage_at_random(scene.store, match_id, rng)
        calls = [
            move
            for match_id in victims
            for player in (*there, scene.ada)
            for move in (player.Fire(match_id=match_id, at="J1"), player.Resign(match_id=match_id))
        ]
        await asyncio.wait_for(asyncio.gather(*calls, return_exceptions=True), 30)
        await play_out(sound, first, second)
        await stream.read_until(lambda stream=stream: "ended" in kinds(stream.events))
        for ended in (False, True):
            await first.ListMatches(ended=ended, page_size=100)
    assert len(await scene.aside()) > 20
    for replica in scene.service.replicas:
        assert "Traceback" not in replica.log.read_text()
    scene.check_alive()
