"""The front, ladder and player pages, on a site whose ladder no other test uses."""

import csv
import re
import secrets

import pytest
from playwright.async_api import expect

from salvo.server.local import LocalReplica
from support.browser import assert_accessible
from support.ladder import Entrant
from support.league import MARKUP, connected, fetch, record, showing
from support.stores import client_of
from support.wire import Wire, battle, play_out


@pytest.fixture(scope="module")
def league(new_store):
    with new_store() as url, LocalReplica("--web", "127.0.0.1:0", redis=url, house=False) as replica:
        replica.store_url = url
        yield replica


async def new_season(league, games, **how):
    admin = await Entrant.new(league.address, scopes=["SCOPE_ADMIN"])
    season = (await admin.OpenSeason(name=secrets.token_hex(4), reason="a test")).season.number
    async with connected(league.store_url) as store:
        await record(store, season, games, **how)
    return admin, season


async def test_a_server_with_no_games_says_what_to_do_and_shows_the_first_game_as_it_goes(page):
    with LocalReplica("--web", "127.0.0.1:0", house=False) as empty:
        ada, bob = await Wire.new(empty.address), await Wire.new(empty.address)
        for path, advice in [
            ("/ladders/classic", "Connect a bot"),
            ("/ladders/russian?kind=people", "Play a rated game"),
            (f"/players/{ada.name}", "--ladder"),
            ("/tournaments", "salvo tournament create"),
            ("/", "Press Play"),
        ]:
            await page.goto(empty.web_url + path)
            await expect(page.locator(".empty").first).to_contain_text(advice)
        await expect(page.locator("#connect")).to_contain_text(empty.web_url.replace("http", "ws"))
        await assert_accessible(page)
        match_id, first, _ = await battle(ada, bob)
        await expect(page.locator("#featured")).to_contain_text(ada.name)
        await first.Fire(match_id=match_id, at="A1")
        await expect(page.locator("#featured .mark.hit")).to_have_count(1)
        await expect(page.locator("#featured .sea .ship")).to_have_count(0)
        await page.goto("about:blank")


async def test_a_ladder_is_paged_searched_and_downloaded(league, page):
    games = [("champion", f"bot{number:02}") for number in range(60)] + [("champion", "house:hunter")]
    _, season = await new_season(league, games)
    await showing(f"{league.web_url}/ladders/classic", "62 players")
    await page.goto(f"{league.web_url}/ladders/classic")
    await expect(page.locator("tbody tr")).to_have_count(50)
    await expect(page.locator(".axis .landmark")).to_have_text("hunter")
    await page.get_by_role("link", name="Next").click()
    await expect(page.locator("tbody tr")).to_have_count(12)

    _, sheet = await fetch(f"{league.web_url}/ladders/classic/standings.csv?season={season}")
    places = {row["name"]: row["place"] for row in csv.DictReader(sheet.splitlines())}
    assert places.pop("house:hunter") == ""
    assert list(places.values()) == [str(place) for place in range(1, 62)]
    await page.get_by_role("searchbox").fill("BOT42")
    await page.keyboard.press("Enter")
    await expect(page.locator("tbody .place")).to_have_text([places["bot42"]])
    await assert_accessible(page)


async def test_a_ladder_updates_by_itself_and_keeps_its_old_seasons(league, page):
    _, old = await new_season(league, [("elder", "rival")])
    _, season = await new_season(league, [("early", "rival")])
    await showing(f"{league.web_url}/ladders/classic", "early")
    await page.goto(f"{league.web_url}/ladders/classic")
    async with connected(league.store_url) as store:
        await record(store, season, [("latecomer", "rival")])
    await expect(page.locator("tbody")).to_contain_text("latecomer")
    await page.get_by_label("Season").select_option(str(old))
    await page.get_by_role("button", name="Show").click()
    await expect(page.locator("tbody .player")).to_have_text(["elder", "rival"])


async def test_reading_a_stale_ladder_neither_refits_nor_writes(league):
    ada = await Wire.new(league.address)
    _, season = await new_season(league, [(ada.name, "rival")], fit=False)
    with client_of(league.store_url) as raw:
        before = {key: raw.dump(key) for key in raw.scan_iter("*ladder*")}
        await showing(f"{league.web_url}/ladders/classic?season={season}", "No rated games yet")
        for path in ("/", f"/players/{ada.name}?season={season}", "/ladders/classic/standings.csv"):
            assert (await fetch(league.web_url + path))[0] == 200
        assert before and {key: raw.dump(key) for key in before} == before


@pytest.mark.parametrize("scheme", ["light", "dark"])
async def test_a_player_page_has_versions_opponents_games_and_habits(league, new_page, scheme):
    ada, bob = await Wire.new(league.address), await Wire.new(league.address)
    match_id, ada, bob = await battle(ada, bob)
    await play_out(match_id, ada, bob)
    games = [(bob.name, f"{ada.name} v1"), (f"{ada.name} v2", bob.name), (f"{ada.name} v2", bob.name)]
    await new_season(league, games)
    await showing(f"{league.web_url}/players/{ada.name}", "v2")
    await showing(f"{league.web_url}/players/{ada.name}", "Habits")
    page = await new_page(color_scheme=scheme, viewport={"width": 375, "height": 700})
    await page.goto(f"{league.web_url}/players/{ada.name.upper()}")
    await expect(page.get_by_role("row", name=re.compile("^v[12]"))).to_contain_text(["v2 current", "v1"])
    await expect(page.locator("#opponents tbody td:not(.drawn)")).to_have_text(["2", "1"])
    await expect(page.locator(f"#games a[href$='{match_id}'] .badge")).to_have_text("Won")
    await expect(page.locator(".habit circle")).to_have_count(2 * 17)
    await assert_accessible(page)
    assert await page.evaluate("document.documentElement.scrollWidth") == 375


async def test_markup_in_a_reason_or_a_search_is_text(league, page):
    ada = await Wire.new(league.address)
    admin, _ = await new_season(league, [(ada.name, "rival")])
    await admin.SetEligibility(player=ada.name, eligibility="ELIGIBILITY_BANNED", reason=MARKUP)
    await page.goto(f"{league.web_url}/players/{ada.name}")
    await expect(page.locator("h1")).to_contain_text("Banned")
    await expect(page.locator("main")).not_to_contain_text(MARKUP)
    await page.set_extra_http_headers({"Authorization": f"Bearer {ada.token}"})
    for path in (f"/players/{ada.name}", f'/ladders/classic?q=">{MARKUP}'):
        await page.goto(league.web_url + path)
        await expect(page.locator("main")).to_contain_text(MARKUP)
        await expect(page.locator("main img")).to_have_count(0)


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/ladders/chess", 404, "The ladders are"),
        ("/ladders/classic?page=999", 404, "end at page"),
        ("/ladders/classic?page=two", 400, "page must be a number"),
        ("/ladders/classic?kind=cats", 400, "bots or people"),
        ("/ladders/classic?q=" + "x" * 65, 400, "at most 64"),
        ("/players/nobody", 404, "no player called"),
        ("/tournaments/nothing", 404, "no tournament"),
    ],
)
async def test_a_wrong_address_names_its_fault(league, path, status, cause):
    found, text = await fetch(league.web_url + path)
    assert found == status
    assert cause in text
