import secrets
from contextlib import AsyncExitStack

import pytest
from textual import events

from salvo.cli.session.match_search import Wishes, open_matches
from salvo.sdk import Client, Rules, Ship
from salvo.server.engine.rules import VOLLEY, ShipClass
from support.screen import playing
from support.waiting import until

OCEAN = Rules("ocean", (ShipClass("sloop", 2),) * 30, True, False, False, False, 26, 26, shots=3)
SLOOPS = [f"{column}{row}-{column}{row + 1}" for row in (1, 3) for column in "ABCDEFGHIJKLMNO"]


@pytest.fixture
async def players(server):
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(Client(server.address)) for _ in range(2)]
        for client in clients:
            client.player = f"p{secrets.token_hex(4)}"
            await client.create_account(client.player, kind="person")
        yield clients


async def take_up(rival, fleet):
    (match,) = await until(lambda: open_matches(rival))
    await rival.accept(match.id)
    await rival.confirm_fleet(match.id, fleet)
    return match.id


async def pass_turn(rival, match_id):
    """If it is the rival's turn, it fires at the last open squares."""
    update = (await rival.get_match(match_id))[-1]
    if update.turn == update.seat:
        await rival.fire_volley(match_id, update.view.open_cells[-update.view.shots_due :])


async def test_a_volley_is_marked_changed_and_then_fired(players):
    me, rival = players
    fleet = tuple(map(Ship.parse, ["A1-A5", "B1-B4", "C1-C3", "D1-D3", "E1-E2"]))
    async with playing(me, Wishes(VOLLEY, against=rival.player, fleet=fleet)) as person:
        match_id = await take_up(rival, fleet)
        await person.sees(r"Your sea +[45]:\d\d \+2:00")
        await pass_turn(rival, match_id)
        await person.sees("YOUR TURN +0 of 5 marked")
        person.enter("e1 e 2, 1a j1")
        await person.sees("4 of 5 marked")
        person.enter("h1 h2")
        await person.sees("This turn has 5 shots, and that would make 6")
        person.press("backspace", "down", " ")
        await person.sees("4 of 5 marked(?s:.*)Aiming at H3")
        person.mouse("enemy", "H3")
        await person.sees("3 of 5 marked")
        person.mouse("enemy", "G7")
        person.mouse("enemy", "H7")
        await person.sees("Enter fires at E1 E2 A1 G7 H7")
        assert person.row("enemy", 1).split() == list("*...*.....")
        person.press("enter", "enter")
        await person.sees('E2 +"You sank my Destroyer!"(?s:.*)A1 +Hit: carrier(?s:.*)G7 H7 Miss')
        person.enter("a1")
        await person.sees("A1 is not open")
        person.enter("a2")
        await person.sees("is aiming... +1 of 5 marked")
        await pass_turn(rival, match_id)
        await person.sees("YOUR TURN +1 of 5 marked")
        person.press("tab")
        await person.sees("Your shots(?s:.*)G7 H7 Miss(?s:.*)Shots at you")
    shots = (await me.get_match(match_id))[-1].state.shots
    assert [str(shot.cell) for shot in shots if shot.seat == 0] == ["E1", "E2", "A1", "G7", "H7"]


async def test_the_largest_sea_scrolls_and_its_letters_are_not_shortcuts(players):
    me, rival = players
    async with playing(me, Wishes(OCEAN)) as person:
        await person.sees(r"\(\*\) ocean(?s:.*)Sea: A1 to Z26")
        await person.click("Challenge a player")
        await person.sees("Whom do you challenge")
        person.app.screen.query_one("Input").value = rival.player
        person.press("enter")
        match_id = await take_up(rival, map(Ship.parse, SLOOPS))
        await person.sees(r"Ship 1 of 30(?s:.*)\^S Shuffle")
        person.enter("sloop s25 v")
        await person.sees("> sloop +S25-S26(?s:.*)\n *26 ")
        person.press("shift+tab")
        await person.sees("Ship 30 of 30")
        await me.confirm_fleet(match_id, map(Ship.parse, SLOOPS))
        await person.sees("of 3 marked")
        await pass_turn(rival, match_id)
        await person.sees("YOUR TURN(?s:.*)30x2(?s:.*)scrolls to Z26")
        person.enter("q1")
        person.enter("x26")
        await person.sees("\n *26 (?s:.*)Aiming at X26")
        person.mouse("enemy", "W25")
        await person.sees("Enter fires at Q1 X26 W25")
        person.press("enter")
        await person.sees("Q1 X26 W25 Miss")
        sea = person.app.screen.query_one("#enemy")
        sea.post_message(events.MouseScrollUp(sea, 5, 5, 0, 0, 0, False, False, False))
        await until(lambda: 25 not in sea.window.rows)
        await person.pilot.resize_terminal(50, 18)
        await person.sees(r" 25 [. ]*\[o\](?s:.*)Fire")
        await person.pilot.resize_terminal(117, 36)
        await person.sees("A B C .* Y Z +A B C .* Y Z(?s:.*)\n *1 (?s:.*)\n *26 ")
        person.press("ctrl+x")
        await person.sees("Resign, and give")
        person.press("y")
        await person.sees("you resigned")
