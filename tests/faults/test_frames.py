"""Answers that are lost, doubled or refused on their way between a real replica and the SDK."""

import time

import pytest
from faults.crew import battle
from faults.tap import Tap

from salvo._wire.errors import encode_refusal
from salvo.sdk import Client, Code, Refusal
from salvo.v1 import matches_pb2 as pb

pytestmark = pytest.mark.usefixtures("no_warnings")


@pytest.fixture
async def tap(stack, server):
    return await stack.enter_async_context(Tap(server.address))


async def play_through(tap, stack, ada, bob):
    tapped = await ada.twin(stack, tap.address)
    async with bob.runner():
        records = await tapped.challenge(bob)
    await ada.check_played_out(records)
    await bob.check_played_out(records)
    [bot] = tapped.bots
    assert bot.aimed == [shot["at"] for shot in records[0]["shots"] if shot["seat"] == 0]
    assert len(bot.results) == 1


async def test_a_shot_whose_answer_is_lost_is_sent_again_and_gets_its_first_answer(tap, stack, ada, bob):
    match_id, first, _ = await battle(ada, bob)
    answers = []

    def lose_the_first(answer):
        answers.append(answer)
        if len(answers) == 1:
            raise Refusal(Code.UNAVAILABLE, "lost")

    tap.on_answer = lose_the_first
    shot = await (await first.twin(stack, tap.address)).client.fire(match_id, "A1", 1)
    assert len(answers) == 2 and answers[0] == answers[1]
    assert await ada.shots(match_id) == [shot]


@pytest.mark.parametrize("code", [Code.UNAVAILABLE, Code.TOO_SLOW])
async def test_a_stream_that_ends_in_place_of_any_kind_of_answer_resumes(tap, stack, ada, bob, code):
    to_lose = {"attend", "challenge", "follow", "confirm_fleet", "battle_started", "shot", "ended"}

    def lose_each_once(frame):
        kinds = [reply.WhichOneof("response") for reply in frame.replies]
        if lost := to_lose.intersection([*kinds, *(event.WhichOneof("fact") for event in frame.events)]):
            to_lose.difference_update(lost)
            raise Refusal(code, "lost")

    tap.on_answer = lose_each_once
    await play_through(tap, stack, ada, bob)
    assert not to_lose
    assert len([match async for match in bob.client.list_matches(ada.name)]) == 0


async def test_a_start_that_is_delivered_again_and_again_gets_one_bot(tap, stack, ada, bob):
    started = set()

    def repeat_starts(frame):
        if frame.events and not frame.events[0].HasField("created"):
            frame.assigned.extend(started)
        started.update(frame.assigned)

    tap.on_answer = repeat_starts
    await play_through(tap, stack, ada, bob)
    assert len(started) == 1


@pytest.mark.parametrize(
    ("code", "retry_after"), [(Code.UNAVAILABLE, 0), (Code.OVERLOADED, 0), (Code.LIMIT_REACHED, 0.1)]
)
async def test_a_refusal_that_passes_is_waited_out(tap, stack, ada, bob, code, retry_after):
    sent = {}

    def refuse_each_once(command):
        kind = command.WhichOneof("request")
        sent.setdefault(kind, []).append(time.monotonic())
        if len(sent[kind]) == 1:
            error = encode_refusal(Refusal(code, "not now", retry_after))
            return pb.Reply(id=command.id, match_id=command.fire.match_id, error=error)
        return None

    tap.on_command = refuse_each_once
    await play_through(tap, stack, ada, bob)
    assert sent.keys() == {"attend", "challenge", "follow", "confirm_fleet", "fire"}
    assert all(times[1] - times[0] >= retry_after * 0.9 for times in sent.values())


async def test_an_overload_that_outlasts_the_clients_patience_is_raised(tap, ada, bob):
    error = encode_refusal(Refusal(Code.OVERLOADED, "not now", 0.05))
    tap.on_command = lambda command: command.HasField("challenge") and pb.Reply(id=command.id, error=error)
    async with Client(tap.address, ada.client.token, patience=0.2) as ada.client:
        with pytest.raises(Refusal, match="OVERLOADED"):
            await ada.challenge(bob)
