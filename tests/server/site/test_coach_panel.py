"""The coach on the Match page, and who may have a game graded."""

import re

import pytest_asyncio
from playwright.async_api import expect

from support.browser import assert_accessible
from support.wire import Wire, battle

# The first player's shot 3 leaves a hit. The second walls A10 in, and fires at it in shot 6.
FIRST, SECOND = ("C3", "J10", "D3"), ("B10", "A9", "A10")
FLEET = ("A1-E1", "A3-D3", "A5-C5", "A7-C7", "E9-F9")


@pytest_asyncio.fixture(loop_scope="session")
async def played(site):
    """Plays six shots, and gives the match's id and address, and its players in the order of firing."""
    pair = [await Wire.new(site.address), await Wire.new(site.address)]

    async def play(**terms):
        match_id, first, second = await battle(*pair, FLEET, rules="classic", **terms)
        for one, other in zip(FIRST, SECOND, strict=True):
            await first.Fire(match_id=match_id, at=one)
            await second.Fire(match_id=match_id, at=other)
        return match_id, f"{site.web_url}/matches/{match_id}", first, second

    yield play
    for player in pair:
        await player.channel.close()


async def review(page, address, player=None):
    headers = {"Authorization": f"Bearer {player.token}"} if player else {}
    while (response := await page.request.post(f"{address}/coach", headers=headers)).status == 202:
        pass
    return response


async def test_a_game_is_coached_once_it_ends_and_keys_go_round_its_mistakes(page, played):
    match_id, address, first, second = await played()
    await page.goto(address)
    await expect(page.locator("#position")).to_have_text("6 / 6")
    await expect(page.locator("#coach")).to_be_hidden()
    assert "only games that have ended" in await (await review(page, address, first)).text()
    await second.Resign(match_id=match_id)

    await page.get_by_role("button", name="Ask the coach").click()
    remark, sea = page.locator("#remark"), page.locator(".side.with-odds")
    await expect(remark).to_contain_text("Mistake")
    await page.get_by_label("Shots of").select_option(label=first.name)
    await page.get_by_label("Shots of").focus()
    await page.keyboard.press("Home")
    await expect(sea).to_have_count(0)
    await page.keyboard.press("ArrowRight")
    await expect(remark).to_contain_text(
        re.compile(rf"Shot 1, {first.name}: C3 had 1[89]%, against 2[12]% at [EF][56]")
    )
    await expect(sea.locator(".name")).to_have_text(second.name)
    await expect(sea.locator(".odds text")).to_have_count(99)
    await page.keyboard.press("n")
    await expect(remark).to_contain_text("the hit at C3 was left")
    await expect(page.locator("#shots tr").nth(2)).to_contain_class("mistake")
    await assert_accessible(page)

    await page.get_by_label("Shots of").select_option(label=second.name)
    await page.keyboard.press("Home")
    await page.keyboard.press("p")
    await expect(remark).to_contain_text(f"Shot 6, {second.name}: no ship afloat fits at A10")
    await expect(sea.locator(".name")).to_have_text(first.name)
    await expect(page).to_have_url(re.compile(r"\?coach=[01]$"))
    await page.keyboard.press("c")
    await expect(page.locator(".odds *")).to_have_count(0)
    await expect(page).to_have_url(address)


async def test_a_link_opens_the_coach_on_a_phone_and_a_busy_coach_is_asked_again(new_page, played):
    match_id, address, first, _ = await played()
    await first.Resign(match_id=match_id)
    page = await new_page(viewport={"width": 375, "height": 667}, color_scheme="dark")
    busy = {"details": [{"debug": {"message": "The coach is busy.", "retryAfterMs": 1}}]}
    await page.route("**/coach", lambda route: route.fulfill(status=202, json={"waiting": True}), times=1)
    await page.route("**/coach", lambda route: route.fulfill(status=429, json=busy), times=1)
    await page.goto(f"{address}?coach=both&at=3")
    await expect(page.locator("#coach-news")).to_have_text("The coach is busy. This page will ask again.")
    await expect(page.locator("#remark")).to_contain_text(f"Shot 3, {first.name}: the hit at C3")
    for part in ("#remark", ".side.with-odds .sea", "#next-mistake"):
        await expect(page.locator(part)).to_be_in_viewport(ratio=1)
    sea, helm = [await page.locator(part).bounding_box() for part in (".with-odds .sea", ".helm")]
    assert sea["y"] + sea["height"] <= helm["y"]
    assert await page.evaluate("document.documentElement.scrollWidth") == 375
    await page.get_by_role("list", name="Mistakes").get_by_role("link", name="Shot 6").click()
    await expect(page.locator("#position")).to_have_text("6 / 6")
    await assert_accessible(page)


async def test_a_private_games_review_is_its_players_alone_even_when_kept_and_names_no_one(page, played):
    match_id, address, first, second = await played(private=True)
    await first.Resign(match_id=match_id)
    own = await review(page, address, first)
    assert [shot["at"] for shot in (await own.json())["shots"]][::2] == list(FIRST)
    assert first.name not in await own.text() and second.name not in await own.text()

    missing = match_id[:-1] + ("a" if match_id[-1] != "a" else "b")
    hidden, absent = await review(page, address), await review(page, address.replace(match_id, missing))
    assert hidden.status == absent.status == 404
    assert (await hidden.json())["message"].replace(match_id, missing) == (await absent.json())["message"]
