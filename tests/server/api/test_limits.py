import asyncio

import grpc
import psutil
import pytest

from salvo._wire.statuses import refusal_of
from salvo.server.local import LocalReplica
from salvo.v1 import accounts_pb2
from salvo.v1 import matches_pb2 as pb
from support.metrics import metrics_of
from support.waiting import until
from support.wire import CLASSIC, Wire, battle, fleet, placing, play_out, refused


@pytest.fixture(scope="module")
def tight(store_url):
    limits = {"matches": 3, "challenges": 2, "streams": 2, "commands": 100, "players": 2}
    flags = [word for name, most in limits.items() for word in (f"--account-{name}", str(most))]
    with LocalReplica(*flags, redis=store_url, house=False) as replica:
        yield replica.address


async def test_challenges_and_matches_are_limited_until_one_ends(tight, ada, bob, eve):
    ada = ada.at(tight)
    first, second = [(await ada.Challenge(opponent=bob.name, request_id=n)).match.id for n in "12"]
    with refused("LIMIT_REACHED"):
        await ada.Challenge(opponent=bob.name)
    assert (await ada.Challenge(opponent=bob.name, request_id="2")).match.id == second
    await bob.Accept(match_id=first)
    await ada.Challenge(opponent=bob.name)
    offer = (await eve.Challenge(opponent=ada.name)).match.id
    with refused("LIMIT_REACHED"):
        await ada.Accept(match_id=offer)
    await bob.Resign(match_id=first)
    await ada.Accept(match_id=offer)


async def test_offering_a_rematch_is_a_challenge_and_accepting_one_is_not(tight, ada, bob):
    last = await placing(ada, bob)
    await ada.Resign(match_id=last)
    ada = ada.at(tight)
    for _ in range(2):
        await ada.Challenge()
    with refused("LIMIT_REACHED"):
        await ada.Rematch(match_id=last)
    offer = (await bob.Rematch(match_id=last)).match
    accepted = (await ada.Rematch(match_id=last)).match
    assert (accepted.id, accepted.event_count) == (offer.id, 2)


async def test_challenges_sent_at_once_do_not_slip_past_the_limit(tight, ada):
    ada = ada.at(tight)
    answers = await asyncio.gather(*(ada.Challenge() for _ in range(8)), return_exceptions=True)
    assert sum(not isinstance(answer, Exception) for answer in answers) == 2


async def test_streams_and_players_are_limited(tight, ada):
    ada = ada.at(tight)
    streams = [ada.play() for _ in range(2)]
    for stream in streams:
        await stream.ask(draw_fleet={})
    with refused("LIMIT_REACHED"):
        await ada.play().call.read()
    await ada.CreatePlayer(name=f"{ada.name}-1")
    with refused("LIMIT_REACHED"):
        await ada.CreatePlayer(name=f"{ada.name}-2")


async def test_a_burst_of_calls_is_refused_with_a_retry_time_that_is_true(tight, ada, bob):
    ada = ada.at(tight)
    answers = await asyncio.gather(*(ada.ListMatches() for _ in range(20)), return_exceptions=True)
    refusals = [refusal_of(answer) for answer in answers if isinstance(answer, Exception)]
    assert {refusal.code for refusal in refusals} == {"LIMIT_REACHED"}
    await bob.at(tight).ListMatches()
    await asyncio.sleep(refusals[-1].retry_after)  # The claim under test.
    await ada.ListMatches()


async def test_a_stream_over_its_rate_is_slowed_and_loses_nothing(tight, ada):
    stream = ada.at(tight).play()
    await stream.send(*(pb.Command(id=tag, draw_fleet={}) for tag in range(1, 71)))
    await stream.read_until(lambda: len(stream.replies) == 70)
    assert all(reply.HasField("draw_fleet") for reply in stream.replies)


async def test_the_load_scope_lifts_an_accounts_limits(tight):
    tester = await Wire.new(tight, scopes=[accounts_pb2.SCOPE_LOAD])
    answers = await asyncio.gather(*(tester.Challenge() for _ in range(40)))
    assert len({answer.match.id for answer in answers}) == 40


async def test_an_oversized_message_is_refused(ada):
    with pytest.raises(grpc.aio.AioRpcError) as failure:
        await ada.Fire(at="x" * (1 << 20))
    assert failure.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    with refused("BAD_REQUEST"):
        await ada.Fire(at="x" * 20_000)


async def test_a_full_replica_refuses_new_matches_and_goes_on_with_its_own(store_url, ada, bob):
    with LocalReplica("--replica-matches", "1", redis=store_url, house=False) as replica:
        here = ada.at(replica.address)
        match_id = await placing(here, bob)
        stream = here.play()
        await stream.ask(follow={"match_id": match_id})
        with refused("OVERLOADED") as seen:
            await here.Challenge()
        assert 0 < seen[0].retry_after <= 10
        await here.ConfirmFleet(match_id=match_id, fleet=fleet(*CLASSIC))
        await here.Resign(match_id=match_id)
        await asyncio.sleep(seen[0].retry_after)
        await here.Challenge()


async def test_a_client_that_stops_reading_is_cut_off_alone(store_url):
    with LocalReplica(redis=store_url, house=False) as replica:
        tester, other = [await Wire.new(replica.address, scopes=[accounts_pb2.SCOPE_LOAD]) for _ in range(2)]
        stalled = Wire(replica.address, tester.name, tester.token, [("grpc.http2.bdp_probe", 0)]).play()
        match_id, first, second = await battle(tester, other)
        await stalled.ask(follow={"match_id": match_id})
        for _ in range(3):
            await stalled.send(*[pb.Command(follow={"match_id": match_id})] * 1000)
        assert metrics_of(replica)["salvo_streams"] == 1
        await play_out(match_id, first, second)
        await until(lambda: metrics_of(replica)["salvo_streams"] == 0)
        with refused("TOO_SLOW"):
            await stalled.read_until(lambda: False)


async def test_refused_calls_leave_nothing_in_the_replicas_memory(server, ada):
    async def refuse_megabytes(count):
        for _ in range(count):
            with refused("BAD_REQUEST"):
                await ada.GetMatch(match_id="x" * 1_000_000)
        return psutil.Process(server.pid).memory_info().rss / 1e6

    warm = await refuse_megabytes(20)
    assert await refuse_megabytes(150) < warm + 50
