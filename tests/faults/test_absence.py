"""A client that is away while the service is well."""

import asyncio
from contextlib import aclosing, contextmanager

import pytest
from faults.crew import PATIENT, Crew, battle, collect, shot_time

from salvo.sdk import Bot, Code, Refusal, Runner, Shot
from salvo.server.local import LocalReplica
from support.command import running
from support.waiting import until


@contextmanager
def unplugged(relay):
    port, relay.target_port = relay.target_port, 0
    relay.cut()
    yield
    relay.target_port = port


async def test_a_move_made_while_the_stream_is_down_arrives_once_with_the_clock_as_it_stands(
    stack, relay, ada, bob
):
    match_id, first, second = await battle(ada, bob)
    away = await second.twin(stack, relay.address)

    async with aclosing(away.client.follow(match_id, after=4)) as feed:
        assert (await anext(feed)).number == 5
        with unplugged(relay):
            coming = asyncio.ensure_future(anext(feed))
            shot = await first.client.fire(match_id, "A1")
            await first.clock_falls_to(match_id, PATIENT.shot_ms / 1000 - 0.3)
            before = await first.time_left(match_id)
        update = await coming
        assert (update.number, update.event.fact, update.view.enemy_shots) == (6, shot, (shot,))
        assert await first.time_left(match_id) - 0.05 <= update.time_left <= before + 0.05
        await first.client.resign(match_id)
        assert [update.number async for update in feed] == [7]


async def test_a_client_that_disconnects_gains_no_time(stack, relay, ada, bob):
    async def loses_with_no_credit():
        stalling = await ada.twin(stack, relay.address, hold_at=0)
        playing = asyncio.create_task(stalling.challenge(bob, time_control=shot_time(1500)))
        [match_id] = await stalling.holding()
        with unplugged(relay):
            ending = [update async for update in bob.client.follow(match_id)][-1].event
        [record] = await playing
        assert (record["reason"], record["winner"], ending.charged_ms) == ("timeout", 1, 1500)
        return ending.credited_ms == 0

    # A starved replica is a real outage and is credited, so one clean game is the proof.
    async with bob.runner():
        await until(loses_with_no_credit)


async def test_a_match_that_ends_in_a_clients_absence_is_told_and_frees_its_place(stack, relay, store_url):
    replica = stack.enter_context(LocalReplica("--account-matches", "1", redis=store_url, house=False))
    relay.target_port = int(replica.address.rpartition(":")[2])
    ada, bob = await Crew.sign_up(stack, replica.address), await Crew.sign_up(stack, replica.address)
    away = await ada.twin(stack, relay.address, hold_at=2)

    async def may_challenge():
        try:
            await ada.client.cancel((await ada.client.challenge(bob.name)).id)
        except Refusal as refusal:
            assert refusal.code is Code.LIMIT_REACHED
            return False
        return True

    async with bob.runner():
        playing = asyncio.create_task(away.challenge(bob))
        [match_id] = await away.holding()
    assert not await may_challenge()
    with unplugged(relay):
        await bob.client.resign(match_id)
        await until(may_challenge)
        assert not playing.done()
    [record] = await playing
    assert (record["id"], record["reason"], record["winner"]) == (match_id, "resigned", 0)
    assert [view.won for view in away.bots[0].results] == [True]


@pytest.mark.parametrize("comes_back", [True, False])
async def test_a_match_handed_to_another_client_is_left_alone_and_still_reported(
    stack, server, relay, ada, bob, no_warnings, comes_back
):
    first, second = await ada.twin(stack, relay.address, 2), await ada.twin(stack, server.address, 5)
    async with bob.runner(), first.runner() as runner:
        playing = asyncio.create_task(collect(runner, bob))
        [match_id] = await first.holding()
        async with second.runner():
            with unplugged(relay):
                await second.holding()
            first.release()
            # A whole game on the same stream gives the first client every chance to move out of turn.
            await first.check_played_out(await collect(runner, bob))
            assert sum(shot.seat == 0 for shot in await ada.shots(match_id)) == 5
            if not comes_back:
                second.release()
                await playing
        await first.check_played_out(await playing)
    bots = [bot for bot in first.bots if bot.views[0].match_id == match_id]
    began_and_finished = [(len(bot.views[0].shots), bool(bot.results)) for bot in bots]
    assert began_and_finished == ([(0, False), (5, True)] if comes_back else [(0, False)])


async def test_a_bot_process_that_is_started_again_picks_up_its_matches(server, ada, bob, tmp_path):
    def command(name, body):
        path = tmp_path / f"{name}.py"
        path.write_text(
            f"import time\nfrom salvo.sdk import Bot\nclass B(Bot):\n def fire(self, view):\n  {body}"
        )
        identity = "--server", server.address, "--token", ada.client.token, "--name", ada.name
        return running("bot", "run", path, *identity, "--accept", bob.name)

    async def fired():
        return all([len(await ada.shots(match_id)) >= 4 for match_id in matches])

    async with bob.runner() as runner:
        bob.hold_at = 4
        with command("stalls", "return view.open_cells[0] if len(view.shots) < 2 else time.sleep(100)"):
            playing = asyncio.create_task(collect(runner, ada, games=2))
            matches = await until(lambda: len(ids := {held[0] for held in bob.held}) == 2 and ids)
            await until(fired)
        with command("plays", "return view.open_cells[0]"):
            await bob.holding(2)
            for match_id in matches:
                await bob.client.resign(match_id)
            records = await playing
    assert {record["id"] for record in records} == matches
    for record in records:
        assert [shot["at"] for shot in record["shots"] if shot["seat"] == 1][:4] == ["A1", "B1", "C1", "D1"]


async def test_a_shot_and_its_deadline_race_and_exactly_one_wins(ada, bob):
    outcomes = set()

    async def race(early_by):
        match_id, first, _ = await battle(ada, bob, shot_time(500))
        now = (await first.client.get_match(match_id))[-1]
        await asyncio.sleep(now.time_left - early_by)  # The moment of the shot is the input under test.
        try:
            landed = [await first.client.fire(match_id, "A1", 1)]
        except Refusal as refusal:
            assert refusal.code in (Code.TOO_LATE, Code.MATCH_OVER)
            landed = []
        facts = [update.event.fact async for update in first.client.follow(match_id)]
        assert [fact for fact in facts if isinstance(fact, Shot)] == landed
        assert (facts[-1].reason, facts[-1].winner == now.seat) == ("timeout", bool(landed))
        outcomes.add(bool(landed))

    async def both_have_won():
        await asyncio.gather(*(race(early_by / 1000) for early_by in (300, *range(-20, 40, 4), -300)))
        return len(outcomes) == 2

    await until(both_have_won)


@pytest.mark.usefixtures("no_warnings")
async def test_a_bot_that_fires_at_its_deadline_loses_on_time_and_does_not_hang(ada, bob):
    class Dawdler(Bot):
        async def fire(self, view):
            # It thinks until just before its deadline, then until the deadline, then past it.
            await asyncio.sleep(view.time_left - 0.02 + 0.01 * len(view.shots))
            return view.open_cells[0]

    async with Runner(bob.client, Dawdler), Runner(ada.client, Dawdler, on_error=ada.errors.append) as runner:
        records = await collect(runner, bob, games=8, time_control=shot_time(200))
    assert [record["reason"] for record in records] == ["timeout"] * 8
    assert ada.errors == []
