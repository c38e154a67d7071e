"""A server that lies is found out by the SDK, at the latest when the match ends."""

import grpc
import pytest

from salvo._wire.events import encode_fact
from salvo.sdk import Client, Discrepancy, Result, Runner, Shot
from salvo.sdk._connection.feed import FeedReader
from salvo.sdk.house import BOTS
from salvo.server.engine.commitment import commitment
from salvo.server.engine.events import FleetConfirmed
from salvo.server.engine.view import view_event
from salvo.v1 import matches_pb2 as pb
from salvo.v1 import matches_pb2_grpc as stubs
from support.game_logs import log_of


def seen_by_seat_0(log):
    return [view_event(event, 0).fact for event in log]


def answer(facts):
    events = list(map(encode_fact, facts))
    for number, event in enumerate(events, 1):
        event.number = number
    return pb.FollowResponse(events=events, seat=0)


def other_fleet(facts):
    facts[-1] = facts[-1]._replace(fleets=(facts[-1].fleets[0],) * 2)


def second_commitment(facts):
    other_fleet(facts)
    promise = commitment("m1", 1, facts[-1].salts[1], facts[-1].fleets[1])
    facts.insert(-1, FleetConfirmed(1, promise, False))


def no_commitment(facts):
    del facts[3]
    facts[-1] = facts[-1]._replace(salts=(facts[-1].salts[0], ""))


def blank_commitment(facts):
    facts[3] = facts[3]._replace(commitment="")
    facts[-1] = facts[-1]._replace(salts=(facts[-1].salts[0], ""))


def own_fleet_replaced(facts):
    facts[2] = facts[2]._replace(fleet=facts[-1].fleets[1])


def hit_called_a_miss(facts):
    at = next(n for n, fact in enumerate(facts) if isinstance(fact, Shot) and fact.result is Result.HIT)
    facts[at] = Shot(facts[at].seat, facts[at].cell, Result.MISS)


def wreck_moved(facts):
    at = next(n for n, fact in enumerate(facts) if isinstance(fact, Shot) and fact.sunk)
    facts[at] = facts[at]._replace(sunk=facts[at].sunk._replace(cells=(facts[at].cell,)))


def other_winner(facts):
    facts[-1] = facts[-1]._replace(winner=1 - facts[-1].winner)


LIES = {
    other_fleet: "do not open the seat's commitment",
    second_commitment: "committed to its fleet once",
    no_commitment: "No commitment",
    blank_commitment: "committed to its fleet once",
    own_fleet_replaced: "not the fleet that was confirmed",
    hit_called_a_miss: "is given as miss",
    wreck_moved: "is given as sunk",
    other_winner: "The win goes to",
}


@pytest.mark.parametrize("how", ["fleet_sunk", "resigned", "timeout", "absent", "voided", "unplaced"])
def test_an_honest_match_ends(how):
    assert FeedReader("m1").catch_up(answer(seen_by_seat_0(log_of("russian", how))))[-1].state.outcome


@pytest.mark.parametrize("lie", LIES)
def test_a_lie_is_raised_and_the_match_has_no_result(lie):
    facts, feed = seen_by_seat_0(log_of()), FeedReader("m1")
    lie(facts)
    with pytest.raises(Discrepancy, match=f"{LIES[lie]}.*match m1 cannot be true"):
        feed.catch_up(answer(facts))
    assert not feed.over


class Liar(stubs.MatchServiceServicer):
    def __init__(self, story):
        self.story = story

    async def Follow(self, request, context):
        yield self.story

    async def Play(self, frames, context):
        async for frame in frames:
            for command in frame.commands:
                if command.HasField("attend"):
                    yield pb.PlayResponse(replies=[pb.Reply(id=command.id)], assigned=["m1"])
                elif command.HasField("follow"):
                    yield pb.PlayResponse(replies=[pb.Reply(id=command.id, follow=self.story)])


async def test_a_client_and_a_runner_both_stop_at_a_lying_server():
    facts = seen_by_seat_0(log_of())
    other_fleet(facts)
    server = grpc.aio.server()
    stubs.add_MatchServiceServicer_to_server(Liar(answer(facts)), server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    try:
        async with Client(f"127.0.0.1:{port}") as client:
            with pytest.raises(Discrepancy, match="fleet of seat 1"):
                await anext(client.follow("m1"))
            with pytest.raises(Discrepancy, match="fleet of seat 1"):
                async with Runner(client, BOTS["random"]) as runner:
                    await anext(runner.records())
    finally:
        await server.stop(None)
