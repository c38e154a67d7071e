"""How many matches a runner takes, in what order it thinks, and how it stops."""

import asyncio
import threading
import time
from functools import partial

import pytest

from salvo.sdk import Bot, Phase, Runner, TimeControl, TimeoutPolicy
from salvo.sdk._running.bot_thread import BotThread
from salvo.sdk._running.runner import ended_match
from support.waiting import until


@pytest.fixture
def held():
    """A bot that stops at its first shot in every match until `go` is set."""

    class Held(Bot):
        go, matches = asyncio.Event(), set()

        async def fire(self, view):
            self.matches.add(view.match_id)
            await self.go.wait()
            return view.open_cells[0]

    return Held


class Quick(Bot):
    async def fire(self, view):
        return view.open_cells[0]


async def phase(client, match):
    return (await client.get_match(match.id))[-1].state.phase


async def collect(records):
    return [record async for record in records]


async def test_the_most_urgent_call_goes_first(monkeypatch):
    monkeypatch.setattr("salvo.sdk._running.bot_thread.STALL_SECONDS", 60)
    thread, release, order = BotThread(), threading.Event(), []
    calls = [
        thread.run(release.wait, 0),
        *(thread.run(partial(order.append, due), due) for due in (3, 1, 2)),
    ]
    release.set()
    await asyncio.gather(*calls)
    thread.close()
    assert order == [1, 2, 3]


async def test_a_match_that_arrives_begun_is_played_and_a_challenge_waits_for_its_place(sign_up, held):
    ada, bob = await sign_up(), await sign_up()
    begun = await bob.challenge(ada.player)
    await ada.accept(begun.id)
    asked = []

    def accept(view):
        asked.append(view.match_id)
        return True

    async with Runner(bob, Quick), Runner(ada, held, accept=accept, concurrency=1, games=2) as runner:
        records = runner.records()
        await until(lambda: held.matches)
        waiting = await bob.challenge(ada.player)
        await until(lambda: asked)
        assert await phase(bob, waiting) is Phase.CHALLENGE
        held.go.set()
        assert [record["id"] for record in await collect(records)] == [begun.id, waiting.id]
    assert asked == [waiting.id]


async def test_finishing_plays_out_what_runs_and_closes_every_challenge(sign_up, held):
    ada, bob = await sign_up(), await sign_up()
    async with Runner(ada, held) as runner:
        records = runner.records()
        series = asyncio.create_task(collect(runner.challenge("house:random", games=50)))
        unanswered = asyncio.create_task(collect(runner.challenge(bob.player)))
        await until(lambda: held.matches)
        runner.finish()
        late = await bob.challenge(ada.player)

        async def declined():
            return await phase(bob, late) is Phase.WITHDRAWN

        await until(declined)
        assert await unanswered == []
        held.go.set()
        [record] = await collect(records)
        assert record["reason"] == "fleet_sunk" and await series == [record]


async def test_resigning_waits_neither_for_a_thought_nor_for_the_opponent(sign_up, held):
    ada, bob = await sign_up(), await sign_up()
    async with Runner(ada, held) as runner:
        records = runner.records()
        await ada.challenge("house:random")
        await bob.accept((await ada.challenge(bob.player)).id)
        await until(lambda: held.matches and len(runner._admission.places) == 2)
        runner.resign()
        assert [(each["reason"], each["winner"]) for each in await collect(records)] == [("resigned", 1)] * 2


async def test_a_bot_that_falls_behind_warns_and_lets_new_matches_wait(sign_up, caplog):
    ada, bob, asked, slow = await sign_up(), await sign_up(), [], threading.Event()

    class Slow(Bot):
        def fire(self, view):
            if slow.is_set():
                time.sleep(0.1)
            return view.open_cells[0]

    def accept(view):
        asked.append(view.match_id)
        return True

    slow.set()
    clock = TimeControl(30_000, 200, 60_000, TimeoutPolicy.FORFEIT)
    async with Runner(ada, Slow, accept=accept) as runner:
        games = runner.challenge("house:random", games=5, concurrency=5, time_control=clock)
        series = asyncio.create_task(collect(games))
        await until(lambda: "falling behind" in caplog.text)
        waiting = await bob.challenge(ada.player)
        await until(lambda: asked)
        assert await phase(bob, waiting) is Phase.CHALLENGE
        slow.clear()
        timings = [ended_match(runner, record["id"]).timing for record in await series]

        async def accepted():
            return await phase(bob, waiting) is Phase.PLACEMENT

        await until(accepted)
    assert max(timing.waiting for timing in timings) >= 0.1 <= max(timing.thinking for timing in timings)
    assert sum(timing.charged for timing in timings) >= 0.3
