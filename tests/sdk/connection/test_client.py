import socket

import grpc
import pytest

from salvo.sdk import Client, Code, Phase, Reason, Refusal, Result
from salvo.server.engine.rules import PRESETS


@pytest.fixture
def dead_address():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


async def test_accounts_players_and_rules(sign_up):
    ada = await sign_up()
    added = await ada.create_player(f"{ada.player}.2", kind="person", version="v2")
    account = await ada.get_account()
    assert (added.kind, added.version, added.account) == ("person", "v2", account.name)
    assert added in account.players and "play" in account.scopes
    with pytest.raises(Refusal, match="no kind of player 'robot'"):
        await ada.create_player("r2", kind="robot")
    assert set(await ada.list_rules()) >= set(PRESETS.values())  # Other tests add rules to this server.


async def test_a_match_from_invitation_to_rematch(sign_up):
    ada, bob, eve = await sign_up(), await sign_up(), await sign_up()
    match = await ada.challenge(rules="russian")
    assert (await bob.accept(invitation_code=match.invitation_code)).players == (ada.player, bob.player)
    fleet = await ada.draw_fleet("russian")
    await ada.confirm_fleet(match.id, fleet)
    await bob.confirm_fleet(match.id, fleet)
    now = (await ada.get_match(match.id))[-1]
    assert now.caught_up and now.time_left > 0 and set(now.view.fleet) == set(fleet)
    first, second = (bob, ada) if now.turn else (ada, bob)
    assert (await first.fire(match.id, fleet[0].cells[0])).result is not Result.MISS
    with pytest.raises(Refusal) as refused:
        await second.fire(match.id, "A1")
    assert refused.value.code is Code.NOT_YOUR_TURN
    await bob.resign(match.id)

    watched = [update async for update in eve.follow(match.id, after=2)]
    assert [(update.number, update.caught_up) for update in watched] == [(n, n == 7) for n in range(3, 8)]
    assert (watched[-1].view, watched[-1].event.fact.reason) == (None, Reason.RESIGNED)
    assert [update.turn for update in watched] == [None, None, now.turn, now.turn, None]
    assert [update.phase for update in watched[1:3]] == [Phase.PLACEMENT, Phase.BATTLE]
    assert [ended.id async for ended in eve.list_matches(ada.player, ended=True)] == [match.id]
    offer = await bob.rematch(match.id)
    assert (offer.phase, (await ada.rematch(match.id)).phase) == (Phase.CHALLENGE, Phase.PLACEMENT)


async def test_challenges_are_declined_and_cancelled(sign_up):
    ada, bob = await sign_up(), await sign_up()
    for withdraw, reason in (bob.decline, "declined"), (ada.cancel, "cancelled"):
        match = await ada.challenge(bob.player)
        await withdraw(match.id)
        assert (await ada.get_match(match.id))[-1].state.outcome.reason == reason


async def test_a_feed_resumes_with_what_it_missed(sign_up, relay):
    ada, bob = await sign_up(relay.address), await sign_up()
    match = await ada.challenge(bob.player)
    feed = ada.follow(match.id)
    assert (await anext(feed)).seat == 0
    relay.cut()
    await bob.accept(match.id)
    await bob.resign(match.id)
    assert [update.number async for update in feed] == [2, 3]


async def test_following_a_match_that_does_not_exist_is_refused(sign_up):
    with pytest.raises(Refusal) as refused:
        await anext((await sign_up()).follow("nothing"))
    assert refused.value.code in (Code.NOT_FOUND, Code.BAD_REQUEST)


async def test_a_dead_address_and_a_proxy_in_the_environment_are_passed_by(server, dead_address, monkeypatch):
    monkeypatch.setenv("grpc_proxy", f"http://{dead_address}")
    monkeypatch.setenv("no_grpc_proxy", "")
    monkeypatch.delenv("no_proxy", raising=False)
    async with Client(f"{dead_address}, {server.address}") as client:
        assert await client.list_rules()


async def test_a_server_that_never_answered_is_given_up_whatever_the_patience(dead_address):
    async with Client(dead_address, patience=float("inf")) as client:
        with pytest.raises(
            Refusal, match=f"UNAVAILABLE: Cannot reach a Salvo server at {dead_address}.*salvo serve"
        ):
            await client.list_rules()


@pytest.mark.parametrize(
    "address", ["", "localhost", "localhost:99999", "localhost:1,", "http://localhost:1"]
)
def test_a_malformed_address_is_refused(address):
    with pytest.raises(Refusal, match="HOST:PORT"):
        Client(address)


async def test_a_server_that_lacks_a_call_is_said_to_be_older_or_another_program():
    empty = grpc.aio.server()
    port = empty.add_insecure_port("127.0.0.1:0")
    await empty.start()
    try:
        async with Client(f"127.0.0.1:{port}") as client:
            with pytest.raises(Refusal, match="older Salvo, or another program"):
                await client.list_rules()
    finally:
        await empty.stop(None)
