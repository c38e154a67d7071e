import re

from playwright.async_api import expect

from support.browser import assert_accessible
from support.cup import KNOCKOUT, ROUND_ROBIN, Cup, attending
from support.league import fetch, showing


async def test_a_bracket_follows_its_tournament_from_entry_to_winner(site, page):
    ada, bob = await attending(site.address), await attending(site.address)
    cup = await Cup.open(site.address, KNOCKOUT, [ada, bob])
    await page.goto(f"{site.web_url}/tournaments/{cup.name}")
    await expect(page.locator(".empty")).to_contain_text(f"--tournament {cup.name}")
    await cup.Start()
    match_id = await cup.game(0, 0)
    await bob.Resign(match_id=match_id)
    await expect(page.locator(".champion a")).to_have_text(ada.name)
    await expect(page.locator(".bracket .through")).to_contain_text(ada.name)
    await expect(page.get_by_role("link", name="Game 1")).to_have_attribute("href", f"/matches/{match_id}")
    await assert_accessible(page)


async def test_the_page_shows_closed_entry_a_pause_and_corrections(site, page):
    names = [(await attending(site.address)).name for _ in range(4)]
    cup = await Cup.open(site.address, ROUND_ROBIN, names, closed=True)
    await page.goto(f"{site.web_url}/tournaments/{cup.name}")
    await expect(page.locator(".empty")).to_contain_text("The organiser chooses the entrants. It starts when")
    await cup.Start()
    await cup.Pause()
    await cup.Correct(reason="Copied code.", disqualify={"player": names[0]})
    await cup.Correct(reason="Agreed.", set_result={"players": names[1:3], "wins": [0, 1]})
    rows = page.locator(".results tbody tr")
    await expect(rows.first).to_contain_text(re.compile(rf"{names[2]}.*1\u20130\*", re.DOTALL))
    await expect(rows.last).to_contain_text(f"{names[0]} disqualified")
    await expect(page.locator("h1 .badge")).to_have_text("Paused in round 1 of 3")
    await expect(page.locator(".series footer small")).to_have_text(["annulled", "set by the organiser"])
    assert "Copied" not in await page.content()
    await assert_accessible(page)


async def test_a_cross_table_links_to_every_game(site, page):
    cup = await Cup.open(site.address, ROUND_ROBIN, ["house:random", "house:hunter"], games=2)
    await cup.Start()
    await cup.over()
    address = f"{site.web_url}/tournaments/{cup.name}"
    await showing(address, "Finished")
    await page.goto(address)
    (pairing,) = await cup.pairings()
    cells = await page.locator(".results tbody").inner_html()
    assert re.findall(r"/matches/(\w+)", cells) == 2 * list(pairing.match_ids)
    await assert_accessible(page)
    await showing(f"{site.web_url}/tournaments", cup.name)
    status, text = await fetch(f"{address}?round=2")
    assert status == 404
    assert "has not been paired" in text
