"""Volleys and custom rules, on a server."""

import pytest

from salvo.sdk import Bot, Rules, Runner, ShipClass

POND = Rules("pond", (ShipClass("punt", 3), ShipClass("raft", 1)), False, True, False, True, 12, 5, shots=4)


class OneByOne(Bot):
    def __init__(self):
        self.named = 0

    async def fire(self, view):
        assert len(view.shots) + len(view.aimed) == self.named
        self.named += 1
        return view.open_cells[0]


class AllAtOnce(OneByOne):
    def fire_volley(self, view):
        assert len(view.shots) == self.named
        self.named += view.shots_due
        return view.open_cells[: view.shots_due]


@pytest.mark.parametrize("bot", [OneByOne, AllAtOnce])
async def test_a_bot_is_asked_once_for_each_square_under_custom_rules_and_their_rematch(sign_up, bot):
    async with Runner(await sign_up(), bot, on_error=pytest.fail) as runner:
        records = [record async for record in runner.challenge("house:random", rules=POND, games=2)]
    assert [(record["rules"], record["reason"]) for record in records] == [("pond", "fleet_sunk")] * 2


async def test_a_client_fires_a_volley_and_no_one_is_on_turn_until_it_has_landed(sign_up):
    ada, bob = await sign_up(), await sign_up()
    match = await ada.challenge(bob.player, rules="volley")
    await bob.accept(match.id)
    for client in (ada, bob):
        await client.confirm_fleet(match.id, await client.draw_fleet("volley"))
    seat = (await ada.get_match(match.id))[-1].turn
    first, squares = (ada, bob)[seat], ["E5", "A1", "J10", "B7", "C2"]
    shots = await first.fire_volley(match.id, squares)
    assert [str(shot.cell) for shot in shots] == squares
    assert await first.fire_volley(match.id, squares, 1) == shots
    updates = (await first.get_match(match.id))[-6:]
    assert [update.turn for update in updates] == [seat, None, None, None, None, 1 - seat]
    assert [update.view.shots_due for update in updates] == [5, 0, 0, 0, 0, 0]
