import json
import secrets
from contextlib import AsyncExitStack

import pytest
from textual import events

from salvo.cli.drawing.appearance import Appearance
from salvo.cli.failure import Failure
from salvo.cli.session.match_search import Wishes, open_matches
from salvo.cli.session.rpcs import rpcs
from salvo.load.chaos.relay import Relay
from salvo.sdk import Client, Phase, Refusal, Ship
from salvo.server.engine.rules import CLASSIC, PRESETS, RUSSIAN
from support.command import running
from support.screen import playing
from support.waiting import until, wait_until

FIVE = "A1-A5 B1-B4 C1-C3 D1-D3 E1-E2"
TEN = "A1-A4 C1-C3 E1-E3 G1-G2 I1-I2 A6-A7 C6 E6 G6 I6"


def fleet_for(rules):
    return tuple(map(Ship.parse, (FIVE if rules is CLASSIC else TEN).split()))


@pytest.fixture
async def sign_up(server):
    async with AsyncExitStack() as clients:

        async def sign_up(address=server.address):
            client = await clients.enter_async_context(Client(address))
            name = f"p{secrets.token_hex(4)}"
            await client.create_account(name, kind="person")
            client.player = name
            return client

        yield sign_up


async def now(client, match_id):
    return (await client.get_match(match_id))[-1]


async def take_up(rival, rules):
    """The rival accepts the challenge that it has, and places the known fleet."""
    (match,) = await until(lambda: open_matches(rival))
    await rival.accept(match.id)
    await rival.confirm_fleet(match.id, fleet_for(rules))
    return match.id


async def pass_turn(rival, match_id):
    """If it is the rival's turn, it fires at the empty bottom of the sea."""
    update = await now(rival, match_id)
    if update.turn == update.seat:
        await rival.fire(match_id, update.view.open_cells[-1])


@pytest.mark.parametrize(
    ("name", "hit", "sunk"),
    [
        ("classic", "Hit: carrier", '"You sank my Carrier!"'),
        ("salvo", "Hit ", '"You sank my Battleship!"'),
        ("russian", r"ранил \(hit\)", r"убил \(sunk: battleship\)"),
    ],
)
async def test_a_whole_game_and_a_rematch(sign_up, name, hit, sunk):
    rules, me, rival = PRESETS[name], await sign_up(), await sign_up()
    fleet = fleet_for(rules)
    async with playing(me, Wishes(rules, against=rival.player, fleet=fleet)) as person:
        match_id = await take_up(rival, rules)
        await person.sees(r"Your sea +[01]:\d\d \+2:00")
        assert "■" not in person.row("enemy", 1)
        for number, cell in enumerate(cell for ship in fleet for cell in ship.cells):
            await pass_turn(rival, match_id)
            await person.sees("YOUR TURN(?s:.*)Aiming")
            if number % 2:
                person.mouse("enemy", str(cell))
            else:
                person.enter(f"{cell.row + 1}{str(cell)[0].lower()}")
            await person.sees(
                rf"{cell} +({hit if number == 0 else sunk if cell == fleet[0].cells[-1] else '[^ .]'})"
            )
        await person.sees("You win: the whole fleet is sunk")
        await person.sees(f"Ships sunk: {len(fleet)} by {me.player}, 0 by {rival.player}")
        assert ("~" in person.row("enemy", 1)) == rules.mark_water
        assert [match.terms.id for match in person.ended] == [match_id]
        if name == "classic":
            await person.sees("Press c to go through")
            person.press("c")
            await person.sees(f"C O A C H(?s:.*){me.player} won(?s:.*)Shot \\d+ of \\d+: {me.player}")
            person.press("escape")
        await rival.rematch(match_id)
        await person.sees("offers a rematch")
        person.press("r")
        await person.sees(f"Waiting for {rival.player} to place")
        assert "#" not in person.text


