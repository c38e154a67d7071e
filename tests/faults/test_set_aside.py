"""A match that the server sets aside: its commands and follows are refused until an operator retries it."""

import asyncio

import pytest
from faults.crew import PATIENT, battle
from faults.tap import Tap

from salvo._wire.errors import encode_refusal
from salvo.sdk import Code, Refusal
from salvo.v1 import events_pb2
from salvo.v1 import matches_pb2 as pb
from support.waiting import until

# Longer than any test, so a bot that asks again unprompted, or only when this has passed, fails.
SET_ASIDE = encode_refusal(Refusal(Code.INTERNAL, "The match is set aside.", 600))
at_each_command = pytest.mark.parametrize("kind", ["follow", "fire"])


class Damage:
    """Refuses one kind of command, for the first match that sends it."""

    def __init__(self, tap, kind):
        self.match_id, self.refused = "", 0
        self._tap, self._kind = tap, kind
        tap.on_command = self._refuse

    def _refuse(self, command):
        if command.HasField(self._kind):
            match_id = getattr(command, self._kind).match_id
            self.match_id = self.match_id or match_id
            if match_id == self.match_id:
                self.refused += 1
                return pb.Reply(id=command.id, match_id=match_id, error=SET_ASIDE)
        return None

    def retry(self):
        def assign_once(frame):
            frame.assigned.append(self.match_id)
            self._tap.on_answer = lambda _: None

        self._tap.on_command, self._tap.on_answer = lambda _: None, assign_once


@pytest.fixture
async def tap(stack, server):
    return await stack.enter_async_context(Tap(server.address))


@at_each_command
async def test_a_bot_plays_its_other_matches_and_then_the_retried_one(tap, stack, ada, bob, kind, caplog):
    damage, tapped = Damage(tap, kind), await ada.twin(stack, tap.address)
    match_id, *_ = await battle(ada, bob)
    async with asyncio.timeout(20), tapped.runner(concurrency=1) as runner, bob.runner() as other:
        records = runner.records()
        await until(lambda: damage.refused)
        (played,) = [record async for record in other.challenge(ada.name, time_control=PATIENT)]
        assert (await anext(records))["id"] == played["id"]
        assert damage.refused <= 2 and f"Match {match_id} has to wait" in caplog.text
        damage.retry()
        record = await anext(records)
    assert record["id"] == match_id
    assert tapped.errors == []
    await ada.check_played_out([played, record])


@at_each_command
async def test_finishing_does_not_wait_for_the_operator(tap, stack, ada, bob, kind):
    damage, tapped = Damage(tap, kind), await ada.twin(stack, tap.address)
    async with asyncio.timeout(20), tapped.runner() as runner, bob.runner():
        records = runner.records()
        asked = asyncio.ensure_future(anext(runner.challenge(bob.name, time_control=PATIENT), None))
        await until(lambda: damage.refused)
        runner.finish()
        assert (await asked, await anext(records, None)) == (None, None)


async def test_a_ladder_goes_on_to_its_next_game(tap, stack, ada, bob, monkeypatch):
    damage, tapped = Damage(tap, "follow"), await ada.twin(stack, tap.address)
    paired = []

    async def pair(*_):
        paired.append((await battle(ada, bob))[0])
        return paired[-1]

    monkeypatch.setattr("salvo.sdk._connection.queue.LadderWaiter._wait", pair)
    async with asyncio.timeout(20), tapped.runner(concurrency=1) as runner:
        rated = asyncio.ensure_future(anext(runner.ladder(games=1)))
        await until(lambda: len(paired) == 2)
        async with bob.runner():
            assert [damage.match_id, (await rated)["id"]] == paired


async def test_a_voided_match_that_is_sent_again_from_its_start_ends_at_once(tap, stack, ada, bob):
    damage, tapped, seen = Damage(tap, "fire"), await ada.twin(stack, tap.address), []

    def void(frame):
        created, accepted = seen[:2]
        created.rewound = True
        ended = events_pb2.Ended(reason="REASON_VOIDED", ships_sunk=[0, 0], fleets=[{}, {}], salts=["", ""])
        frame.events.extend([created, accepted, events_pb2.Event(match_id=match_id, number=3, ended=ended)])
        tap.on_answer = lambda _: None

    tap.on_answer = lambda frame: seen.extend(
        [*frame.events, *(event for reply in frame.replies for event in reply.follow.events)]
    )
    match_id, *_ = await battle(ada, bob)
    async with asyncio.timeout(20), tapped.runner(concurrency=1) as runner, bob.runner() as other:
        records = runner.records()
        await until(lambda: damage.refused)
        tap.on_answer = void
        record = await anext(records)
        assert (record["id"], record["reason"], record["shots"]) == (match_id, "voided", [])
        await ada.check_played_out([each async for each in other.challenge(ada.name, time_control=PATIENT)])
    assert tapped.errors == []
