"""Volleys and custom rule sets on the site, in a real browser."""

import pytest
from playwright.async_api import expect

from salvo.v1 import admin_pb2, admin_pb2_grpc, game_pb2
from support.browser import assert_accessible
from support.waiting import until
from support.wire import Wire, battle, fleet

pytestmark = pytest.mark.asyncio(loop_scope="session")

SHIPS = ("A1-B1", "Y26-Z26")
OCEAN = game_pb2.Rules(
    name="ocean",
    width=26,
    height=26,
    fleet=[game_pb2.ShipClass(name=name, length=2) for name in ("sloop", "cutter")],
    mark_water=True,
    shots=3,
)


def square(page, cell):
    return page.locator(f'#enemy-sea [data-cell="{cell}"]')


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def fired_by(player, match_id, seat):
    events = await player.events(match_id)
    return [event.shot.at for event in events if event.HasField("shot") and event.shot.seat == seat]


async def test_a_volley_is_aimed_changed_and_fired_whole(site, page):
    await page.goto(f"{site.web_url}/play")
    await page.get_by_role("radio", name="Volley").check()
    await button(page, "Start the game").click()
    await button(page, "Ready").click()
    await page.get_by_text("0 of 5 aimed").wait_for()
    await square(page, "J10").click()
    await page.keyboard.press("Escape")
    for cell in ("E5", "A1", "C3", "A1", "B2", "G7"):
        await square(page, cell).click()
    await expect(page.locator("#aim")).to_have_text("4 of 5 aimed")
    await expect(button(page, "Fire")).to_be_disabled()
    for key in ("f", "ArrowRight", "Enter", "ArrowRight", "Enter"):
        await page.keyboard.press(key)
    await expect(page.locator("#enemy-sea .aimed")).to_have_text(list("12345"))
    await assert_accessible(page)
    await page.keyboard.press("f")
    await page.locator("#own-call", has_text="You fired 5 shots:").wait_for()
    await expect(page.locator("#enemy-sea .sea .last")).to_have_count(5)
    await expect(page.locator("#enemy-sea .aimed")).to_have_count(0)
    shots = await fired_by(await Wire.new(site.address), page.url.partition("match=")[2], 0)
    assert shots == ["E5", "C3", "B2", "G7", "H7"]


async def test_a_phone_accepts_custom_rules_and_zooms_in_to_aim_on_the_largest_sea(site, new_page):
    page = await new_page(viewport={"width": 375, "height": 667}, has_touch=True)
    bot, person = await Wire.new(site.address), await Wire.new(site.address, kind="PLAYER_KIND_PERSON")
    await page.context.request.post(
        f"{site.web_url}/account/sign-in", form={"token": person.token}, headers={"Origin": site.web_url}
    )
    game = (await bot.Challenge(opponent=person.name, rule_set=OCEAN)).match.id
    await page.goto(f"{site.web_url}/play?match={game}")
    await expect(page.locator("#challenge")).to_contain_text("3 shots a turn.")
    await button(page, "Accept").tap()
    await button(page, "Ready").tap()
    await bot.ConfirmFleet(match_id=game, fleet=fleet(*SHIPS))
    if (await bot.wait_for(game, "battle_started"))[-1].battle_started.first == 0:
        await bot.Fire(match_id=game, volley=["A1", "M13", "Z26"])
    await page.get_by_text("0 of 3 aimed").wait_for()

    await square(page, "Y25").tap()
    await expect(square(page, "Y25")).to_be_in_viewport(ratio=0.9)
    await expect(page.locator("#enemy-sea .bearings").get_by_text("Y")).to_be_in_viewport()
    await expect(page.locator("#aim")).to_have_text("0 of 3 aimed")
    assert (await square(page, "Y25").bounding_box())["width"] >= 32
    for cell in ("Z26", "Y26", "Y25"):
        await square(page, cell).tap()
    assert await page.evaluate("document.documentElement.scrollWidth") == 375
    await assert_accessible(page)
    await button(page, "Fire").tap()
    await page.get_by_text("You fired 3 shots: 2 hits (Z26, Y26), sinking the cutter").wait_for()
    await button(page, "Whole sea").tap()
    await expect(square(page, "A1")).to_be_in_viewport()
    assert await fired_by(bot, game, 1) == ["Z26", "Y26", "Y25"]