async def test_placing_by_keys_mouse_and_file(sign_up, tmp_path):
    me, path = await sign_up(), tmp_path / "[b]fleet"
    async with playing(me, Wishes(CLASSIC)) as person:
        await person.click("russian")
        await person.sees("A hit earns another shot")
        await person.click("random")
        await person.sees(r"PLACE YOUR FLEET +[45]:\d\d left(?s:.*)> battleship")
        for ships, result in (("A1-A4", "are missing"), (TEN, "> battleship +A1-A4")):
            path.write_text(ships.replace(" ", "\n"))
            person.press("l")
            await person.sees("from which file")
            person.app.screen.query_one("Input").value = str(path)
            person.press("enter")
            await person.sees(result)
        person.press("right")
        await person.sees("Ships touch at B1/C1")
        assert person.row("own", 1).split()[:3] == [".", "!", "!"]
        person.press("enter")
        await person.sees("Not yet. Ships touch")
        person.enter("j10")
        await person.sees("> battleship +J7-J10")
        person.mouse("own", "C2")
        person.mouse("own", "C9", act="drag")
        await person.sees("> cruiser +C8-C10")
        person.mouse("own", "C9", button=3)
        await person.sees("> cruiser +C8-E8")
        person.enter("a1-a2")
        await person.sees("The cruiser has length 3")
        person.enter("a1-c1")
        person.press("down", "r")
        await person.sees("> cruiser +A2-A4")
        person.enter("e 10-g10")
        await person.sees("> cruiser +E10-G10")
        person.press("tab")
        person.enter("a1")
        await person.sees("> cruiser +A1-A3")
        person.mouse("own", "I6")
        person.mouse("own", "E1")
        await person.sees("> torpedo boat E1")
        person.press("enter")
        await person.sees("Go to battle")
        person.press("y")
        await person.sees("Your sea")
        (match,) = await open_matches(me)
        placed = (await now(me, match.id)).state.sides[0].placed.fleet
    assert match.players[1] == "house:random" and match.terms.rules == RUSSIAN
    assert {ship.at for ship in placed} == {"J7-J10", "E10-G10", "A1-A3", "E1", *TEN.split()[3:-1]}


async def test_a_lost_connection_heals_and_resigning_asks_first(sign_up, server):
    relay = Relay(delay=0)
    port = relay.target_port = int(server.address.rpartition(":")[2])
    await relay.open()
    me, rival = await sign_up(relay.address), await sign_up()
    wishes = Wishes(CLASSIC, against=rival.player, fleet=fleet_for(CLASSIC))
    async with playing(me, wishes, Appearance(cyrillic=True)) as person:
        match_id = await take_up(rival, CLASSIC)
        await person.sees("Your sea")
        await pass_turn(rival, match_id)
        await person.sees("YOUR TURN")
        person.enter("z9")
        await person.sees("off the sea")
        relay.target_port = 0
        relay.cut()
        await person.sees("CONNECTION LOST")
        person.press(*"d 1")
        await person.sees("Enter fires at Г1")
        person.press("enter")
        await person.sees("Firing at Г1")
        relay.target_port = port
        await person.sees("S A L V O(?s:.*)Г1 +Hit: submarine")
        await pass_turn(rival, match_id)
        await person.sees("YOUR TURN")
        person.enter("1Г")
        await person.sees("Г1 was your shot 1")
        for size, tile in (((50, 18), 2), ((120, 36), 5), ((80, 24), 3)):
            await person.pilot.resize_terminal(*size)
            await person.sees(f"Г {{{tile - 1}}}Д(?s:.*)\n *10 (?s:.*)Fire")
        for key, result in (("enter", "x Resign"), ("y", "wins: you resigned")):
            assert (await now(rival, match_id)).phase is Phase.BATTLE
            person.press("x")
            await person.sees("Resign, and give")
            person.press(key)
            await person.sees(result)
        assert person.row("enemy", 1).startswith(" ■  ■  ■ [X] ■  . ")
    relay.close()


async def test_the_lobby_shows_challenges_and_games_left_open(sign_up):
    me, rival = await sign_up(), await sign_up()
    first = await rival.challenge(me.player, rules="salvo")
    async with playing(me, Wishes(CLASSIC, fleet=fleet_for(CLASSIC))) as person:
        await person.sees("challenges you")
        await rival.cancel(first.id)
        match = await rival.challenge(
            me.player, rules="salvo"
        )  # Its entry reads just as the first one's did.
        await until(lambda: person.app.screen.query_one("#menu").options[-1].id == match.id)
        await person.click(f"{rival.player} challenges you")
        await person.sees("Accept")
        person.press("y")
        await person.sees("Your --fleet does not fit")
        person.press("escape")
        await person.sees(f"Resume salvo with {rival.player}")
        person.press("down", "down", "down", "down", "enter")
        code = (await person.sees(r"--join (\S+)"))[1]
        person.press("escape")
        await person.sees("Play a person")
        await person.click("Join with")
        await person.sees("What is the invitation code")
        person.app.screen.query_one("Input").value = code
        person.press("enter")
        await person.sees("This is your own challenge")
        with pytest.raises(Refusal, match="MATCH_OVER"):
            await rival.accept(invitation_code=code)
    assert (await now(rival, match.id)).phase is Phase.PLACEMENT


