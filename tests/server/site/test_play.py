"""The Play page, in a real browser."""

import asyncio
import re
from functools import partial

import pytest
from playwright.async_api import expect

from salvo.server.local import LocalReplica
from salvo.v1 import ladder_pb2, ladder_pb2_grpc
from support.balancer import balancer
from support.browser import assert_accessible
from support.waiting import until
from support.wire import CLASSIC, EMPTY_WATER, Wire, fleet, squares

pytestmark = pytest.mark.asyncio(loop_scope="session")

SHIPS = ("carrier", "battleship", "cruiser", "submarine", "destroyer")


def square(page, cell, sea="enemy-sea"):
    return page.locator(f'#{sea} [data-cell="{cell}"]')


async def press(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def told(page, orders):
    await page.get_by_role("heading", name=orders).wait_for()


async def fired(page, cell):
    await page.locator("#own-call", has_text=f"You fired at {cell}:").wait_for()


async def fire(page, cell):
    await told(page, "Your turn")
    await square(page, cell).dispatch_event("click")
    await fired(page, cell)


def match_id(page):
    return page.url.partition("match=")[2]


async def own_shots(site, page):
    events = await (await Wire.new(site.address)).events(match_id(page))
    return [event.shot.at for event in events if event.HasField("shot") and event.shot.seat == 0]


async def play_now(page, web_url):
    await page.goto(f"{web_url}/play")
    await press(page, "Play now")
    await told(page, "Your turn")


async def challenge_bot(page, site):
    bot = await Wire.new(site.address)
    await page.goto(f"{site.web_url}/play")
    await page.get_by_label("A waiting bot").check()
    await page.get_by_label("Its name").fill(bot.name)
    await press(page, "Start the game")
    await told(page, f"Waiting for {bot.name}")
    await bot.Accept(match_id=match_id(page))
    await bot.ConfirmFleet(match_id=match_id(page), fleet=fleet(*CLASSIC))
    await expect(page.locator("#draft .ship")).to_have_count(5, timeout=20_000)
    return bot


async def test_a_visitors_third_click_is_a_shot_and_a_double_click_is_one(site, new_page):
    page = await new_page(viewport={"width": 375, "height": 667}, has_touch=True)
    await page.goto(f"{site.web_url}/")
    await page.get_by_role("navigation", name="Site").get_by_role("link", name="Play").click()
    await press(page, "Play now")
    await told(page, "Your turn")
    await square(page, "E5").tap()
    await fired(page, "E5")
    await told(page, "Your turn")
    await square(page, "F6").dblclick(delay=30)
    await fired(page, "F6")
    await fire(page, "A1")
    assert await own_shots(site, page) == ["E5", "F6", "A1"]
    await expect(page.locator("#notice")).to_be_empty()
    assert await page.evaluate("document.documentElement.scrollWidth") == 375
    await assert_accessible(page)


async def test_a_whole_game_against_a_named_bot_and_its_rematch(site, page):
    bot = await challenge_bot(page, site)
    await press(page, "Ready")
    game = match_id(page)
    events = await bot.wait_for(game, "battle_started")
    targets, replies = squares(*CLASSIC), iter(EMPTY_WATER)
    if events[-1].battle_started.first == 1:
        await bot.Fire(match_id=game, at=next(replies))
    for cell in targets[:-1]:
        await fire(page, cell)
        await bot.Fire(match_id=game, at=next(replies))
    await fire(page, targets[-1])
    await told(page, "You won")
    await expect(page.locator("#own-call")).to_contain_text("You sank my Destroyer!")
    await expect(page.locator("#enemy-sea .sea .ship.sunk")).to_have_count(5)
    await assert_accessible(page)
    await expect(page.get_by_role("link", name="Ask the coach")).to_have_attribute(
        "href", f"{site.web_url}/matches/{game}?coach=0"
    )
    await press(page, "Rematch")
    await told(page, f"Waiting for {bot.name}")
    await bot.Rematch(match_id=game)
    await told(page, "Place your fleet")


async def test_a_fleet_is_placed_by_dragging_and_by_keyboard_and_fired_from_the_keyboard(site, page):
    bot = await challenge_bot(page, site)
    draft = [{"ship": name, "at": at} for name, at in zip(SHIPS, CLASSIC, strict=True)]
    await page.evaluate(
        "([id, ships]) => sessionStorage.setItem(`draft ${id}`, JSON.stringify(ships))",
        [match_id(page), draft],
    )
    await page.reload()
    await square(page, "B1", "draft").drag_to(square(page, "B3", "draft"))
    await expect(page.locator("#draft-news")).to_have_text("The carrier lies on the battleship.")
    await expect(page.get_by_role("button", name="Ready")).to_be_disabled()
    await assert_accessible(page)
    await square(page, "B3", "draft").drag_to(square(page, "G1", "draft"))
    await square(page, "A9", "draft").focus()
    for key in ("Enter", "ArrowRight", "ArrowRight", "ArrowRight", "Enter", "r", "Tab", "Enter"):
        await page.keyboard.press(key)
    events = await bot.wait_for(match_id(page), "battle_started")
    if events[-1].battle_started.first == 1:
        await bot.Fire(match_id=match_id(page), at="J10")
    await told(page, "Your turn")
    for key in ("ArrowRight", "ArrowDown", "Enter"):
        await page.keyboard.press(key)
    await fired(page, "B2")
    await bot.Resign(match_id=match_id(page))
    placed = (await bot.events(match_id(page)))[-1].ended.fleets[0].ships
    assert {ship.at for ship in placed} == {"F1-J1", "A3-D3", "A5-C5", "A7-C7", "D9-D10"}


async def test_a_reload_and_a_second_tab_go_on_with_the_game_and_its_clock(site, page):
    await play_now(page, site.web_url)
    await fire(page, "A1")
    await told(page, "Your turn")
    await expect(page.locator("#clock-left")).not_to_have_text("3:00", timeout=20_000)
    await page.reload()
    await fired(page, "A1")
    assert (await page.locator("#clock-left").inner_text()).startswith("2:")
    tab = await page.context.new_page()
    await tab.goto(f"{site.web_url}/play")
    await tab.get_by_role("link", name="Against house:hunter").click()
    await fire(tab, "B2")
    await fired(page, "B2")
    await fire(page, "C3")
    assert await own_shots(site, page) == ["A1", "B2", "C3"]


async def test_a_shot_at_a_killed_replica_lands_once_on_another(new_store, page, console_errors):
    flags = ("--web", "127.0.0.1:0")
    with (
        new_store() as store,
        LocalReplica(*flags, redis=store, house=False) as doomed,
        LocalReplica(*flags, redis=store) as survivor,
        balancer(doomed.web_url.rpartition(":")[2]) as front,
    ):
        await play_now(page, f"http://{front.address}")
        await fire(page, "A1")
        await told(page, "Your turn")
        doomed.process.kill()
        await page.locator("#notice", has_text="connection to the server is lost").wait_for()
        await square(page, "B2").click()
        front.ports = [survivor.web_url.rpartition(":")[2]]
        await fired(page, "B2")
        await fire(page, "C3")
        await expect(page.locator("#notice")).to_be_empty()
        assert await own_shots(survivor, page) == ["A1", "B2", "C3"]
        await page.close()
    console_errors[:] = [error for error in console_errors if "WebSocket connection" not in error]


async def test_a_friend_joins_by_link_and_is_offered_a_rematch_after_a_resignation(site, page, new_page):
    await page.goto(f"{site.web_url}/play")
    await page.get_by_label("Russian").check()
    await page.get_by_label("Send them a link").check()
    await expect(page.get_by_role("heading", name="How to play russian")).to_be_visible()
    await assert_accessible(page)
    await press(page, "Start the game")
    await told(page, "Send your friend the link")
    friend = await new_page()
    await friend.goto(await page.locator("#link").input_value())
    await press(friend, "Join the game")
    for each in (page, friend):
        await press(each, "Ready")
    await told(page, re.compile("turn"))
    first = page if await page.locator("#orders").inner_text() == "Your turn" else friend
    await fire(first, "E5")
    await expect(first.locator("#own-call")).to_contain_text(re.compile("мимо|ранил|убил"))
    await press(page, "Resign")
    await press(page, "Yes, resign")
    await told(friend, "You won")
    await press(page, "Rematch")
    await press(friend, "Accept the rematch")
    await told(page, "Place your fleet")


async def test_two_visitors_meet_in_a_rated_game(site, page, new_page):
    pages = [page, await new_page()]
    for each in pages:
        await each.goto(f"{site.web_url}/play")
        await each.get_by_label("A rated game").check()
    await press(page, "Start the game")
    await press(page, "Leave the queue")
    await asyncio.gather(*(press(each, "Start the game") for each in pages))
    for each in pages:
        await told(each, "Place your fleet")
        await expect(each.locator(".orders")).to_contain_text("rated")


async def test_a_ladders_bot_is_suggested_only_while_it_is_connected(site, page):
    here, away = bots = [await Wire.new(site.address) for _ in range(2)]

    async def paired(bot):
        asked = ladder_pb2.JoinQueueRequest(rules="salvo", request_id="first")
        stub = ladder_pb2_grpc.LadderServiceStub(bot.channel)
        return (await stub.JoinQueue(asked, metadata=bot.metadata)).ticket.match_id

    async def suggested():
        return await (await page.request.get(f"{site.web_url}/play/bots?rules=salvo")).json()

    games = await asyncio.gather(*(until(partial(paired, bot)) for bot in bots))
    for game, bot in dict(zip(games, bots, strict=True)).items():
        await bot.Resign(match_id=game)
    stream = here.play()
    await stream.ask(attend={"client_id": "theonlyone"})
    names = await until(suggested)
    assert here.name in names
    assert away.name not in names
    await page.goto(f"{site.web_url}/play")
    await page.get_by_role("radio", name="Salvo").check()
    await page.get_by_label("A waiting bot").check()
    await press(page, here.name)
    await told(page, f"Waiting for {here.name}")
    stream.call.cancel()


async def test_an_unknown_opponent_is_named_and_the_form_stays(site, page):
    await page.goto(f"{site.web_url}/play")
    await page.get_by_label("A waiting bot").check()
    await page.get_by_label("Its name").fill("nobody-here")
    await press(page, "Start the game")
    await page.locator("#notice", has_text="nobody-here").wait_for()
    await expect(page.get_by_label("Its name")).to_have_value("nobody-here")


async def test_a_server_for_members_asks_a_visitor_to_sign_in(store_url, page):
    with LocalReplica(
        "--web", "127.0.0.1:0", "--registration", "closed", redis=store_url, house=False
    ) as closed:
        await page.goto(f"{closed.web_url}/play")
        await told(page, "Sign in to play")
        refused = await page.request.post(f"{closed.web_url}/play/guest", headers={"Origin": closed.web_url})
        assert refused.status == 403
