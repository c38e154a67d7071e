"""A release's clients go on, undisturbed, on a server where others play volleys and custom rules."""

import asyncio

import pytest

from salvo.sdk import Bot, Client, Phase, Runner
from support.waiting import until

AUTUMN = """
name = "autumn"
width = 12
height = 5
fleet = [{ name = "sloop", length = 2, count = 2 }]
"""


class FirstOpen(Bot):
    def fire(self, view):
        return view.open_cells[0]


@pytest.fixture
def server(own_home, new, monkeypatch, tmp_path):
    with new.replica(house=False) as replica:
        monkeypatch.setenv("SALVO_SERVER", replica.address)
        (tmp_path / "autumn.toml").write_text(AUTUMN)
        new.salvo("admin", "rules", "add", tmp_path / "autumn.toml")
        yield replica
        assert "Traceback" not in replica.log.read_text()


async def test_an_old_bot_and_old_commands_meet_only_the_rules_that_they_know(old, server, stack):
    ada, bob = [await stack.enter_async_context(Client(server.address)) for _ in range(2)]
    token = await ada.create_account("ada")
    await bob.create_account("bob")
    rival = await stack.enter_async_context(Runner(bob, FirstOpen))
    offers = [(await bob.challenge("ada", rules=rules)).id for rules in ("volley", "autumn")]

    async def phases():
        return [(await bob.get_match(match_id))[-1].phase for match_id in offers]

    with old.running("bot", "run", "house:hunter", "--token", token, "--name", "ada") as old_bot:

        async def play(rules):
            async with asyncio.timeout(60):
                (record,) = [record async for record in rival.challenge("ada", rules=rules)]
            return record

        known = [await play("russian")]
        offers.append((await bob.challenge("ada", rules="volley")).id)
        known.append(await play("classic"))
        assert await phases() == [Phase.CHALLENGE] * 3

        async def all_ended():
            return await phases() == [Phase.ENDED] * 3

        async with Runner(ada, FirstOpen):  # The same player, on today's SDK.
            await until(all_ended)
        known.append(await play("salvo"))
        assert old_bot.process.poll() is None

    assert [record["reason"] for record in known] == ["fleet_sunk"] * 3
    as_ada = "--token", token
    exported = old.rows("export", "--player", "ada", *as_ada)
    assert {record["id"] for record in exported} == {record["id"] for record in known}
    for match_id in offers[:2]:
        assert "needs a newer client" in old.salvo("watch", match_id, *as_ada, status=2).stderr
