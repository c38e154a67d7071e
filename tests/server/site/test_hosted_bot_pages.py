"""Handing in a bot, and its owner's pages, in a browser."""

import io
import random
import zipfile

import pytest
from playwright.async_api import expect

from salvo.server.local import LocalReplica
from support.browser import assert_accessible
from support.sandbox import needs_sandbox
from support.wire import CLASSIC, Wire, fleet

BOT = """from salvo.sdk import Bot

class Talker(Bot):
    def fire(self, view):
        if not view.shots:
            print("<b>open fire</b>")
        return view.open_cells[0]
"""
DROP = """(files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


@pytest.fixture
def without_a_host():
    with LocalReplica("--web", "127.0.0.1:0", "--no-house", "--hosting") as replica:
        yield replica


@pytest.fixture
def with_a_host():
    with LocalReplica("--web", "127.0.0.1:0", "--no-house", "--host-bots") as replica:
        yield replica


async def sign_in(page, site):
    user = await Wire.new(site.address)
    await page.request.post(f"{site.web_url}/account/sign-in", form={"token": user.token})
    await page.goto(f"{site.web_url}/account")
    return user


async def press(page, name):
    async with page.expect_navigation():
        await page.get_by_role("button", name=name, exact=True).click()


async def choose_zip(page, files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as bundle:
        for name, content in files.items():
            bundle.writestr(name, content)
    chosen = {"name": "Bot.ZIP", "mimeType": "application/zip", "buffer": packed.getvalue()}
    await page.get_by_label("Drop your bot").set_input_files(chosen)


async def test_a_server_that_hosts_nothing_offers_no_form(page, site):
    user = await sign_in(page, site)
    await expect(page.locator("h1")).to_have_text(user.name)
    await expect(page.locator("#hand-in")).to_have_count(0)


async def test_a_zip_goes_up_whole_and_only_its_owner_reads_it(new_page, without_a_host):
    site, page = without_a_host, await new_page(viewport={"width": 375, "height": 700})
    await sign_in(page, site)
    await page.evaluate(DROP, {"bot.py": BOT, "notes.txt": "Aim well."})
    await expect(page.get_by_role("alert")).to_contain_text("Drop one file")
    await page.get_by_label("The bot's name").fill("zipped")
    await choose_zip(page, {"bot.py": BOT, "../beside.py": ""})
    await page.get_by_role("button", name="Hand it in").click()
    await expect(page.get_by_role("alert")).to_contain_text("../beside.py")
    await assert_accessible(page)

    weights = random.Random(1).randbytes(600_000)
    await choose_zip(page, {"top/bot.py": BOT, "top/data/weights #1.bin": weights})
    await press(page, "Hand it in")
    await expect(page.locator("#state")).to_contain_text("No host is up")
    assert await page.evaluate("document.documentElement.scrollWidth") == 375
    home = page.url
    await page.locator("#versions a").click()
    await expect(page.locator("pre")).to_have_text(BOT)
    await assert_accessible(page)
    code = page.url
    await page.get_by_role("link", name="weights #1.bin").click()
    await expect(page.get_by_text("too large to show")).to_be_visible()
    with zipfile.ZipFile(io.BytesIO(await (await page.request.get(f"{code}.zip")).body())) as bundle:
        assert bundle.read("data/weights #1.bin") == weights
    assert (await page.request.get(f"{code}?file=absent.py")).status == 404
    too_long = await page.request.post(f"{site.web_url}/account/uploads/abcdefgh/0", data=weights)
    assert "A chunk is at most" in await too_long.text()

    other = await new_page()
    for status in (401, 404):
        for address in (home, code, f"{code}.zip"):
            assert (await other.request.get(address)).status == status
        for address in (f"{home}/stop", f"{code}/use"):
            assert (await other.request.post(address)).status == status
        await sign_in(other, site)


@needs_sandbox
async def test_a_dropped_file_is_tried_plays_and_is_stopped_and_started(page, with_a_host):
    site = with_a_host
    await sign_in(page, site)
    await page.evaluate(DROP, {"talker.py": BOT})
    await page.get_by_label("The bot's name").fill("talker")
    await press(page, "Hand it in")
    state = page.locator("#state")
    await expect(state).to_contain_text("Running", timeout=60_000)
    good = await page.locator("#versions a").inner_text()

    await page.evaluate(DROP, {"talker.py": BOT.replace("view.open_cells[0]", "1 / 0")})
    await press(page, "Hand it in")
    await expect(state).to_contain_text("ZeroDivisionError", timeout=60_000)
    await expect(state).to_contain_text(f"Version {good} plays")
    await assert_accessible(page)

    rival = await Wire.new(site.address)
    match_id = (await rival.Challenge(opponent="talker", rules="classic")).match.id
    await rival.wait_for(match_id, "accepted")
    await rival.ConfirmFleet(match_id=match_id, fleet=fleet(*CLASSIC))
    started = (await rival.wait_for(match_id, "battle_started"))[-1].battle_started
    if started.first == 0:
        await rival.Fire(match_id=match_id, at="A1")
    await page.goto(f"{site.web_url}/matches/{match_id}")
    await expect(page.locator("#commentary")).to_contain_text("talker fires")
    await rival.Resign(match_id=match_id)
    await page.get_by_role("link", name="talker's log").click()
    await expect(page.locator(".bot-log pre")).to_have_text("<b>open fire</b>")

    await press(page, "Stop")
    await expect(state).to_contain_text("Stopped")
    await press(page, f"Use {good}")
    await expect(state).to_contain_text(f"Version {good} plays")
    await page.goto(f"{site.web_url}/account")
    await expect(page.locator(".hosting li")).to_contain_text(f"talker {good}")