async def test_a_refusal_goes_when_the_turn_comes_and_keys_do_not_slip_under_a_dialog(sign_up):
    me, rival = await sign_up(), await sign_up()
    async with playing(me, Wishes(CLASSIC, against=rival.player, fleet=fleet_for(CLASSIC))) as person:
        match_id = await take_up(rival, CLASSIC)
        await person.sees("Your sea")
        await pass_turn(rival, match_id)
        await person.sees("YOUR TURN")
        person.enter("j10")
        await person.sees("is aiming(?s:.*)Aiming at J10")
        person.enter("j9")
        await person.sees("opponent's turn")
        await pass_turn(rival, match_id)
        await person.sees("YOUR TURN(?s:.*)Aiming at J9")
        for key in (events.Key("question_mark", "?"), events.Key("a", "a"), events.Key("1", "1")):
            person.app.screen._forward_event(key)  # All are in the page's queue before the first is read.
        await person.sees("Esc closes")
        person.press("escape")
        await person.sees("Aiming at J9")


async def test_a_rated_game_that_begins_as_the_queue_is_left_is_announced(sign_up, monkeypatch):
    monkeypatch.setattr("salvo.sdk._connection.queue.ASK_SECONDS", 600)
    me, rival = await sign_up(), await sign_up()
    async with playing(me, Wishes(RUSSIAN, ladder=True)) as person:
        await rpcs(rival).join_queue(rules="russian")
        (match,) = await until(lambda: open_matches(me))
        person.press("escape")
        await person.sees("Play a person(?s:.*)too late to leave the queue")
        assert match.id in person.app.visit.farewell
    await me.resign(match.id)


async def test_a_declined_challenge_from_the_command_line_fails(sign_up):
    me, rival = await sign_up(), await sign_up()
    with pytest.raises(Failure, match="declined"):
        async with playing(me, Wishes(CLASSIC, against=rival.player)) as person:
            await rival.decline((await until(lambda: open_matches(rival)))[0].id)
            await until(person.app.visiting.done)


def test_a_real_terminal_without_colour_is_closed_and_the_game_resumed(
    user, fleet_file, tmp_path, monkeypatch
):
    monkeypatch.setenv("NO_COLOR", "1")
    options = ("--ascii", "--fleet", fleet_file, "--add-records", tmp_path / "games")
    with running("play", "--against", "house:hunter", *options, terminal=True) as game:
        game.expect("YOUR TURN")
        game.press("e5\r")
        game.expect("E5  (Miss|Hit)")
        assert game.text.isascii() and "@" in game.text
        assert "[38;" not in game.text and "[48;" not in game.text
        game.hang_up()
        assert game.process.wait(30) in (1, 130)
    with running("play", *options, terminal=True) as game:
        game.expect("E5  (Miss|Hit)")
        game.press("Д5".encode("cp1251"))  # Not UTF-8, so it is dropped, with whatever is read along with it.
        wait_until(game.has_read_every_key)
        game.press("x")
        game.expect("Resign, and give")
        game.press("y")
        game.expect("you resigned")
        game.press("q")
        assert game.status() == 0
    shots = json.loads((tmp_path / "games").read_text())["shots"]
    assert [shot["at"] for shot in shots if shot["seat"] == 0] == ["E5"]


async def test_the_match_id_is_shown_and_ships_are_placed_by_name(sign_up):
    me = await sign_up()
    async with playing(me, Wishes(CLASSIC, against="house:random")) as person:
        before = (await person.sees(r"> carrier +(\S+)"))[1]
        (match,) = await open_matches(me)
        await person.sees(f"Match {match.id}")
        person.enter("cruiser b7 h")
        await person.sees("> cruiser +B7-D7")
        person.enter("submarine a1 v")
        await person.sees(f"carrier +{before}(?s:.*)cruiser +B7-D7(?s:.*)> submarine +A1-A3")
        person.enter("c2 h")
        await person.sees("> submarine +C2-E2")
        person.enter("cruiser j1 h")
        await person.sees("off the sea")
