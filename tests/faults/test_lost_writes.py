"""A store that comes back from an earlier copy of its files, as a lagging store replica would."""

import asyncio

from faults.crew import Crew, collect
from faults.service import Service

from salvo.sdk import Shot
from salvo.server.engine.records.record import match_record
from support.waiting import until


async def test_clients_that_are_ahead_of_the_log_start_over_and_mix_no_histories(stack, tmp_path):
    service = await Service.start(stack, tmp_path / "data", replicas=1)
    bob, late = [await Crew.sign_up(stack, service.address) for _ in range(2)]
    # Each of these players loses something else.
    shots, ending, acceptance, match = [await Crew.sign_up(stack, service.address, 3) for _ in range(4)]
    runners = {crew: await stack.enter_async_context(crew.runner()) for crew in (bob, shots, ending, match)}
    endings = runners[ending].records()

    def play(crew):
        return asyncio.create_task(collect(runners[crew], bob))

    async def watch(match_id):
        return [update async for update in late.client.follow(match_id)]

    playing = {shots: play(shots), ending: play(ending)}
    [shots_id], [ending_id] = await shots.holding(), await ending.holding()
    watching = asyncio.create_task(watch(shots_id))
    playing[acceptance] = asyncio.create_task(acceptance.challenge(late))
    offer = await until(lambda: anext(late.client.list_matches(late.name), None))
    copy = service.copy_store(tmp_path / "copy")

    shots.hold_at = 9
    ending.release()
    playing[match] = play(match)
    await stack.enter_async_context(late.runner())
    *_, [lost_id] = [await crew.holding() for crew in (shots, acceptance, match)]
    assert await playing.pop(ending) == [await anext(endings)]

    service.kill_store()
    for crew in playing:
        crew.release()
    await service.start_store(copy)
    records = {crew: (await game)[0] for crew, game in playing.items()}
    await until(lambda: sum(len(bot.results) for bot in ending.bots) == 2)
    runners[ending].finish()
    assert [record async for record in endings] == [], "a game that ends twice is told once"
    records[ending] = match_record((await ending.client.get_match(ending_id))[-1].state)

    assert [records[crew]["id"] for crew in (shots, ending, acceptance)] == [shots_id, ending_id, offer.id]
    assert records[match]["id"] != lost_id
    for crew, resumed_at in ((shots, 3), (ending, 3), (acceptance, 0), (match, 0)):
        await crew.check_played_out([records[crew]])
        _, fresh = crew.bots
        own = [shot["at"] for shot in records[crew]["shots"] if shot["seat"] == 0]
        assert fresh.aimed == own[resumed_at:]
    await bob.check_played_out(list(records.values()))

    updates = await watching
    restart = max(index for index, update in enumerate(updates) if update.number == 1)
    assert any(isinstance(update.event.fact, Shot) for update in updates[:restart])
    assert [update.event for update in updates[restart:]] == await late.events(shots_id)


async def test_an_accepted_match_that_is_lost_does_not_use_up_the_runners_games(stack, tmp_path):
    service = await Service.start(stack, tmp_path / "data", replicas=1)
    host, guest = await Crew.sign_up(stack, service.address, 3), await Crew.sign_up(stack, service.address)
    records = (await stack.enter_async_context(host.runner(games=1))).records()
    copy = service.copy_store(tmp_path / "copy")
    playing = asyncio.create_task(guest.challenge(host))
    [lost_id] = await host.holding()

    service.kill_store()
    host.release()
    await service.start_store(copy)
    [record] = [record async for record in records]
    assert record["id"] != lost_id and [record] == await playing
