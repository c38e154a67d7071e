"""A wake brings another replica the new events, and never a gap or an event that could still be lost."""

import asyncio
import signal
import struct
import time
from unittest.mock import Mock

import pytest

from salvo.server.local import LocalReplica
from salvo.server.matches import entries
from salvo.server.matches.cached import CachedMatch
from salvo.server.matches.commits import Commits
from salvo.server.matches.loading import load
from salvo.server.store import keys
from salvo.server.store.matches.logs import _HEAD, KEEP_DEADLINE, WAKE_ME, Append, Logs, appends_in
from salvo.v1.events_pb2 import Event
from support.game_logs import log_of
from support.stores import back_end, client_of, connected
from support.waiting import until
from support.wire import Wire, battle, refused

ONE, OTHER = (letter * keys.ID_LENGTH for letter in "ab")


async def append(store, *changes):
    """Each change is a match's id, its log so far, its deadline and its new events."""
    appends = [
        Append(keys.partition_of_match(it), keys.log(it), it, len(log), b"".join(log[-1:]), due, WAKE_ME, new)
        for it, log, due, new in changes
    ]
    assert await Logs(store).commit(appends, int(time.time() * 1000)) == {}


async def follow(store, *match_ids):
    heard = []
    store.on_appends = lambda wake: heard.extend(appends_in(wake))
    await append(store, *((match_id, [], KEEP_DEADLINE, []) for match_id in match_ids))
    return heard


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    with back_end("redis-single", tmp_path_factory.mktemp("store")) as store:
        yield store


async def test_each_follower_gets_the_appends_of_its_own_matches(new_store):
    with new_store() as url:
        async with connected(url) as writer, connected(url) as first, connected(url) as second:
            of_both, of_one = await follow(first, ONE, OTHER), await follow(second, ONE)
            of_writer, events = await follow(writer, ONE), [b"\xff \x00", b"long" * 100]
            await append(writer, (ONE, [], 7, events), (OTHER, [], KEEP_DEADLINE, [b"x"]))
            await append(writer, (ONE, events, 0, [b"end"]))
            await asyncio.gather(*(store.hear_wakes() for store in (writer, first, second)))
    assert of_one == [(ONE, 7, b"", events), (ONE, 0, events[-1], [b"end"])]
    assert sorted(of_both) == sorted([*of_one, (OTHER, KEEP_DEADLINE, b"", [b"x"])])
    assert of_writer == []


async def test_a_replica_of_the_first_release_is_told_the_ids(single):
    partition, client = keys.partition_of_match(ONE), client_of(single.url)
    client.hset(keys.FOLLOWERS[partition], ONE, "0123abcd")
    with client.pubsub(ignore_subscribe_messages=True) as released:
        released.ssubscribe(keys.WAKES[partition] + b"0123abcd")
        await until(lambda: client.spublish(keys.WAKES[partition] + b"0123abcd", "probe"))
        async with connected(single.url) as writer:
            await append(writer, (ONE, [], KEEP_DEADLINE, [b"\xff"]))
        await until(lambda: (released.get_message() or {}).get("data") == f"grown {ONE}".encode())
    client.flushall()


async def test_a_wake_waits_for_the_store_replicas_asked_for(tmp_path):
    with back_end("redis-sentinel", tmp_path) as store:
        async with connected(store.url) as writer, connected(store.url, wait_replicas=2) as follower:
            heard, broken = await follow(follower, ONE), asyncio.Event()
            follower.on_break.append(broken.set)
            await append(writer, (ONE, [], KEEP_DEADLINE, [b"safe"]))
            await until(lambda: heard)
            store.nodes[-1].process.send_signal(signal.SIGSTOP)
            await append(writer, (ONE, [b"safe"], KEEP_DEADLINE, [b"unsafe"]))
            await asyncio.wait_for(broken.wait(), 10)
            store.thaw()
    assert [events for *_, events in heard] == [[b"safe"]]


async def test_the_log_is_read_only_when_a_wake_is_out_of_step(single):
    client = client_of(single.url)
    with (
        LocalReplica(redis=single.url, house=False) as here,
        LocalReplica(redis=single.url, house=False) as there,
    ):
        match_id, first, second = await battle(await Wire.new(here.address), await Wire.new(here.address))
        stream = second.at(there.address).play()
        await stream.ask(follow={"match_id": match_id})

        def commits_there():
            return next(line for line in there.read_metrics(10).splitlines() if "batch_matches_count" in line)

        before = commits_there()
        await first.Fire(match_id=match_id, at="J10")
        await stream.read_until(lambda: len(stream.events) == 6)
        assert commits_there() == before

        followers = keys.FOLLOWERS[keys.partition_of_match(match_id)]
        listed = client.hget(followers, match_id)
        client.hdel(followers, match_id)
        await second.Fire(match_id=match_id, at="J10")
        client.hset(followers, match_id, listed)
        await first.Fire(match_id=match_id, at="J9")
        await stream.read_until(lambda: len(stream.events) >= 8)
        assert [event.number for event in stream.events] == list(range(1, 9))
        assert commits_there() != before


def wake_of(match_id, known, last, event):
    parts = (struct.pack(">H", len(it)) + it for it in (last, event))
    return _HEAD.pack(known, KEEP_DEADLINE, 0, 1, match_id.encode()) + b"".join(parts)


async def test_a_match_that_fails_on_a_wake_is_set_aside_and_the_next_plays_on():
    store, aside = Mock(on_wake={}), Mock(matches=set())
    commits = Commits(store, Mock(), Mock(), Mock(), aside)
    log = [entries.to_stored(number, event) for number, event in enumerate(log_of(), 1)]
    viewers = {ONE: Mock(push=Mock(side_effect=RuntimeError)), OTHER: Mock()}
    for match_id, viewer in viewers.items():
        cached = commits.cache[match_id] = CachedMatch(match_id)
        for step in load("m1", None, 0, log[:5]).steps:
            cached.take(*step)
        cached.viewers[viewer] = None
    store.on_appends(b"".join(wake_of(match_id, 5, log[4], log[5]) for match_id in viewers))
    aside.add.assert_called_once_with(ONE, "match", "the server failed on it")
    assert log[5] in viewers[OTHER].push.call_args.args[0]


async def test_a_damaged_wake_gives_a_client_nothing_that_the_log_lacks(single):
    client = client_of(single.url)
    with LocalReplica(redis=single.url, house=False) as replica:
        match_id, first, second = await battle(*[await Wire.new(replica.address) for _ in range(2)])
        stream, partition = second.play(), keys.partition_of_match(match_id)
        await stream.ask(follow={"match_id": match_id})
        channel = keys.WAKES[partition] + client.hget(keys.FOLLOWERS[partition], match_id) + keys.APPENDS
        last = client.lindex(keys.log(match_id), -1)
        off_the_sea = Event(number=6, shot={"at": "Z26", "result": "RESULT_MISS"})
        for event in (b"\xff", b"", last, off_the_sea.SerializeToString()):
            wake = wake_of(match_id, 5, last, event)
            assert client.spublish(channel, wake)
            await second.GetMatch(match_id=match_id)  # The next wake finds the match with no job.
        await first.Fire(match_id=match_id, at="J10")
        await stream.read_until(lambda: len(stream.events) >= 6)
        assert [(event.number, event.shot.at) for event in stream.events[5:]] == [(6, "J10")]

        client.spublish(channel, wake[:5])  # It may have been about any match, so every client resumes.
        with refused("UNAVAILABLE"):
            await stream.read_until(lambda: False)
