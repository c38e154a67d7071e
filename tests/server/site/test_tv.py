"""The projector's page. The tests turn the page's clock, so its pace is counted and not timed."""

import pytest
from playwright.async_api import expect

from salvo.server.local import LocalReplica
from salvo.v1 import tournaments_pb2
from support.browser import assert_accessible
from support.cup import Cup, attending
from support.waiting import until
from support.wire import CLASSIC, Wire, battle, fleet


@pytest.fixture
def site():
    """A server of its own, since the page shows everyone's games."""
    with LocalReplica("--web", "127.0.0.1:0", "--no-house") as replica:
        yield replica


async def tune_in(page, address):
    await page.clock.install(time=0)
    await page.clock.pause_at(3600)
    await page.goto(address)


async def watch(page, wanted):
    """Turn the clock until the commentary holds `wanted`. Gives the commentary at each quarter second."""
    said = []

    async def turn():
        await page.clock.run_for(250)
        said.append(await page.locator("#commentary").text_content())
        return wanted in said[-1]

    await until(turn)
    return said


async def test_it_waits_for_a_game_shows_a_quick_one_slowly_and_goes_on_to_the_next(site, page):
    await tune_in(page, f"{site.web_url}/tv")
    await expect(page.get_by_text("Waiting for a game")).to_be_visible()

    match_id, ada, bob = await battle(await Wire.new(site.address), await Wire.new(site.address))
    shots = [(ada, "A9"), (bob, "J10"), (ada, "B9")]
    for player, at in shots:
        await player.Fire(match_id=match_id, at=at)
    await bob.Resign(match_id=match_id)
    said = await watch(page, f"{ada.name} wins")
    for player, at in shots:
        assert sum(line.startswith(f"{player.name} fires at {at}:") for line in said) >= 2
    await expect(page.locator("#timing")).to_have_text("Replay")
    await expect(page.get_by_text("Waiting for a game")).to_be_hidden()

    live_id, cy, _ = await battle(await Wire.new(site.address), await Wire.new(site.address))
    await watch(page, cy.name)
    await expect(page.locator("#timing")).to_have_text("Live")
    await expect(page.locator("svg.sea .ship")).to_have_count(0)

    await page.get_by_role("button", name="Pause").click()
    await cy.Fire(match_id=live_id, at="E5")
    await page.clock.run_for(4000)
    await expect(page.locator("#commentary")).not_to_contain_text("E5")
    await page.get_by_role("button", name="Resume").click()
    await watch(page, f"{cy.name} fires at E5")

    await watch(page, ada.name)  # No one fires in the live game, so it gives way.
    await page.get_by_role("button", name="Next game").click()
    assert len(await watch(page, cy.name)) < 40


async def test_a_running_tournament_takes_the_screen(site, page):
    players = [await attending(site.address) for _ in range(2)]
    cup = await Cup.open(site.address, tournaments_pb2.TOURNAMENT_FORMAT_ROUND_ROBIN, players)
    await cup.Start()
    match_id = await cup.game(0, 0)
    for player in players:
        await player.ConfirmFleet(match_id=match_id, fleet=fleet(*CLASSIC))
    await battle(await Wire.new(site.address), await Wire.new(site.address))

    await page.set_viewport_size({"width": 1280, "height": 720})
    await page.goto(f"{site.web_url}/tv")
    await expect(page.get_by_role("heading", name=cup.name)).to_be_visible()
    await expect(page.locator("#game")).to_have_attribute("href", f"/matches/{match_id}")
    await expect(page.locator("#standings .playing")).to_have_count(2)
    assert await page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    await assert_accessible(page)


async def test_a_player_who_is_signed_in_at_the_screen_does_not_show_their_fleet(site, page):
    match_id, ada, _ = await battle(await Wire.new(site.address), await Wire.new(site.address))
    await page.request.post(f"{site.web_url}/account/sign-in", form={"token": ada.token})
    ships = page.locator("svg.sea .ship")
    await page.goto(f"{site.web_url}/matches/{match_id}")
    await expect(ships).to_have_count(5)

    embedded = await page.goto(f"{site.web_url}/matches/{match_id}?embed=1")
    assert CLASSIC[0] not in await embedded.text()
    await ada.Fire(match_id=match_id, at="E5")
    await expect(page.locator("#commentary")).to_contain_text("fires at E5")
    await expect(ships).to_have_count(0)

    for path in ("/", "/tv"):
        await page.goto(site.web_url + path)
        await expect(page.locator("svg.sea .mark")).to_have_count(1)
        await expect(ships).to_have_count(0)
