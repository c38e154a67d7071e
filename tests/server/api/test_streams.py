import grpc

from salvo.v1 import errors_pb2
from salvo.v1 import matches_pb2 as pb
from support.wire import CLASSIC, battle, fleet, kinds, placing, play_out, refused


async def test_following_starts_from_any_event_and_ends_with_the_match(ada, bob, eve):
    match_id, first, second = await battle(ada, bob)
    await play_out(match_id, first, second)
    events = await eve.events(match_id)
    for after in (0, 3, 20, len(events)):
        time = events[after - 1].time_ms if after else 0
        messages = [
            message async for message in eve.Follow(match_id=match_id, after=after, after_time_ms=time)
        ]
        assert [event for message in messages for event in message.events] == events[after:]


async def test_a_follower_with_another_history_is_rewound(ada, bob):
    match_id, _, _ = await battle(ada, bob)
    for cursor in ({"after": 99}, {"after": 3, "after_time_ms": 1}):
        events = (await ada.Follow(match_id=match_id, **cursor).read()).events
        assert [(event.number, event.rewound) for event in events] == [(n, n == 1) for n in range(1, 6)]


async def test_one_stream_carries_many_matches_and_answers_only_refusals_of_untagged_shots(ada, bob):
    ids = [await placing(ada, bob) for _ in range(5)]
    stream = ada.play()
    await stream.send(
        *(pb.Command(follow={"match_id": match_id}) for match_id in ids),
        *(pb.Command(confirm_fleet={"match_id": match_id, "fleet": fleet(*CLASSIC)}) for match_id in ids),
        pb.Command(fire={"match_id": ids[0], "at": "A1"}),
    )
    await stream.read_until(lambda: stream.replies and len(stream.events) == 15)
    assert [(reply.match_id, reply.error.code) for reply in stream.replies] == [
        (ids[0], errors_pb2.ERROR_CODE_WRONG_PHASE)
    ]
    await stream.ask(unfollow={"match_id": ids[0]})
    for match_id in ids:
        await bob.Resign(match_id=match_id)
    await stream.read_until(lambda: kinds(stream.events).count("ended") == 4)
    assert ids[0] not in [event.match_id for event in stream.events[15:]]


async def test_every_command_works_on_the_stream(ada, bob):
    one, other = ada.play(), bob.play()
    ids = [(await one.ask(challenge={"opponent": bob.name})).challenge.match.id for _ in range(3)]
    assert (await one.ask(cancel={"match_id": ids[0]})).HasField("cancel")
    assert (await other.ask(decline={"match_id": ids[1]})).HasField("decline")
    match = {"match_id": ids[2]}
    await other.ask(accept=match)
    for stream in (one, other):
        drawn = (await stream.ask(draw_fleet=match)).draw_fleet.fleet
        assert (await stream.ask(confirm_fleet={**match, "fleet": drawn})).HasField("confirm_fleet")
    turn = (await one.ask(follow=match)).follow.clock.turn
    assert (await (one, other)[turn].ask(fire={**match, "at": "e5"})).fire.event.shot.at == "E5"
    assert (await one.ask(resign=match)).HasField("resign")
    assert (await one.ask(rematch=match)).rematch.match.terms.rematch_of == ids[2]
    assert (await one.ask()).error.code == errors_pb2.ERROR_CODE_BAD_REQUEST


async def test_each_match_goes_to_one_attending_client_and_on_when_it_leaves(server, ada, bob):
    earlier = (await ada.Challenge(opponent=bob.name)).match.id
    one, other = bob.play(), bob.at(server.address).play()
    await one.ask(attend={"client_id": "clientone"})
    await other.ask(attend={"client_id": "clienttwo"})
    own = (await other.ask(challenge={"opponent": ada.name})).challenge.match.id
    await other.read_until(lambda: other.assigned)
    assert (one.assigned, other.assigned) == ([earlier], [own])
    one.call.cancel()
    await other.read_until(lambda: earlier in other.assigned)


async def test_an_idle_stream_carries_heartbeats(ada):
    assert await ada.play().call.read() == pb.PlayResponse()


async def test_a_client_that_closes_its_side_still_gets_its_answers(ada):
    stream = ada.play()
    await stream.send(pb.Command(id=7, draw_fleet={}))
    await stream.call.done_writing()
    assert [reply.id async for frame in stream.call for reply in frame.replies] == [7]
    assert await stream.call.code() == grpc.StatusCode.OK


async def test_an_oversized_frame_ends_the_stream(ada):
    stream = ada.play()
    with refused("BAD_REQUEST"):  # The refusal may arrive before the write has returned.
        await stream.send(*[pb.Command(draw_fleet={})] * 1001)
        await stream.call.read()