async def won_in_two_volleys(site):
    players = [await Wire.new(site.address) for _ in range(2)]
    game, winner, loser = await battle(*players, ships=SHIPS, rule_set=OCEAN)
    await winner.Fire(match_id=game, volley=["A1", "B1", "C1"])
    await loser.Fire(match_id=game, volley=["K1", "K2", "K3"])
    await winner.Fire(match_id=game, volley=["Y26", "Z26", "M5"])
    return game, winner


@pytest.mark.parametrize("scripts", [True, False])
async def test_a_replay_steps_through_a_volley_and_marks_water_after_it(site, new_page, scripts):
    game, winner = await won_in_two_volleys(site)
    page = await new_page(java_script_enabled=scripts)
    for at, words, water in ((2, "B1 (2 of 3) — “You sank my Sloop!”", 0), (3, "C1 (3 of 3) — Miss", 3)):
        await page.goto(f"{site.web_url}/matches/{game}?at={at}")
        await expect(page.locator("#controls")).to_be_visible(visible=scripts)
        await expect(page.locator("#commentary")).to_have_text(f"{winner.name} fires at {words}")
        await expect(page.locator(".sea .mark.water")).to_have_count(water)
        await expect(page.locator(".sea .last")).to_have_count(at)
    await expect(page.locator("#shots tr")).to_have_count(8)


async def test_the_tv_shows_a_volley_as_one_step(site, page):
    players = [await Wire.new(site.address) for _ in range(2)]
    game, first, _ = await battle(*players, rules="volley")
    await first.Fire(match_id=game, volley=["A9", "J1", "B9", "A1", "J2"])
    await page.goto(f"{site.web_url}/tv?rules=volley")
    told = f"{first.name} fires 5 shots: 3 hits (A9 destroyer, B9, A1 carrier), sinking the destroyer"
    await page.get_by_text(told).wait_for()
    await expect(page.locator(".sea .last")).to_have_count(5)


async def test_a_player_whose_last_game_had_no_ladder_still_has_a_page(site, page):
    _, winner = await won_in_two_volleys(site)

    async def listed():
        return (await winner.ListMatches(player=winner.name, ended=True)).matches

    await until(listed)
    await page.goto(f"{site.web_url}/players/{winner.name}")
    await expect(page.locator(".match-row")).to_contain_text("ocean")


async def test_added_rules_can_be_chosen_and_have_heat_maps_of_their_own_sea(site, new_page):
    admin, rival = await Wire.new(site.address, scopes=["SCOPE_ADMIN"]), await Wire.new(site.address)
    rules = game_pb2.Rules(name="strait", width=12, height=26, fleet=OCEAN.fleet[:1], shots=2)
    await admin_pb2_grpc.AdminServiceStub(admin.channel).AddRules(
        admin_pb2.AddRulesRequest(rules=rules), metadata=admin.metadata
    )
    game, winner, _ = await battle(await Wire.new(site.address), rival, ships=["K26-L26"], rules="strait")
    await winner.Fire(match_id=game, volley=["K26", "L26"])
    page = await new_page(viewport={"width": 375, "height": 667})

    async def showing(path, words):
        await page.goto(site.web_url + path)
        return await page.get_by_text(words).count()

    await until(lambda: showing("/play", "1 ship on 12 by 26. 2 shots a turn."))
    await until(lambda: showing(f"/players/{winner.name}?rules=strait", "Habits"))
    await expect(page.locator(".habit circle")).to_have_text(["K26: 100%", "L26: 100%"] * 2)
    assert (await page.locator(".habit .sea").first.bounding_box())["height"] <= 375
    assert await page.evaluate("document.documentElement.scrollWidth") == 375
