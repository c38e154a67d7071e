import asyncio

from typer.testing import CliRunner

from salvo.cli.main import app
from salvo.server.hosts.sharing import MOST_TRIALS
from support.metrics import metrics_of
from support.waiting import until
from support.wire import placing, refused


async def until_it_has(host, names):
    async def has_them():
        return await host.bots() == set(names)

    await until(has_them)


async def test_each_trial_goes_to_one_host_and_the_oldest_first(owner, host, new_host):
    names = [await owner.hand_in() for _ in range(MOST_TRIALS + 1)]
    shares = {host: names[:-1], await new_host(): names[-1:]}
    for each, expected in shares.items():
        lease = await each.lease()
        assert [trial.name for trial in lease.trials] == expected
        assert not lease.bots
    for each, expected in shares.items():
        for name in expected:
            await each.pass_trial(name)
        assert not (await each.lease()).trials


async def test_a_second_host_gets_its_share_but_no_bot_in_mid_game(owner, host, new_host, ada):
    playing, idle = sorted([await owner.accepted_bot(host), await owner.accepted_bot(host)])
    await until_it_has(host, [playing, idle])
    match_id = await placing(ada, host.acting_as(playing))
    second = await new_host()
    assert await second.bots() == set()
    assert (await host.bots(), await second.bots()) == ({playing}, {idle})
    await ada.Resign(match_id=match_id)


async def test_a_host_takes_no_more_than_it_can_serve_and_the_operator_sees_the_rest(
    hosting, owner, new_host
):
    small = await new_host(most_bots=1)
    await owner.accepted_bot(small)
    await owner.accepted_bot(small)

    async def shown():
        assert len(await small.bots()) == 1
        gauges = metrics_of(hosting)
        return (gauges["salvo_hosts"], gauges["salvo_hosted_bots_waiting"]) == (1, 1)

    await until(shown)
    status = await asyncio.to_thread(
        CliRunner().invoke, app, ["admin", "status", "--server", hosting.address]
    )
    assert "1 running, 1 waiting for a host, 0 on trial" in status.stdout


async def test_a_frozen_hosts_bot_and_its_match_go_to_another(host, new_host, bot, ada):
    await until_it_has(host, [bot.name])
    frozen = bot.play()
    await frozen.ask(attend={"client_id": host.id})
    match_id = (await ada.Challenge(opponent=bot.name)).match.id
    await frozen.read_until(lambda: match_id in frozen.assigned)

    second = await new_host()
    await until_it_has(second, [bot.name])
    stream = second.acting_as(bot.name).play()
    assert not (await stream.ask(attend={"client_id": second.id})).attend.held_elsewhere
    assert stream.assigned == [match_id]
    assert await host.bots() == set()
    await ada.Cancel(match_id=match_id)
    frozen.call.cancel()
    stream.call.cancel()


async def test_a_stopped_bot_is_leased_until_its_game_is_over(owner, host, bot, ada):
    await until_it_has(host, [bot.name])
    match_id = await placing(ada, bot)
    await owner.stop()
    assert await host.bots() == {bot.name}
    await ada.Resign(match_id=match_id)
    await until_it_has(host, [])


async def test_a_bad_request_for_a_lease_names_its_cause(host):
    for field, value in (("host_id", "short"), ("most_bots", 10_001), ("most_games", 0)):
        with refused("BAD_REQUEST") as seen:
            await host.lease(**{field: value})
        assert field in str(seen[0])
